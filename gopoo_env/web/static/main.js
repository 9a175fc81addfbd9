// Chooses the screen, and draws it whenever the state changes.

import { drawDialog } from "./dialogs.js";
import { art, h, loadDrawings, patch } from "./dom.js";
import { guardControls, MOMENT } from "./guard.js";
import { home, invitation } from "./home.js";
import { keepingFocus } from "./keyboard.js";
import { lobby } from "./lobby.js";
import { button } from "./parts.js";
import { finishLeaving } from "./seats.js";
import { ask, followAddress, leave, speak } from "./session.js";
import { isPlaying, showDialog, showsScores, state, watch } from "./state.js";
import { table } from "./table.js";
import { label, language, languages, loadWords, phrase } from "./words.js";

function header() {
  const { room, code } = state;
  const other = (tag) =>
    tag !== language &&
    button(".chip", label("language", {}, tag), () => speak(tag), { id: "language", lang: tag });
  const go = () => (isPlaying() || !room ? showDialog("leave", { code }) : leave(code));
  const seated = room || state.connection === "lost";
  return h(
    "header",
    {},
    h("a.brand", { href: "#" }, art("poop"), h("span", {}, room ? phrase(room.game, "title") : label("site"))),
    h(
      "nav.chips",
      {},
      languages.map(other),
      button(".chip", label("rules"), () => showDialog("rules"), { id: "rules" }),
      seated && button(".chip", label("leave"), go, { id: "leave" }),
    ),
  );
}

const loading = () => h("main.loading", {}, art("toilet", "mascot"), label("connecting"));

function chooseScreen() {
  if (state.table) return table;
  if (state.room) return state.room.match ? loading : lobby;
  if (!state.code) return home;
  return state.invitation ? invitation : loading;
}

const isAway = () => state.room?.seats[state.room.you].away ?? false;

function toasts() {
  const lost = state.connection === "lost" && label("reconnecting");
  const back = button(".chip.primary", label("back"), () => ask({ type: "back" }), { id: "back" });
  return h(
    "div.toasts",
    { role: "alert" },
    !lost && isAway() && h("p.toast.standing-in", {}, label(isPlaying() ? "standing in" : "marked away"), back),
    [lost, state.toast].map((text) => text && h("p.toast", { key: text }, text)),
  );
}

/** Changes whenever a control appears, moves, or comes to mean something else. */
function controlsOn(screen) {
  const { room, table, dialog, heldSeats } = state;
  const seating = room && !isPlaying() && [room.host, room.seats.map((player) => player?.name)];
  const turn = table && !table.real_time && table.legal.length > 0 && table.step;
  const parts = [room?.match, seating, turn, showsScores(), isAway(), heldSeats.length];
  return JSON.stringify([screen.name, dialog, ...parts]);
}

function draw() {
  const screen = chooseScreen();
  const awaited = isPlaying() && !state.table.real_time && state.table.legal.length > 0;
  document.documentElement.lang = language;
  document.title = awaited ? `● ${state.table.status}` : label("site");
  patch(document.getElementById("page"), [header(), screen(), toasts()]);
  drawDialog();
  const afterRace = showsScores() && state.table.real_time && state.news.length > 0 && !state.dialog;
  guardControls(controlsOn(screen), afterRace ? 2 * MOMENT : MOMENT);
}

await Promise.all([loadWords(), loadDrawings()]);

// Changes that arrive together are drawn once, so a slow phone never falls behind the game.
let drawing = null;
watch(() => {
  drawing ??= setTimeout(() => {
    drawing = null;
    keepingFocus(draw);
  });
});
addEventListener("hashchange", followAddress);
followAddress();
finishLeaving();
