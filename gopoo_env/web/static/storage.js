// What this browser remembers.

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
