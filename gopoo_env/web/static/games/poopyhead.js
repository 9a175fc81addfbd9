// Poopyhead's table.

import { art, h } from "../dom.js";
import { bubble, keycap, moveButton, nameTag, portrait, seatsFromHere } from "../parts.js";
import { offered, play, state } from "../session.js";
import { about, cardCount, label, phrase } from "../words.js";

const GAME = "poopyhead";
const SYMBOLS = ["toilet", "poop", "paper", "wash"];
const COLOURS = ["orange", "green", "blue"];
const CARDS_SHOWN = 4; // of the pile

export const higherIsBetter = false;

const say = (key, values) => phrase(GAME, key, values);
const actionNamed = (name) => about(GAME).actions.indexOf(name);

function card(name, attributes) {
  const [symbol, colour] = name.split("-");
  return h(
    `span.tile.${colour}`,
    attributes,
    art(colour, "shape"),
    art(symbol, "picture"),
    h("span.title", {}, say(symbol)),
  );
}

export const showcase = () => ["toilet-orange", "poop-green", "paper-blue"].map((name) => card(name));

function playedThisRound() {
  const start = state.events.findLastIndex((event) => event.kind === "round");
  return state.events.slice(start).filter((event) => event.kind === "play");
}

function speech(seat, steps) {
  const { fields, step, result } = state.table;
  const said = state.news.findLast((event) => event.seat === seat);
  if (result) return null;
  if (fields.caller[steps]) return bubble("call", say("caller"), "loud");
  if (said?.kind === "play") return bubble(step, `${say(said.cards[0].split("-")[0])}!`);
  return ["slow", "done", "pile"].includes(said?.kind) && bubble(step, label(`bubble ${said.kind}`), "cross");
}

function player(seat, steps) {
  const { hand_sizes, piles } = state.table.fields;
  const count = hand_sizes[steps];
  const pile = (_, level) => h("span.worn", { key: level, vars: { level } }, art("poop"));
  return h(
    "div.player",
    { key: seat, is: { mine: steps === 0 } },
    portrait(seat, Array.from({ length: piles[steps] }, pile)),
    nameTag(seat),
    h(
      "span.figures",
      {},
      h("span.figure", { title: cardCount(GAME, count) }, art("cards"), count),
      h("span.figure", { title: say("piles") }, art("poop"), piles[steps]),
    ),
    speech(seat, steps),
  );
}

function pile() {
  const played = playedThisRound();
  const lying = (event, place) =>
    card(event.cards[0], {
      key: place,
      is: { "from-me": event.seat === state.table.seat },
      vars: { tilt: `${((place * 7) % 5) * 6 - 12}deg` },
    });
  const cards = played.map(lying).slice(-CARDS_SHOWN);
  return h("div.pile", {}, cards.length ? cards : card("toilet-orange", { is: { wanted: true } }));
}

function cushion() {
  const ticksLeft = state.table.fields.window;
  const action = actionNamed("press");
  return moveButton(
    ".cushion",
    action,
    { is: { pressed: ticksLeft > 0 || state.pending === action } },
    art("cushion"),
    ticksLeft > 0 && h("b.countdown", { key: ticksLeft }, ticksLeft),
    h("span.title", {}, say("caller")),
    keycap("␣"),
  );
}

/** The order of the symbols, with the one that comes next lit. */
function order() {
  const top = state.table.fields.top.findIndex((colours) => colours.includes(1));
  const step = (symbol, place) =>
    h("li", { is: { next: place === (top + 1) % SYMBOLS.length }, title: say(symbol) }, art(symbol));
  return h("ol.order", { "aria-hidden": true }, SYMBOLS.map(step));
}

function middle() {
  const { fields, status, legal, step, seconds } = state.table;
  const { rounds } = state.room.options;
  const starting = state.events.at(-1)?.kind === "round";
  const forced = !legal.some((move) => move.action === actionNamed("wait"));
  const lastPile = starting && state.events.findLast((event) => event.kind === "pile");
  const count = (number, place) => h("b", { vars: { place } }, number);
  return h(
    "div.middle",
    { vars: { seconds: `${seconds}s` } },
    h("p.progress", {}, say("round of", { number: rounds - fields.rounds_left + 1, rounds })),
    h("div.centre", {}, order(), pile(), cushion()),
    starting && h("div.get-ready", { key: step, "aria-hidden": true }, [3, 2, 1].map(count)),
    h("div.tick", {}, state.connection === "open" && h("span", { key: step })),
    h("p.status", { is: { urgent: forced } }, forced ? label("must move") : lastPile?.text || status),
  );
}

function hand() {
  const slot = (symbol, row) => (colour, column) => {
    const name = `${symbol}-${colour}`;
    const action = actionNamed(`play ${name}`);
    const copies = state.table.fields.hand[row][column];
    const text = say("copies", { card: about(GAME).cards[name], count: copies });
    return moveButton(
      ".slot",
      action,
      { is: { spent: !copies, chosen: state.pending === action }, "aria-label": text },
      card(name),
      copies > 1 && h("b.copies", {}, `×${copies}`),
      offered(action) && keycap(column + 1),
    );
  };
  const suit = (symbol, row) => h("div.suit", {}, COLOURS.map(slot(symbol, row)));
  return h("div.hand", { role: "group", "aria-label": say("your hand") }, SYMBOLS.map(suit));
}

export function board(scores) {
  const [own, ...rivals] = seatsFromHere().map(player);
  return [
    h("div.far-side", {}, h("div.rivals", {}, rivals), !scores && middle()),
    scores,
    h("div.near-side", {}, own, !scores && hand()),
  ];
}

export function keys() {
  const playColour = (colour) => () =>
    play(SYMBOLS.map((symbol) => actionNamed(`play ${symbol}-${colour}`)).find(offered));
  return {
    ...Object.fromEntries(COLOURS.map((colour, index) => [index + 1, playColour(colour)])),
    " ": () => play(actionNamed("press")),
  };
}
