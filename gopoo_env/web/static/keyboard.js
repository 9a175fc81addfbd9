// The games' keys, and keeping the keyboard's focus while the page changes under it.

import { tables } from "./games/index.js";
import { pressOnce } from "./guard.js";
import { isPlaying, state } from "./state.js";
import { language } from "./words.js";

const AVAILABLE_MOVE = "[data-action][aria-disabled=false]:not([tabindex='-1'])";

let inUse = false; // the keyboard, and not a mouse or a finger
let race = false; // the one in view at the last drawing

addEventListener("keydown", (event) => {
  inUse = true;
  if (!state.table || state.dialog || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && event.target.matches("button:not([aria-disabled=true])")) return;
  const act = tables[state.room.game].keys()[event.key.toLowerCase()];
  if (!act || (!isPlaying() && event.key !== "Escape")) return;
  event.preventDefault();
  pressOnce(event, act);
});

addEventListener("pointerdown", () => (inUse = false));

// A clicked button takes no focus in a game, or it would catch a Space meant for the cushion.
addEventListener("mousedown", (event) => isPlaying() && event.target.closest("button") && event.preventDefault());

/** Draws, and then puts the focus where the next key press needs it. */
export function keepingFocus(draw) {
  const before = document.activeElement;
  draw();
  const main = document.querySelector("main");
  const racing = isPlaying() && state.table.real_time && !state.dialog;
  const lastRace = race;
  race = racing && `${state.table.match} ${language}`;
  // A race that starts, or comes back into view, takes Space from the button that was used last.
  if (racing && race !== lastRace) return focusOn(main);
  if (!inUse || state.dialog) return;
  const now = document.activeElement;
  const move = !state.table?.real_time && main.querySelector(AVAILABLE_MOVE);
  const lost = !before.isConnected || before.disabled;
  const idle = now === main || now === document.body || now.matches("[data-action][aria-disabled=true]");
  if (lost || (idle && move)) focusOn(move || main);
}

function focusOn(element) {
  if (element.matches("main")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}
