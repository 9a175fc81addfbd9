// No control takes input that was meant for the one that was there before it.
// After the controls change, none can be pressed for a moment: longer than a double tap.

export const MOMENT = 450; // ms

let controls; // a description of those on the screen
let settling = null; // { timer, time } while they cannot be pressed
let pressedEarly = false;
let lastKey = {};

/** To be called with each drawing. A longer `time` also outlasts any run of frantic taps. */
export function guardControls(description, time = MOMENT) {
  if (controls !== undefined && description !== controls) settle(time);
  controls = description;
}

function settle(time) {
  clearTimeout(settling?.timer);
  document.body.classList.add("settling");
  const timer = setTimeout(() => {
    settling = null;
    document.body.classList.remove("settling");
  }, time);
  settling = { timer, time };
}

/** Runs a key's action, which says whether it did anything, unless the key only repeats itself. */
export function pressOnce({ key, repeat, timeStamp }, act) {
  const wait = settling ? 2 * MOMENT : lastKey.acted ? MOMENT : 0;
  if (repeat || (key === lastKey.key && timeStamp - lastKey.timeStamp < wait)) return;
  lastKey = { key, timeStamp, acted: act() };
}

const first = { capture: true };

addEventListener(
  "pointerdown",
  () => {
    pressedEarly = settling !== null;
    if (settling?.time > MOMENT) settle(settling.time);
  },
  first,
);

// The style sheet keeps taps off the controls. This stops one that ends later, and the keyboard.
addEventListener(
  "click",
  (event) => {
    const byKey = event.detail === 0;
    if (!(byKey ? settling && event.target === document.activeElement : pressedEarly)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  first,
);

addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && event.preventDefault(), first);
