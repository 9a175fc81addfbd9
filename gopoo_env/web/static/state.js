// What the page knows. Every change goes through change(), which tells the watchers.

const TOAST_TIME = 5000;

export const state = {
  code: "", // the room in the address bar
  invitation: null, // that room's "summary", or why it cannot be joined
  heldSeats: [], // the "summary" of each room in which we have a seat
  connection: "none", // or "opening", "open", "lost"
  room: null, // the latest "room" message
  table: null, // the latest "table" message
  events: [], // the whole game's
  news: [], // the latest step's; none after a reload, so nothing is announced twice
  phase: null, // the part of the step that is running: see clock.js
  pending: null, // the action sent in this step
  tried: null, // the action of the step before: { action, late }
  toast: "",
  dialog: null, // { name, ...details }: see dialogs.js
};

const watchers = [];
let toastTimer;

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

export const showDialog = (name, details) => change({ dialog: { name, ...details } });

export const closeDialog = () => change({ dialog: null });

export const isPlaying = () => Boolean(state.table) && !state.table.result;

/** In a race, the last round's end is shown first. */
export const showsScores = () => Boolean(state.table?.result) && state.phase.name !== "recap";
