// Talking to the server: what we ask of it, and what its messages change.

import { followClock, stopClock } from "./clock.js";
import { Link } from "./link.js";
import { giveUpSeat, keepSeat, newToken, plainCode, tokens } from "./seats.js";
import { change, state, toast, watch } from "./state.js";
import { label, language, setLanguage } from "./words.js";

const SEAT_IS_GONE = ["no_seat", "no_room", "room_full", "removed", "left", "idle"];
const LOOKUP_LIMIT = 5000; // ms

let link;
let unansweredRequest = null;
let unansweredMove = null; // { action, eventsSeen }
let toldPaused = false;

/** Sends a request, unless the same one is still on its way, as after a double click. */
export function ask(request) {
  const text = JSON.stringify(request);
  if (text !== unansweredRequest && link?.send(request)) unansweredRequest = text;
}

export const create = (fields) => enter({ type: "create", ...fields, token: newToken() });

/** With one token for each room, no repeated request and no other tab can take a second seat. */
export function join(code, name) {
  const token = tokens()[code] ?? newToken();
  keepSeat(code, token);
  enter({ type: "join", code, name, token });
}

export function leave(code) {
  const token = tokens()[code];
  const heldSeats = state.heldSeats.filter((room) => room.code !== code);
  keepSeat(code, null);
  link?.send({ type: "leave" }); // in case the tab is closed at once
  if (token) giveUpSeat(code, token);
  change({ heldSeats });
  goHome();
}

/** Goes to the room in the address bar: to our seat if we have one, and else to its invitation. */
export function followAddress() {
  const code = plainCode(location.hash);
  hangUp(code);
  if (tokens()[code]) enter({ type: "resume", code, token: tokens()[code] });
  else lookUp();
}

export function speak(tag) {
  setLanguage(tag);
  link?.send({ type: "language", language });
  if (!link) lookUp();
  change({ notices: [] });
}

/** The legal move with this number, if we may choose just now. */
export function offered(action) {
  const { connection, pending, phase, table } = state;
  const racing = !table.real_time || ["countdown", "beat"].includes(phase.name);
  const open = connection === "open" && pending === null && racing;
  return open ? table.legal.find((move) => move.action === action) : undefined;
}

/** Whether it was sent. No other move is, until the server has answered this one. */
export function play(action) {
  const { match, step } = state.table;
  if (!offered(action) || !link.send({ type: "move", match, step, action })) return false;
  unansweredMove = { action, eventsSeen: state.events.length };
  change({ pending: action });
  return true;
}

/** The server pauses a game that nobody is looking at. */
function reportPause() {
  const paused = Boolean(state.dialog) || document.hidden;
  if (paused === toldPaused || state.connection !== "open") return;
  if (link.send({ type: "pause", paused })) toldPaused = paused;
}

watch(reportPause);
document.addEventListener("visibilitychange", reportPause);

function enter(hello) {
  link?.close();
  link = new Link(hello, (message) => HANDLERS[message.type]?.(message));
  change({ connection: "opening", notices: [] });
}

function hangUp(code) {
  link?.close();
  link = null;
  stopClock();
  change({ code, invitation: null, connection: "none", room: null, table: null, dialog: null });
}

function goHome() {
  history.replaceState(null, "", location.pathname);
  followAddress();
}

/** What the screens without a seat show: the room that we were invited to, or the seats we hold. */
export async function lookUp() {
  const { code } = state;
  const headers = { "Seat-Tokens": Object.values(tokens()).join(" ") };
  if (!code && !headers["Seat-Tokens"]) return change({ heldSeats: [], seatsUnknown: false });
  const address = code ? `invitation.json?code=${code}&` : "seats.json?";
  const signal = AbortSignal.timeout(LOOKUP_LIMIT);
  const found = await fetch(`${address}language=${language}`, { signal, ...(!code && { headers }) })
    .then((response) => response.json())
    .catch(() => null);
  if (code !== state.code) return;
  if (code) change({ invitation: found ?? { type: "unknown" } });
  else change({ heldSeats: found ?? state.heldSeats, seatsUnknown: !found });
}

function moveRefused({ reason, text }) {
  const { action, eventsSeen } = unansweredMove;
  unansweredMove = null;
  change({ pending: state.table.chosen });
  if (reason !== "late" || !state.table.real_time) return toast(text);
  // A move that just missed its tick goes into the next one, unless a card has landed since.
  const landed = state.events.slice(eventsSeen).some((event) => event.cards.length > 0);
  if (landed || !play(action)) change({ tried: { action, late: true } });
}

function dismissed({ reason, text }) {
  const { type, code } = link.hello;
  const wasSeated = state.room !== null;
  if (SEAT_IS_GONE.includes(reason)) keepSeat(code, null);
  if (reason === "no_seat" && !wasSeated) return followAddress();
  if (type === "resume") goHome();
  else stayAsWeAre();
  toast(text);
}

function stayAsWeAre() {
  link = null;
  change({ connection: "none" });
}

const HANDLERS = {
  seated({ code, token }) {
    keepSeat(code, token);
    if (state.code !== code) history.pushState(null, "", `#${code}`);
    unansweredRequest = unansweredMove = null;
    toldPaused = false;
    change({ code, connection: "open" });
  },

  room(room) {
    unansweredRequest = null;
    const dealt = state.room !== null && room.match !== state.room.match;
    // Whoever did not ask for the rematch may not have finished with the scores.
    if (dealt && room.previous && room.you !== room.host) state.dialog = { name: "previous", fresh: true };
    else if (dealt && state.dialog?.name !== "rules") state.dialog = null;
    change({ room, table: room.match === state.table?.match ? state.table : null });
  },

  table(table) {
    const events = table.fresh ? table.events : [...state.events, ...table.events];
    const news = table.fresh && table.step > 0 ? [] : table.events;
    const tried = table.fresh || unansweredMove ? null : { action: state.pending };
    Object.assign(state, { table, events, news, tried, pending: table.chosen ?? unansweredMove?.action ?? null });
    followClock(table.result && !table.fresh ? { ...table.clock, elapsed: 0 } : table.clock);
  },

  clock: followClock,

  accepted({ match, step }) {
    unansweredMove = null;
    if (match !== state.table?.match || step !== state.table.step) change({ pending: null });
  },

  refused(refusal) {
    unansweredRequest = null;
    if (refusal.final) dismissed(refusal);
    else if (unansweredMove && state.table) moveRefused(refusal);
    else toast(refusal.text);
  },

  replay({ file, text }) {
    unansweredRequest = null;
    const href = URL.createObjectURL(new Blob([text], { type: "application/jsonl" }));
    Object.assign(document.createElement("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },

  notice: ({ text }) => toast(text),

  lost: () => change({ connection: "lost" }),

  unreachable() {
    stayAsWeAre();
    toast(label("unreachable"));
  },
};
