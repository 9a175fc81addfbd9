// Go Poo!'s table.

import { art, h } from "../dom.js";
import { bubble, keycap, moveButton, nameTag, portrait, seatsFromHere } from "../parts.js";
import { change, play, state, watch } from "../session.js";
import { about, cardCount, label, phrase } from "../words.js";

const GAME = "gopoo";
const CATEGORIES = ["person", "size", "color", "consistency", "smell"];
const BAD = "diarrhea";
const STORY_TIME = 5000;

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
  if (event) storyTimer = setTimeout(() => (announce(null), change()), STORY_TIME);
}

watch(() => {
  if (state.news === seenNews) return;
  seenNews = state.news;
  const told = state.news.findLast((event) => event.kind === "story");
  if (told || state.table?.fresh) announce(told);
  if (target >= state.room?.seats.length) target = 1;
});

function card(name, attributes) {
  const category = categoryOf(name);
  return h(
    `span.card.${category}`,
    attributes,
    h("span.corner", {}, h("b", {}, signed(pointsOf(name))), art(category)),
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
  if (!place || events[place].kind === "deal" || state.table.result) return null;
  const { kind, topic } = events[place];
  const text = label(`bubble ${kind}`, { category: topic && say(topic) });
  return bubble(place, text, { attack: "loud", refuse: "cross" }[kind]);
}

function standing(seat, steps) {
  const { fields, result } = state.table;
  const stories = eventsOf("story").filter((event) => event.seat === seat);
  const received = eventsOf("attack").filter((event) => event.target === seat);
  const points = fields.story_points[steps] - fields.diarrhea_points[steps];
  const token = (kind, picture) => (event, key) =>
    h(`span.token.${kind}`, { key, title: event.text }, art(picture), signed(total(event.cards)));
  const count = fields.hand_sizes[steps];
  return [
    portrait(seat),
    nameTag(seat),
    h(
      "span.figures",
      {},
      h("span.figure", { title: cardCount(GAME, count) }, art("cards"), count),
      !result && h("span.figure", { title: say("points") }, art("star"), signed(points)),
    ),
    h(
      "span.tokens",
      {},
      stories.map(token("told", "book")),
      received.map(token("splat", BAD)),
      !result && fields.skipping[steps] > 0 && h("small.tag.warning", {}, say("skipping")),
    ),
    speech(seat),
  ];
}

function player(seat, steps) {
  const { fields, result } = state.table;
  const is = {
    mine: steps === 0,
    active: !result && fields.on_turn[steps],
    asked: !result && fields.asked_seat[steps],
  };
  const onclick = steps > 0 ? () => aimAt(steps) : null;
  return h("div.player", { key: seat, is, onclick }, standing(seat, steps));
}

function middle() {
  const { fields, status, legal } = state.table;
  const hit = state.news.find((event) => event.kind === "attack");
  const latest = state.events.at(-1);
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
    h(
      "div.commentary",
      {},
      h("p.latest", { key: state.events.length }, latest?.kind !== "deal" && latest?.text),
      h("p.status", { is: { urgent: legal.length > 0 } }, status),
    ),
    hit && card(hit.cards[0], { key: state.table.step, is: { thrown: true } }),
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
      portrait(seat),
      h("bdi.name", {}, state.room.seats[seat].name),
    );
  const tile = (kind, action, picture, text, key) =>
    moveButton(`.move.${kind}`, action, {}, art(picture), h("span", {}, text), keycap(key));
  return h(
    "div.controls",
    {},
    h("div.targets", {}, h("span.caption", {}, label("ask whom")), rivals.map(pick)),
    h(
      "div.columns",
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
    const copy = (name, place) => card(name, { key: `${name} ${place - cards.indexOf(name)}` });
    const gap = h(`span.gap.${category}`, { title: say(category) }, art(category));
    return h("div.stack", { key: category }, cards.length ? cards.map(copy) : gap);
  };
  const group = { role: "group", "aria-label": say("your hand") };
  return h("div.columns.hand", group, [...CATEGORIES, BAD].map(column));
}

function announcement() {
  const dealt = (name, place) => card(name, { vars: { place } });
  return h(
    "div.announcement",
    { key: state.events.indexOf(story), onclick: () => (announce(null), change()) },
    h("div.story-cards", {}, story.cards.map(dealt)),
    h("p", {}, story.text),
  );
}

export function board(scores) {
  const [own, ...rivals] = seatsFromHere().map(player);
  return [
    h("div.far-side", {}, h("div.rivals", {}, rivals), !scores && middle(), story && announcement()),
    scores || (mustAnswer() ? answering() : asking()),
    h("div.near-side", {}, own, hand()),
  ];
}

export function keys() {
  const actions = mustAnswer()
    ? state.table.legal.map((move) => move.action)
    : CATEGORIES.map(askAction);
  return {
    ...Object.fromEntries(actions.map((action, index) => [index + 1, () => play(action)])),
    d: () => play(actionNamed("draw")),
    arrowleft: () => aimAt(target - 1),
    arrowright: () => aimAt(target + 1),
  };
}
