// The dialogs, by name. While one is open, a game with nobody else watching is paused.

import { h, patch } from "./dom.js";
import { tables } from "./games/index.js";
import { chosenGame } from "./home.js";
import { button } from "./parts.js";
import { replayButton, scoreboard } from "./scores.js";
import { ask, leave } from "./session.js";
import { closeDialog, state } from "./state.js";
import { about, label, phrase } from "./words.js";

const dialog = document.getElementById("dialog");
dialog.addEventListener("close", () => dialog.open || closeDialog());

const title = (text) => h("h2", { id: "dialog-title", tabindex: -1, autofocus: true }, text);
const actions = (...buttons) => h("div.actions", {}, buttons);
const closing = (text = label("close")) => button(".primary", text, closeDialog);

const DIALOGS = {
  rules() {
    const { room } = state;
    const { game, players, pace } = room ? { game: room.game, players: room.seats.length } : chosenGame();
    const seconds = room?.beat ?? about(game).paces[pace];
    return [
      title(phrase(game, "title")),
      about(game).rules[players].split("\n\n").map((text) => h("p", {}, text)),
      about(game).real_time && h("p", {}, label("tick length", { seconds })),
      h("p.keys", {}, h("strong", {}, label("keys")), " ", label(`keys ${game}`)),
      actions(closing()),
    ];
  },

  leave: ({ code }) => [
    title(label("really leave")),
    actions(closing(label("stay")), button("", label("leave"), () => leave(code))),
  ],

  remove({ seat, player }) {
    const remove = () => {
      if (state.room.seats[seat]?.name === player.name) ask({ type: "fill", seat, agent: null });
      closeDialog();
    };
    return [title(label("really remove", player)), actions(closing(label("keep")), button("", label("remove"), remove))];
  },

  previous({ fresh }) {
    const { previous, seats, host } = state.room;
    return [
      title(fresh ? label("rematch began", seats[host]) : label("last game")),
      scoreboard(previous),
      actions(closing(label("to the game")), replayButton(previous.match)),
    ];
  },

  stories: () => [title(phrase(state.room.game, "stories")), tables[state.room.game].stories(), actions(closing())],
};

export function drawDialog() {
  patch(dialog, state.dialog ? DIALOGS[state.dialog.name](state.dialog) : []);
  if (state.dialog && !dialog.open) dialog.showModal();
  if (!state.dialog && dialog.open) dialog.close();
}
