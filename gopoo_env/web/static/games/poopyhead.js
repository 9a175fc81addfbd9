// Poopyhead's table.

import { art, h } from "../dom.js";
import { bubble, keycap, legendButton, moveButton, nameAtTable, portrait, seatsFromHere } from "../parts.js";
import { offered, play } from "../session.js";
import { state } from "../state.js";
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

const lastOf = (...kinds) => state.events.findLast((event) => kinds.includes(event.kind));
const isRecap = () => state.phase.name === "recap";

const playedSince = (start, end) =>
  state.events
    .slice(state.events.indexOf(start), end && state.events.indexOf(end))
    .filter((event) => event.kind === "play");

/** Why the move that we chose in the last tick was not the one that happened. */
function setback() {
  const { news, tried, table } = state;
  const outcalled = tried?.action === actionNamed("press") && news.some((event) => event.kind === "call");
  if (tried?.late) return bubble(`late ${table.step}`, label("bubble late"), "cross");
  const lostLot = outcalled || news.some((event) => event.kind === "slow");
  return lostLot && !news.some((event) => event.kind === "round") && bubble(table.step, label("bubble lot"), "cross");
}

function speech(seat, steps) {
  const { fields, step } = state.table;
  const said = state.news.findLast((event) => event.seat === seat);
  if (steps === 0 && state.news.some((event) => event.kind === "forced"))
    return bubble(step, label("bubble forced"), "cross");
  if (fields.caller[steps]) return bubble("call", say("caller"), "loud");
  if (said?.kind === "play") return bubble(step, `${say(said.cards[0].split("-")[0])}!`);
  return steps === 0 && setback();
}

function player(seat, steps) {
  const { hand_sizes, piles } = state.table.fields;
  const count = isRecap() ? lastOf("pile").numbers[seat] : hand_sizes[steps];
  const pile = (_, level) => h("span.worn", { key: level, vars: { level } }, art("poop"));
  return h(
    "div.player",
    { key: seat, is: { mine: steps === 0 } },
    portrait(state.room.seats[seat], Array.from({ length: piles[steps] }, pile)),
    nameAtTable(seat),
    h(
      "span.figures",
      {},
      h("span.figure", { title: cardCount(GAME, count) }, art("cards"), count),
      h("span.figure", { title: say("piles") }, art("poop"), piles[steps]),
    ),
    !isRecap() && speech(seat, steps),
    steps === 0 && legendButton(),
  );
}

function pile() {
  const lying = (event, place) =>
    card(event.cards[0], {
      key: place,
      is: { "from-me": event.seat === state.table.seat },
      vars: { tilt: `${((place * 7) % 5) * 6 - 12}deg` },
    });
  const cards = playedSince(lastOf("round")).map(lying).slice(-CARDS_SHOWN);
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

function statusLine() {
  const { status, legal } = state.table;
  const { name } = state.phase;
  const forced = name === "beat" && !legal.some((move) => move.action === actionNamed("wait"));
  const starting = name === "countdown" && lastOf("round", "play", "quiet", "call").kind === "round";
  const instead = name === "paused" ? label("paused") : starting ? label("get ready") : forced && label("must move");
  return h("p.status", { is: { urgent: forced } }, instead || status);
}

function middle() {
  const { name, key, seconds, elapsed } = state.phase;
  const { rounds } = state.room.options;
  const running = state.connection === "open" && { key, vars: { seconds: `${seconds}s`, elapsed: `${elapsed}s` } };
  const count = (number, place) => h("b", { vars: { place } }, number);
  const countdown = running && name === "countdown" && h("div.get-ready", running, [3, 2, 1].map(count));
  return h(
    "div.middle",
    {},
    h("div.centre", {}, order(), pile(), cushion(), countdown),
    h(
      "div.timing",
      {},
      h("p.progress", {}, say("round of", { number: lastOf("round").numbers[0], rounds })),
      h("div.tick", {}, running && name === "beat" && h("span", running)),
    ),
    statusLine(),
  );
}

/** How the round that has just ended came out. */
function recap() {
  const { seats } = state.room;
  const [taken, ender] = [lastOf("pile"), lastOf("done", "stuck")];
  const start = state.events.slice(0, state.events.indexOf(taken)).findLast((event) => event.kind === "round");
  const last = playedSince(start, taken).at(-1);
  const most = taken.numbers[taken.seat];
  const tied = taken.numbers.filter((count, seat) => count === most && seat !== ender.seat).length > 1;
  const row = (seat) =>
    h(
      "li",
      {},
      h("bdi.name", {}, seat === state.table.seat ? say("you") : seats[seat].name),
      seat === ender.seat && h("small.tag.safe", {}, label("safe")),
      seat === taken.seat && h("small.tag.warning", {}, label("takes pile")),
      h("span.figure", { title: cardCount(GAME, taken.numbers[seat]) }, art("cards"), taken.numbers[seat]),
    );
  return h(
    "section.panel.recap",
    {},
    h("h2", {}, label("round over", { number: start.numbers[0] })),
    last && h("figure", {}, card(last.cards[0]), h("figcaption", {}, label("last card"))),
    h("ol", {}, seatsFromHere().map(row)),
    h("p.hint", {}, ender.text, tied && ` ${label("pile tie", seats[ender.seat])}`),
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
  const group = { role: "group", "aria-label": say("your hand") };
  return h("div.hand", { ...group, is: { resting: isRecap() } }, SYMBOLS.map(suit));
}

export function board(scores) {
  if (scores) return scores;
  const [own, ...rivals] = seatsFromHere().map(player);
  return [
    h("div.far-side", {}, h("div.rivals", {}, rivals), isRecap() ? recap() : middle()),
    h("div.near-side", {}, own, hand()),
  ];
}

export const legend = () => ({
  entries: [
    [art("poop"), label("symbol piles")],
    [art("cushion"), label("symbol cushion")],
  ],
  groups: [
    [label("symbol order"), SYMBOLS],
    [label("symbol colours"), COLOURS],
  ],
});

export function keys() {
  const playColour = (colour) => () =>
    play(SYMBOLS.map((symbol) => actionNamed(`play ${symbol}-${colour}`)).find(offered));
  return {
    ...Object.fromEntries(COLOURS.map((colour, index) => [index + 1, playColour(colour)])),
    " ": () => play(actionNamed("press")),
  };
}
