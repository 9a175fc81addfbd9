// What surrounds any game's table: the status line, the log and the final scores.

import { art, h } from "./dom.js";
import { tables } from "./games/index.js";
import { button, nameTag, portrait } from "./parts.js";
import { send, state } from "./session.js";
import { label, phrase } from "./words.js";

const LOG_LENGTH = 80;

function log() {
  const line = ({ kind, seat, text }, age) =>
    h(
      `li.entry.is-${kind}`,
      { key: `${state.table.match} ${state.events.length - age}` },
      seat === null ? h("span.portrait") : portrait(seat),
      h("span", {}, text),
    );
  return h(
    "aside.panel.log",
    {},
    h("h2", {}, label("log")),
    h("ol", { tabindex: 0, "aria-label": label("log") }, state.events.slice(-LOG_LENGTH).reverse().map(line)),
  );
}

function scores() {
  const { result, status } = state.table;
  const { seats, you, host, game } = state.room;
  const won = (seat) => result.winners.includes(seat);
  const { higherIsBetter } = tables[game];
  const better = (a, b) => (result.scores[b] - result.scores[a]) * (higherIsBetter ? 1 : -1);
  const row = (seat) =>
    h(
      "li.score-row",
      { is: { winner: won(seat) } },
      portrait(seat, won(seat) && art("crown", "crown")),
      h("span.account", {}, nameTag(seat), h("span.sum", {}, result.sums[seat])),
      h("strong.score", {}, !higherIsBetter && art("poop"), result.scores[seat]),
    );
  const ranked = [...seats.keys()].sort((a, b) => won(b) - won(a) || better(a, b));
  const ask = (type) => () => send({ type });
  return h(
    "section.panel.scores",
    { id: "scores", "aria-label": phrase(game, "scores") },
    h("h2", {}, status),
    h("ol", {}, ranked.map(row)),
    h(
      "div.actions",
      {},
      you === host && button(".primary", label("rematch"), ask("rematch"), { id: "rematch" }),
      button("", label("replay"), ask("replay"), { id: "replay" }),
    ),
    you !== host && h("p.hint", {}, label("host rematches", seats[host])),
  );
}

export function table() {
  const { game, seats, you } = state.room;
  const { match, step, result, status } = state.table;
  const standingIn =
    seats[you].away &&
    !result &&
    h(
      "p.panel.standing-in",
      { role: "alert" },
      label("standing in"),
      button(".primary", label("back"), () => send({ type: "back" }), { id: "back" }),
    );
  return h(
    "main.table",
    { "data-match": match, "data-step": step },
    h(`div.board.${game}`, { key: match }, standingIn, tables[game].board(result && scores())),
    log(),
    h("p.for-screen-readers", { role: "status" }, [...state.news.map((e) => e.text), status].join(" ")),
  );
}
