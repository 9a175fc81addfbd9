// The seats that this browser holds, each by a secret token.

import { Link } from "./link.js";
import { recall, remember } from "./storage.js";

const MOST_KEPT = 50;

/** Sets or drops a room's token in one of the stored lists, which keep the newest last. */
function note(list, code, token) {
  const others = Object.entries(recall(list, {})).filter(([other]) => other !== code);
  remember(list, Object.fromEntries(token ? [...others.slice(1 - MOST_KEPT), [code, token]] : others));
}

export const tokens = () => recall("seats", {});

export const keepSeat = (code, token) => note("seats", code, token);

export const newToken = () => crypto.getRandomValues(new Uint8Array(24)).reduce(withHex, "");

const withHex = (text, byte) => text + byte.toString(16).padStart(2, "0");

/** As it is typed or pasted: in any case, in wide letters, over several lines, or in a link. */
export const plainCode = (text) =>
  text.normalize("NFKC").split("#").at(-1).replace(/[^a-z0-9]/gi, "").toUpperCase().slice(0, 12);

/** Tells the server as soon as it can be reached, even if that is on a later visit. */
export function giveUpSeat(code, token) {
  note("leaving", code, token);
  const link = new Link({ type: "resume", code, token }, ({ type, final }) => {
    if (type === "seated") link.send({ type: "leave" });
    if (final) note("leaving", code, null);
  });
}

export function finishLeaving() {
  for (const [code, token] of Object.entries(recall("leaving", {}))) giveUpSeat(code, token);
}
