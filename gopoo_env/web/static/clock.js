// Follows the server's clock through a step: "recap", "countdown" and "beat", or else "paused".

import { change } from "./state.js";

let timer;
let phases = 0;

/** Sets state.phase, now and as each part ends. Its `key` restarts the animations that time it. */
export function followClock(clock) {
  stopClock();
  if (clock.elapsed === null) return change({ phase: { name: "paused" } });
  let start = 0;
  for (const name of ["recap", "countdown", "beat"]) {
    const end = start + clock[name];
    if (clock.elapsed < end || name === "beat") {
      const next = () => followClock({ ...clock, elapsed: end });
      if (name !== "beat") timer = setTimeout(next, 1000 * (end - clock.elapsed));
      return change({ phase: { name, key: phases++, seconds: clock[name], elapsed: clock.elapsed - start } });
    }
    start = end;
  }
}

export const stopClock = () => clearTimeout(timer);
