// Chooses the screen, and draws it whenever the state changes.

import { art, h, loadDrawings, patch } from "./dom.js";
import { tables } from "./games/index.js";
import { chosenGame, door, home } from "./home.js";
import { lobby } from "./lobby.js";
import { seats } from "./memory.js";
import { button } from "./parts.js";
import { change, followAddress, send, speak, state, watch } from "./session.js";
import { table } from "./table.js";
import { about, label, language, languages, loadWords, phrase } from "./words.js";

const dialog = document.getElementById("dialog");
const show = (name) => () => change({ dialog: name });
const leave = () => send({ type: "leave" });
const isPlaying = () => state.table && !state.table.result;

function header() {
  const { room } = state;
  const other = (tag) =>
    tag !== language &&
    button(".chip", label("language", {}, tag), () => speak(tag), { id: "language", lang: tag });
  return h(
    "header",
    {},
    h("a.brand", { href: "#" }, art("poop"), h("span", {}, room ? phrase(room.game, "title") : label("site"))),
    h(
      "nav.chips",
      {},
      languages.map(other),
      button(".chip", label("rules"), show("rules"), { id: "rules" }),
      room && button(".chip", label("leave"), isPlaying() ? show("leave") : leave, { id: "leave" }),
    ),
  );
}

function screen() {
  if (state.table) return table();
  if (state.room && !state.room.match) return lobby();
  if (state.room || seats()[state.code])
    return h("main.loading", {}, art("toilet", "mascot"), label("connecting"));
  return state.code ? door() : home();
}

const DIALOGS = {
  rules() {
    const { room } = state;
    const { game, players } = room ? { game: room.game, players: room.seats.length } : chosenGame();
    return [
      h("h2", { id: "dialog-title", tabindex: -1, autofocus: true }, phrase(game, "title")),
      ...about(game).rules[players].split("\n\n").map((text) => h("p", {}, text)),
      h("p.keys", {}, h("strong", {}, label("keys")), " ", label(`keys ${game}`)),
      button(".primary", label("close"), show(null)),
    ];
  },
  leave: () => [
    h("h2", { id: "dialog-title" }, label("really leave")),
    h("div.actions", {}, button(".primary", label("stay"), show(null)), button("", label("leave"), leave)),
  ],
};

function draw() {
  const lost = state.connection === "lost" && label("reconnecting");
  const awaited = isPlaying() && !state.table.real_time && state.table.legal.length > 0;
  document.documentElement.lang = language;
  document.title = awaited ? `● ${state.table.status}` : label("site");
  patch(document.getElementById("page"), [
    header(),
    screen(),
    h("div.toasts", { role: "alert" }, [lost, state.toast].map((text) => text && h("p.toast", { key: text }, text))),
  ]);
  if (state.dialog) patch(dialog, DIALOGS[state.dialog]());
  if (state.dialog && !dialog.open) dialog.showModal();
  if (!state.dialog && dialog.open) dialog.close();
}

await Promise.all([loadWords(), loadDrawings()]);

dialog.addEventListener("close", () => dialog.open || change({ dialog: null }));
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (!isPlaying() || state.dialog || event.ctrlKey || event.metaKey || event.altKey) return;
  const act = tables[state.room.game].keys()[event.key.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  if (!event.repeat) act();
});

// Changes that arrive together are drawn once, so a slow phone never falls behind the game.
let drawing = null;
watch(() => {
  drawing ??= setTimeout(() => {
    drawing = null;
    draw();
  });
});
followAddress();
