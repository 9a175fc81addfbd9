// Pieces that several screens share.

import { art, h } from "./dom.js";
import { offered, play, state } from "./session.js";
import { agentName, isBuiltIn, label } from "./words.js";

export const button = (classes, text, onclick, attributes) =>
  h(`button.button${classes}`, { type: "button", onclick, ...attributes }, text);

/** A button for one action. It is enabled only while that action is legal. */
export function moveButton(selector, action, attributes, ...children) {
  const move = offered(action);
  const named = move && { "aria-label": move.label, title: move.label };
  const always = { type: "button", "data-action": action, onclick: () => play(action) };
  return h(`button${selector}`, { ...always, ...named, disabled: !move, ...attributes }, children);
}

export const keycap = (key) => h("kbd", { "aria-hidden": true }, key);

export function portrait(seat, ...worn) {
  const { face, agent, away } = state.room.seats[seat];
  return h("span.portrait", {}, art(`${agent || away ? "robot" : "face"}-${face}`), worn);
}

export function nameTag(seat) {
  const { name, agent, online, away } = state.room.seats[seat];
  const tags = [
    agent && (isBuiltIn(agent) ? agentName(agent) : label("own agent")),
    seat === state.room.you && label("you"),
    seat === state.room.host && !state.room.match && label("host"),
  ];
  const absence = !agent && (away ? label("away") : !online && label("offline"));
  return h(
    "span.name-tag",
    {},
    h("bdi.name", { title: name }, name),
    tags.map((tag) => tag && h("small.tag", {}, tag)),
    absence && h("small.tag.warning", {}, absence),
  );
}

/** Seats clockwise from ours, which is how the observation's fields list them. */
export const seatsFromHere = () =>
  state.room.seats.map((_, steps, all) => (state.table.seat + steps) % all.length);

/** What a seat has just said. A new `key` makes it pop up again. */
export const bubble = (key, text, tone = "plain") =>
  h(`span.bubble.${tone}`, { key, "aria-hidden": true }, text);
