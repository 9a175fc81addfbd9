// What surrounds any game's table: the log, and the place for the final scores.

import { h } from "./dom.js";
import { tables } from "./games/index.js";
import { button, eventText, portrait, portraitOfOwner } from "./parts.js";
import { scores } from "./scores.js";
import { showDialog, showsScores, state } from "./state.js";
import { label, phrase } from "./words.js";

const LOG_LENGTH = 80;

function log() {
  const { game, seats, previous } = state.room;
  const line = ({ kind, seat, text, by_bot }, age) =>
    h(
      `li.entry.is-${kind}`,
      { key: `${state.table.match} ${state.events.length - age}` },
      seat === null ? h("span.portrait") : by_bot ? portrait({ ...seats[seat], away: true }) : portraitOfOwner(seats[seat]),
      h("span", {}, eventText({ text, by_bot })),
    );
  const opening = (name, text) => button(".chip", text, () => showDialog(name), { id: name, key: name });
  const hasStories = state.events.some((event) => event.kind === "story");
  return h(
    "aside.panel.log",
    {},
    h(
      "div.chips",
      {},
      h("h2", {}, label("log")),
      hasStories && opening("stories", phrase(game, "stories")),
      previous && opening("previous", label("last game")),
    ),
    h("ol", { tabindex: 0, "aria-label": label("log") }, state.events.slice(-LOG_LENGTH).reverse().map(line)),
  );
}

export function table() {
  const { game } = state.room;
  const { match, step, status } = state.table;
  const over = showsScores();
  return h(
    "main.table",
    { "data-match": match, "data-step": step, "data-phase": state.phase.name },
    h(`div.board.${game}`, { key: match, is: { over, playing: !over } }, tables[game].board(over && scores())),
    log(),
    h("p.for-screen-readers", { role: "status" }, [...state.news.map((e) => e.text), status].join(" ")),
  );
}
