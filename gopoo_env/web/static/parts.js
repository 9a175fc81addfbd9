// Pieces that several screens share.

import { art, h } from "./dom.js";
import { offered, play } from "./session.js";
import { showDialog, state } from "./state.js";
import { label } from "./words.js";

export const button = (classes, text, onclick, attributes) =>
  h(`button.button${classes}`, { type: "button", onclick, ...attributes }, text);

/** A button for one action. It can be pressed only while that action is legal. */
export function moveButton(selector, action, attributes, ...children) {
  const move = offered(action);
  const named = move && { "aria-label": move.label, title: move.label };
  const always = { type: "button", "data-action": action, onclick: () => play(action) };
  // A disabled button loses the keyboard's focus, so the one that has it only looks disabled.
  const focused = document.activeElement?.dataset.action === String(action);
  const available = { disabled: !move && !focused, "aria-disabled": !move };
  return h(`button${selector}`, { ...always, ...named, ...available, ...attributes }, children);
}

export const keycap = (key) => h("kbd", { "aria-hidden": true }, key);

export const portrait = ({ face, agent, away }, ...worn) =>
  h("span.portrait", {}, art(`${agent || away ? "robot" : "face"}-${face}`), worn);

/** Whose seat it is, even if a bot plays it just now. */
export const portraitOfOwner = ({ face, agent, left }, ...worn) => portrait({ face, agent: !left && agent }, ...worn);

/** A seat's name, what plays it, and anything that is amiss there. */
export function nameTag({ seats, you, host }, seat, botMoves = 0) {
  const { name, agent, built_in, online, away, left } = seats[seat];
  const tags = [
    agent && label(left ? "gone" : built_in ? `agent ${agent}` : "own agent"),
    seat === you && label("you"),
    seat === host && seats.some((other, place) => place !== seat && !other?.agent) && label("host"),
  ];
  // A game that is past has no host, and nobody is absent from it.
  const absence = !agent && host !== undefined && (away ? label("away") : !online && label("offline"));
  const warnings = [absence, botMoves > 0 && label("bot moves", { count: botMoves })];
  return [
    h("span.name-tag", {}, h("bdi.name", { title: name }, name), tags.map((tag) => tag && h("small.tag", {}, tag))),
    warnings.map((text) => text && h("small.tag.warning", {}, text)),
  ];
}

/** The same at a table in play, where the host does not matter and room is short. */
export function nameAtTable(seat) {
  const { seats } = state.room;
  return nameTag({ ...state.room, host: null }, seat, seats[seat].agent ? state.table.bot_moves[seat] : 0);
}

/** An event's sentence names the seat's owner, so it is marked if a bot was playing for them. */
export const eventText = ({ text, by_bot }) => [text, by_bot && [" ", h("small.tag", {}, label("away"))]];

/** For the end of our own row at the table. */
export const legendButton = () =>
  h(
    "button.legend-button",
    { id: "legend", type: "button", "aria-label": label("symbols"), onclick: () => showDialog("legend") },
    h("b", {}, "?"),
    h("span", {}, label("symbols, briefly")),
  );

/** Seats clockwise from ours, which is how the observation's fields list them. */
export const seatsFromHere = () =>
  state.room.seats.map((_, steps, all) => (state.table.seat + steps) % all.length);

/** What a seat has just said. A new `key` makes it pop up again. */
export const bubble = (key, text, tone = "plain") =>
  h(`span.bubble.${tone}`, { key, "aria-hidden": true }, text);
