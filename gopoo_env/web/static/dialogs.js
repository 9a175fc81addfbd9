// The dialogs, by name. While one is open, a game with nobody else watching is paused.

import { art, h, patch } from "./dom.js";
import { tables } from "./games/index.js";
import { chosenGame } from "./home.js";
import { button } from "./parts.js";
import { replayButton, scoreboard } from "./scores.js";
import { ask, leave } from "./session.js";
import { closeDialog, hasReplay, isAwaited, isPlaying, state } from "./state.js";
import { toasts } from "./toasts.js";
import { about, label, phrase } from "./words.js";

const dialog = document.getElementById("dialog");
dialog.addEventListener("close", () => dialog.open || closeDialog());

const title = (text) => h("h2", { id: "dialog-title", tabindex: -1, autofocus: true }, text);
const actions = (...buttons) => h("div.actions", {}, warning(), buttons);
const closing = (text = label("close")) => button(".primary", text, closeDialog);

/** A dialog hides the table, so it says when the game has not stopped for it. */
function warning() {
  if (!isPlaying() || state.phase.name === "paused") return null;
  const { seats, you } = state.room;
  if (!seats.some((player, seat) => seat !== you && player.online)) return null; // it is about to pause
  const text = state.table.real_time ? label("race goes on") : isAwaited() && label("others wait");
  return text && h("p.goes-on", { role: "alert" }, text);
}

/** The game of our room, or of the one that we are invited to, or else the one chosen on the first screen. */
function gameAtHand() {
  const { room, invitation } = state;
  if (room) return { game: room.game, players: room.seats.length, seconds: room.beat };
  if (invitation?.game) return { game: invitation.game, players: invitation.names.length, seconds: invitation.beat };
  const { game, players, pace } = chosenGame();
  return { game, players, seconds: about(game).paces[pace] };
}

/** What leaving does to the room's replays, and the buttons that save them. */
function lastChance(code) {
  const { room, table, heldSeats } = state;
  if (!room && heldSeats.some((held) => held.code === code && held.has_replay))
    return [label("replay is lost"), h("a.button", { href: `#${code}` }, label("return to save"))];
  if (!hasReplay()) return [];
  const isLast = room.seats.filter((player) => !player.agent).length === 1;
  return [
    label(isLast ? "replay is deleted" : "replay is lost"),
    table?.result && replayButton(room.match),
    room.previous && replayButton(room.previous.match, label("earlier replay")),
  ];
}

const DIALOGS = {
  rules() {
    const { game, players, seconds } = gameAtHand();
    return [
      title(phrase(game, "title")),
      about(game).rules[players].split("\n\n").map((text) => h("p", {}, text)),
      about(game).real_time && h("p", {}, label("tick length", { seconds })),
      h("p.keys", {}, h("strong", {}, label("keys")), " ", label(`keys ${game}`)),
      actions(closing()),
    ];
  },

  legend() {
    const { entries, groups } = tables[state.room.game].legend();
    const entry = ([symbol, text]) => h("li", {}, h("span.symbol", {}, symbol), text);
    const named = (name) => h("span.named", {}, art(name), phrase(state.room.game, name));
    const group = ([text, names]) => h("li.group", {}, h("span", {}, text), names.map(named));
    const cards = [art("cards"), label("symbol cards")];
    return [
      title(label("symbols")),
      h("ol.legend", {}, [cards, ...entries].map(entry), groups.map(group)),
      actions(closing()),
    ];
  },

  leave({ code }) {
    const [text, ...saving] = lastChance(code);
    return [
      title(label(state.table?.result ? "leave room" : "really leave")),
      text && h("p", {}, text),
      actions(closing(label("stay")), saving, button(".leave", label("leave"), () => leave(code))),
    ];
  },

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
  // All else is behind an open dialog, so the notices move into it.
  patch(dialog, state.dialog ? [toasts(), DIALOGS[state.dialog.name](state.dialog)] : []);
  if (state.dialog && !dialog.open) dialog.showModal();
  if (!state.dialog && dialog.open) dialog.close();
}
