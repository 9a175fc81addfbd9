// Go Poo!'s table.

import { art, h } from "../dom.js";
import { bubble, eventText, keycap, legendButton, moveButton, nameAtTable, portrait, seatsFromHere } from "../parts.js";
import { play } from "../session.js";
import { change, showDialog, state, watch } from "../state.js";
import { about, cardCount, label, phrase } from "../words.js";

const GAME = "gopoo";
const CATEGORIES = ["person", "size", "color", "consistency", "smell"];
const BAD = "diarrhea";
const STORY_TIME = 5000;
const RECENT_EVENTS = 6; // as many of these as fit

export const higherIsBetter = true;

let target = 1; // whom the buttons ask, in seats clockwise
let story = null; // the event being announced
let storyTimer, seenNews;

const say = (key, values) => phrase(GAME, key, values);
const actionNamed = (name) => about(GAME).actions.indexOf(name);
const askAction = (category) => actionNamed(`ask +${target} for ${category}`);
const categoryOf = (card) => card.split("-")[0];
const pointsOf = (card) => Number(card.split("-")[1]) * (categoryOf(card) === BAD ? -1 : 1);
const total = (cards) => cards.reduce((sum, card) => sum + pointsOf(card), 0);
const signed = (points) => String(points).replace("-", "−");
const eventsOf = (kind) => state.events.filter((event) => event.kind === kind);
const askedCategory = () => CATEGORIES[state.table.fields.asked_category.indexOf(1)];
const mustAnswer = () => state.table.legal.length > 0 && Boolean(askedCategory());

function announce(event) {
  story = event;
  clearTimeout(storyTimer);
  if (event) storyTimer = setTimeout(dismissStory, STORY_TIME);
}

function dismissStory() {
  announce(null);
  change();
}

watch(() => {
  if (state.news === seenNews) return;
  seenNews = state.news;
  const told = state.news.findLast((event) => event.kind === "story");
  if (told || state.table?.fresh) announce(told);
  if (target >= state.room?.seats.length) target = 1;
});

function card(name, attributes, copies = 1) {
  const category = categoryOf(name);
  return h(
    `span.card.${category}`,
    { title: about(GAME).cards[name], ...attributes },
    h("span.corner", {}, h("b", {}, signed(pointsOf(name))), copies > 1 ? h("small", {}, `×${copies}`) : art(category)),
    art(category === BAD ? BAD : name, "picture"),
    h("span.title", {}, about(GAME).cards[name]),
  );
}

export const showcase = () => ["person-4", "color-5", "smell-3"].map((name) => card(name));

/** What a seat said in the last exchange. An ask stays up beside its answer. */
function speech(seat) {
  const { events } = state;
  const last = events.findLastIndex(({ kind }) => !["story", "skip"].includes(kind));
  const answered = ["refuse", "give", "attack"].includes(events[last]?.kind);
  const place = [last, answered && last - 1].find((at) => at && events[at]?.seat === seat);
  if (!place || events[place].kind === "deal") return null;
  const { kind, topic } = events[place];
  const text = label(`bubble ${kind}`, { category: topic && say(topic) });
  return bubble(place, text, { attack: "loud", refuse: "cross" }[kind]);
}

function standing(seat, steps) {
  const { fields } = state.table;
  const [told, received] = [fields.story_points[steps], fields.diarrhea_points[steps]];
  const count = fields.hand_sizes[steps];
  const reread = { type: "button", title: say("stories"), onclick: () => showDialog("stories") };
  return [
    portrait(state.room.seats[seat]),
    nameAtTable(seat),
    h(
      "span.figures",
      {},
      h("span.figure", { title: cardCount(GAME, count) }, art("cards"), count),
      h("span.figure", { title: say("points") }, art("star"), signed(told - received)),
    ),
    h(
      "span.tokens",
      {},
      told > 0 && h("button.token.told", reread, art("book"), told),
      received > 0 && h("span.token.splat", { key: received, title: say("received") }, art(BAD), signed(-received)),
      fields.skipping[steps] > 0 && h("small.tag.warning", {}, say("skipping")),
    ),
    steps > 0 ? speech(seat) : legendButton(),
  ];
}

function player(seat, steps) {
  const { fields } = state.table;
  const is = { mine: steps === 0, active: fields.on_turn[steps], asked: fields.asked_seat[steps] };
  const onclick = steps > 0 ? () => aimAt(steps) : null;
  return h("div.player", { key: seat, is, onclick }, standing(seat, steps));
}

const storyCards = ({ cards }) =>
  h("div.story-cards", {}, cards.map((name, place) => card(name, { vars: { place } })));

export const stories = () =>
  eventsOf("story").map((event) => h("div.story", {}, storyCards(event), h("p", {}, event.text)));

/** The latest events, the newest last. A story is announced in its place, so it covers nothing. */
function feed() {
  const line = (event, key) => {
    if (event === story)
      return h("li.story.announcement", { key, onclick: dismissStory }, storyCards(event), h("p", {}, event.text));
    const is = { fresh: state.news.includes(event) };
    return !["deal", "end"].includes(event.kind) && h(`li.happened.is-${event.kind}`, { key, is }, eventText(event));
  };
  return h("ol.feed", {}, state.events.map(line).slice(-RECENT_EVENTS));
}

function middle() {
  const { fields, status, legal } = state.table;
  const hit = state.news.find((event) => event.kind === "attack");
  const held = state.phase.name === "paused" && legal.length === 0;
  return h(
    "div.middle",
    {},
    moveButton(
      ".draw-pile",
      actionNamed("draw"),
      { tabindex: -1 },
      art("toilet"),
      h("span.count", {}, cardCount(GAME, fields.toilet)),
    ),
    feed(),
    hit && card(hit.cards[0], { key: state.table.step, is: { thrown: true } }),
    h("p.status", { is: { urgent: legal.length > 0 } }, held ? label("paused") : status),
  );
}

function aimAt(steps) {
  const rivals = state.room.seats.length - 1;
  target = ((steps - 1 + rivals) % rivals) + 1;
  change();
}

function asking() {
  const [, ...rivals] = seatsFromHere();
  const pick = (seat, index) =>
    h(
      "button.button.chip.target",
      { type: "button", "aria-pressed": index + 1 === target, onclick: () => aimAt(index + 1) },
      portrait(state.room.seats[seat]),
      h("bdi.name", {}, state.room.seats[seat].name),
    );
  const tile = (kind, action, picture, text, key) =>
    moveButton(`.move.${kind}`, action, {}, art(picture), h("span", {}, text), keycap(key));
  return h(
    "div.controls",
    {},
    rivals.length > 1 && h("div.targets", {}, h("span.caption", {}, label("ask whom")), rivals.map(pick)),
    h(
      "div.moves",
      {},
      CATEGORIES.map((name, index) => tile(name, askAction(name), name, say(name), index + 1)),
      tile("draw", actionNamed("draw"), "toilet", label("draw"), "D"),
    ),
  );
}

function answering() {
  const options = state.table.legal.map(({ action }, index) => {
    const [verb, points] = about(GAME).actions[action].split(" ");
    const name = `${verb === "give" ? askedCategory() : BAD}-${points}`;
    return { verb, element: moveButton(".answer", action, {}, card(name), keycap(index + 1)) };
  });
  const group = (verb) => {
    const elements = options.filter((option) => option.verb === verb).map(({ element }) => element);
    return (
      elements.length > 0 &&
      h(`div.answers.${verb}`, {}, h("strong", {}, label(verb)), h("div", {}, elements))
    );
  };
  return h("div.answering", { key: state.table.step }, group("give"), group("attack"));
}

function hand() {
  const column = (category) => {
    const cards = state.table.hand.filter((name) => categoryOf(name) === category);
    const copies = (name) => cards.filter((other) => other === name).length;
    const kind = (name) => card(name, { key: `${name} ${copies(name)}` }, copies(name));
    const gap = h(`span.gap.${category}`, { title: say(category) }, art(category));
    return h("div.stack", { key: category }, cards.length ? [...new Set(cards)].map(kind) : gap);
  };
  const group = { role: "group", "aria-label": say("your hand") };
  return h("div.hand", group, [...CATEGORIES, BAD].map(column));
}

export function board(scores) {
  if (scores) return [scores, h("div.near-side", {}, hand())];
  const [own, ...rivals] = seatsFromHere().map(player);
  return [
    h("div.far-side", {}, h("div.rivals", {}, rivals), middle()),
    h("div.near-side", {}, mustAnswer() ? answering() : asking(), own, hand()),
  ];
}

export const legend = () => ({
  entries: [
    [art("star"), label("symbol points")],
    [h("span.token.told", {}, art("book"), 12), label("symbol stories")],
    [h("span.token.splat", {}, art(BAD), signed(-3)), label("symbol received")],
    [art("toilet"), label("symbol toilet")],
    [h("span.corner.size", {}, h("b", {}, 4), h("small", {}, "×2")), label("symbol corner")],
  ],
  groups: [[label("symbol categories"), CATEGORIES]],
});

export function keys() {
  const actions = mustAnswer()
    ? state.table.legal.map((move) => move.action)
    : CATEGORIES.map(askAction);
  return {
    ...Object.fromEntries(actions.map((action, index) => [index + 1, () => play(action)])),
    d: () => play(actionNamed("draw")),
    escape: dismissStory,
    arrowleft: () => aimAt(target - 1),
    arrowright: () => aimAt(target + 1),
  };
}
