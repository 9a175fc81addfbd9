// What this browser remembers: settings, and the tokens of its seats.

const fallback = new Map(); // where storage is blocked, it lasts until a reload

export function recall(key, otherwise) {
  try {
    return JSON.parse(localStorage.getItem(`gopoo.${key}`)) ?? fallback.get(key) ?? otherwise;
  } catch {
    return fallback.get(key) ?? otherwise;
  }
}

export function remember(key, value) {
  fallback.set(key, value);
  try {
    localStorage.setItem(`gopoo.${key}`, JSON.stringify(value));
  } catch {
    // The fallback has it.
  }
}

/** Tokens by room code, the newest last. */
export const seats = () => recall("seats", {});

export function keepSeat(code, token) {
  const others = Object.entries(seats()).filter(([other]) => other !== code);
  remember("seats", Object.fromEntries(token ? [...others.slice(-49), [code, token]] : others));
}
