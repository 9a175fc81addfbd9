// The games' keys, and keeping the keyboard's focus while the page changes under it.

import { tables } from "./games/index.js";
import { pressOnce } from "./guard.js";
import { isPlaying, state } from "./state.js";

const AVAILABLE_MOVE = "[data-action][aria-disabled=false]:not([tabindex='-1'])";

let inUse = false; // the keyboard, and not a mouse or a finger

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

/** Draws. If that removes what had the focus, the next move on offer gets it, or else the screen. */
export function keepingFocus(draw) {
  const before = document.activeElement;
  draw();
  const main = document.querySelector("main");
  const waiting = before === main && document.activeElement === main;
  if (!inUse || state.dialog || (before.isConnected && !waiting)) return;
  const move = !state.table?.real_time && main.querySelector(AVAILABLE_MOVE);
  main.tabIndex = -1;
  (move || main).focus({ preventScroll: true });
}
