// The final scores, of this game or of the one before it.

import { art, h } from "./dom.js";
import { tables } from "./games/index.js";
import { button, nameTag, portraitOfOwner } from "./parts.js";
import { ask } from "./session.js";
import { state } from "./state.js";
import { label, phrase } from "./words.js";

export const replayButton = (match, text = label("replay")) =>
  button(".replay", text, () => ask({ type: "replay", match }), { disabled: state.connection !== "open" });

/** `game` has the `seats`, `you` and `host` of a room, and a table's `status` and `result`. */
export function scoreboard(game) {
  const { seats, status, result } = game;
  const won = (seat) => result.winners.includes(seat);
  const { higherIsBetter } = tables[state.room.game];
  const better = (a, b) => (result.scores[b] - result.scores[a]) * (higherIsBetter ? 1 : -1);
  const row = (seat) =>
    h(
      "li.score-row",
      { is: { winner: won(seat) } },
      portraitOfOwner(seats[seat], won(seat) && art("crown", "crown")),
      h("span.account", {}, nameTag(game, seat, result.bot_moves[seat]), h("span.sum", {}, result.sums[seat])),
      h("strong.score", {}, !higherIsBetter && art("poop"), result.scores[seat]),
    );
  const ranked = [...seats.keys()].sort((a, b) => won(b) - won(a) || better(a, b));
  return h(
    "div.scoreboard",
    {},
    h("h2", {}, status),
    result.tiebreak && h("p.tiebreak", {}, result.tiebreak),
    h("ol", {}, ranked.map(row)),
  );
}

export function scores() {
  const { match, result, status } = state.table;
  const { seats, you, host, game } = state.room;
  return h(
    "section.panel.scores",
    { id: "scores", "aria-label": phrase(game, "scores") },
    scoreboard({ seats, you, host, status, result }),
    h(
      "div.actions",
      {},
      you === host && button(".primary", label("rematch"), () => ask({ type: "rematch" }), { id: "rematch" }),
      replayButton(match),
    ),
    you !== host && h("p.hint", {}, label("host rematches", seats[host])),
  );
}
