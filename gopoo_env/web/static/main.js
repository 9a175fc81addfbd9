// Chooses the screen, and draws it whenever the state changes.

import { drawDialog } from "./dialogs.js";
import { art, h, loadDrawings, patch } from "./dom.js";
import { guardControls, MOMENT } from "./guard.js";
import { home, invitation } from "./home.js";
import { keepingFocus } from "./keyboard.js";
import { lobby } from "./lobby.js";
import { button } from "./parts.js";
import { finishLeaving } from "./seats.js";
import { followAddress, leave, speak } from "./session.js";
import { hasReplay, isAway, isAwaited, isPlaying, showDialog, showsScores, state, watch } from "./state.js";
import { table } from "./table.js";
import { toasts } from "./toasts.js";
import { label, language, languages, loadWords, phrase } from "./words.js";

function header() {
  const { room, code } = state;
  const other = (tag) =>
    tag !== language &&
    button(".chip", label("language", {}, tag), () => speak(tag), { id: "language", lang: tag });
  const go = () => (isPlaying() || hasReplay() || !room ? showDialog("leave", { code }) : leave(code));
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
  document.documentElement.lang = language;
  document.title = isAwaited() ? `● ${state.table.status}` : label("site");
  patch(document.getElementById("page"), [header(), screen(), !state.dialog && toasts()]);
  drawDialog();
  const afterRace = showsScores() && state.table.real_time && state.news.length > 0 && !state.dialog;
  guardControls(controlsOn(screen), afterRace ? 2 * MOMENT : MOMENT);
}

async function download(file) {
  const response = await fetch(file);
  if (!response.ok) throw new Error(`${file} was answered with ${response.status}`);
  return response.text();
}

await Promise.all([download("catalogue.json").then(loadWords), download("art.svg").then(loadDrawings)]);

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
