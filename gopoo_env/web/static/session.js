// What the page knows, and everything that changes it.

import { Link } from "./link.js";
import { keepSeat, seats } from "./memory.js";
import { label, language, setLanguage } from "./words.js";

const TOAST_TIME = 5000;
const SEAT_IS_GONE = ["no_seat", "removed", "left", "idle"];

export const state = {
  code: "", // the room in the address bar
  connection: "none", // or "opening", "open", "lost"
  room: null, // the latest "room" message
  table: null, // the latest "table" message
  events: [], // the whole game's
  news: [], // the latest step's; none after a reload, so nothing is announced twice
  pending: null, // the action sent in this step
  toast: "",
  dialog: null, // "rules" or "leave"
};

let link, toastTimer, lastAction;
const watchers = [];

export const watch = (watcher) => watchers.push(watcher);

export function change(changes = {}) {
  Object.assign(state, changes);
  for (const watcher of watchers) watcher();
}

export function toast(text) {
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => change({ toast: "" }), TOAST_TIME);
  change({ toast: text });
}

export const send = (request) => link?.send(request);

export function enter(hello) {
  link?.close();
  link = new Link(hello, (message) => HANDLERS[message.type]?.(message));
  change({ connection: "opening", toast: "" });
}

/** Goes to the room in the address bar: to our seat if we have one, and else to its door. */
export function followAddress() {
  const code = location.hash.replace(/[^a-z0-9]/gi, "").toUpperCase().slice(0, 12);
  hangUp(code);
  if (seats()[code]) enter({ type: "resume", code, token: seats()[code] });
}

export function speak(tag) {
  setLanguage(tag);
  send({ type: "language", language });
  change({ toast: "" });
}

/** The legal move with this number, unless we have already moved in this step. */
export function offered(action) {
  const open = state.connection === "open" && state.pending === null;
  return open ? state.table.legal.find((move) => move.action === action) : undefined;
}

export function play(action) {
  const { match, step } = state.table;
  if (!offered(action) || !send({ type: "move", match, step, action })) return;
  lastAction = action;
  change({ pending: action });
}

function hangUp(code) {
  link?.close();
  link = null;
  change({ code, connection: "none", room: null, table: null, dialog: null });
}

const HANDLERS = {
  seated({ code, token }) {
    keepSeat(code, token);
    if (state.code !== code) history.pushState(null, "", `#${code}`);
    Object.assign(state, { code, connection: "open" });
  },

  room(room) {
    change({ room, table: room.match === state.table?.match ? state.table : null });
  },

  table(table) {
    const events = table.fresh ? table.events : [...state.events, ...table.events];
    const news = table.fresh && table.step > 0 ? [] : table.events;
    change({ table, events, news, pending: table.chosen });
  },

  refused({ reason, text, final }) {
    if (!final) {
      change({ pending: reason === "already_chosen" ? state.pending : null });
      // A move that just missed its tick goes into the next one, if it still can.
      if (reason === "late" && state.table?.real_time) return play(lastAction);
      return toast(text);
    }
    if (SEAT_IS_GONE.includes(reason)) keepSeat(state.code, null);
    const stayAtDoor = link.hello.type === "join" && reason !== "room_full";
    if (!stayAtDoor) history.replaceState(null, "", location.pathname);
    hangUp(stayAtDoor ? state.code : "");
    if (reason !== "left") toast(text);
  },

  replay({ file, text }) {
    const href = URL.createObjectURL(new Blob([text], { type: "application/jsonl" }));
    Object.assign(document.createElement("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },

  notice: ({ text }) => toast(text),

  lost: () => change({ connection: "lost" }),

  unreachable() {
    hangUp(state.code);
    toast(label("unreachable"));
  },
};
