// What the page knows. Every change goes through change(), which tells the watchers.

const NOTICE_TIME = 5000; // ms
const MOST_NOTICES = 3;

export const state = {
  code: "", // the room in the address bar
  invitation: null, // that room's "summary", or why it cannot be joined
  heldSeats: [], // the "summary" of each room in which we have a seat
  seatsUnknown: false, // the server could not be asked for those
  connection: "none", // or "opening", "open", "lost"
  room: null, // the latest "room" message
  table: null, // the latest "table" message
  events: [], // the whole game's
  news: [], // the latest step's; none after a reload, so nothing is announced twice
  phase: null, // the part of the step that is running: see clock.js
  pending: null, // the action sent in this step
  tried: null, // the action of the step before: { action, late }
  notices: [], // { text }, the newest last
  dialog: null, // { name, ...details }: see dialogs.js
};

const watchers = [];

export const watch = (watcher) => watchers.push(watcher);

export function change(changes = {}) {
  Object.assign(state, changes);
  for (const watcher of watchers) watcher();
}

/** Adds a notice below the others. It stays until it has been in view for a while. */
export function toast(text) {
  const notice = { text };
  const remove = () => change({ notices: state.notices.filter((other) => other !== notice) });
  const wait = () => setTimeout(() => (document.hidden ? waitForReturn() : remove()), NOTICE_TIME);
  const waitForReturn = () => document.addEventListener("visibilitychange", wait, { once: true });
  wait();
  change({ notices: [...state.notices.filter((other) => other.text !== text), notice].slice(-MOST_NOTICES) });
}

export const showDialog = (name, details) => change({ dialog: { name, ...details } });

export const closeDialog = () => change({ dialog: null });

export const isPlaying = () => Boolean(state.table) && !state.table.result;

/** Whether a game of turns waits for our move. */
export const isAwaited = () => isPlaying() && !state.table.real_time && state.table.legal.length > 0;

export const isAway = () => state.room?.seats[state.room.you].away ?? false;

export const hasReplay = () => Boolean(state.table?.result || state.room?.previous);

/** The last round's end, or a story told in the last move, is shown first. */
export const showsScores = () => Boolean(state.table?.result) && state.phase.name !== "recap";
