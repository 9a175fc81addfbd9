// What floats above every screen and dialog: the notices, and any trouble with our seat.

import { h } from "./dom.js";
import { button } from "./parts.js";
import { ask } from "./session.js";
import { isAway, isPlaying, state } from "./state.js";
import { label } from "./words.js";

export function toasts() {
  const lost = state.connection === "lost" && label("reconnecting");
  const back = button(".chip.primary", label("back"), () => ask({ type: "back" }), { id: "back" });
  return h(
    "div.toasts",
    { role: "alert" },
    !lost && isAway() && h("p.toast.standing-in", {}, label(isPlaying() ? "standing in" : "marked away"), back),
    [lost, ...state.notices.map(({ text }) => text)].map((text) => text && h("p.toast", { key: text }, text)),
  );
}
