"use strict";
// Everything from the review goes into the page through `h`, as text.

const review = JSON.parse(document.getElementById("review").textContent);
const page = document.getElementById("page");
const SVG = new Set(["svg", "use", "path", "line", "circle"]);
const SWIPE = 45; // pixels
const WIDE = "(min-width: 820px)"; // as in page.css
const EVENTS_SHOWN = 5;
const state = { game: null, step: 0, spectator: false, worstFirst: true };

function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const percent = (chance, digits = 0) => `${(100 * chance).toFixed(digits).replace(/^-(?=[0.]+$)/, "")}%`;
const margin = (half, digits) => (half == null ? "" : ` ±\u00a0${(100 * half).toFixed(digits)}`);
const art = (name, kind) => h(kind ? `svg.art.${kind}` : "svg.art", { "aria-hidden": true }, h("use", { href: `#${name}` }));
const current = () => review.games[state.game];
const isCostly = (move) => move.loss > 0 && !move.by_bot;
const gameName = (game) => `Game ${game.number}, ${game.outcome}: ${game.names[game.seat]}`;
const button = (id, text, onclick, attributes) =>
  h("button.button", { id, type: "button", onclick, ...attributes }, text);
const worstFirst = (game) => game.decisions.filter(isCostly).sort((a, b) => b.loss - a.loss);
const lossFigure = ({ loss, margin: half }, digits) =>
  h("b", {}, percent(loss, digits), h("small", {}, margin(half, digits)));

// The URL's fragment holds the game and the step, so Back and a reload both work.

/** Without a step, a game opens at its worst move. */
function open(game, step) {
  location.hash = game == null ? "summary" : [game + 1, step].filter((part) => part != null).join("/");
}

function followAddress() {
  const [game, step] = location.hash.slice(1).split("/").map(Number);
  const alone = !location.hash && review.games.length === 1;
  state.game = alone ? 0 : review.games[game - 1] ? game - 1 : null;
  state.step = state.game == null ? 0 : within(Math.round(step ?? worstFirst(current())[0]?.step) || 0);
  page.replaceChildren(header(), state.game == null ? summary() : gameScreen());
  if (state.game != null) drawStep();
  scrollTo(0, 0);
}

const within = (step) => Math.max(0, Math.min(current().steps, step));

let addressTimer;
function go(step) {
  state.step = within(step);
  drawStep();
  // Browsers limit how often the URL may change, and a held key repeats faster.
  clearTimeout(addressTimer);
  const [from, to] = [location.hash, `#${state.game + 1}/${state.step}`];
  addressTimer = setTimeout(() => location.hash === from && history.replaceState(null, "", to), 200);
}

/** The graded moves; in a game without any, those that lost something. */
function mistakes() {
  const costly = current().decisions.filter(isCostly);
  return costly.some((move) => move.grade) ? costly.filter((move) => move.grade) : costly;
}

function nextMistake(direction) {
  const ahead = mistakes().filter((move) => (move.step - state.step) * direction > 0);
  return ahead.at(direction > 0 ? 0 : -1)?.step ?? state.step;
}

function toggleView() {
  state.spectator = !state.spectator;
  drawStep();
}

function header() {
  const options = review.games.map((game, at) =>
    h("option", { value: at, selected: at === state.game ? "" : null }, gameName(game)),
  );
  const onchange = ({ target }) => open(target.value === "" ? null : Number(target.value));
  return h(
    "header",
    {},
    h("a.brand", { href: "#summary" }, art("poop"), "Review"),
    h("select", { "aria-label": "Game", onchange }, h("option", { value: "" }, "Summary"), options),
  );
}

// The summary.

function summary() {
  const indexOf = ({ number, seat }) =>
    review.games.findIndex((game) => game.number === number && game.seat === seat);
  const worst = review.worst_moves.map((move) => {
    const at = indexOf(move);
    const explained = review.games[at].decisions.find(({ step }) => step === move.step);
    return moveRow(explained, `game ${move.number}, step ${move.step}`, () => open(at, move.step));
  });
  const games = review.games.map((game, at) =>
    h(
      "button.row",
      { type: "button", onclick: () => open(at) },
      h("span.what", {}, h("bdi", {}, gameName(game)), h("small", {}, game.names.join(" · ")), h("small", {}, game.verdict)),
      h("span.spark", {}, curve(game)),
      lossFigure(game, 0),
    ),
  );
  const list = (heading, hint, rows) => h("section.panel", {}, h("h2", {}, heading), h("p.hint", {}, hint), rows);
  return h(
    "main.summary",
    {},
    review.notes.map((note) => h("p.panel.note", {}, note)),
    review.summaries.map(lossBreakdown),
    worst.length > 0 && list(review.worst_heading, "Each figure is the chance of winning that the move gave away.", worst),
    list("The most telling games", "Each figure adds up what a game's moves gave away, so it can pass 100%.", games),
  );
}

function lossBreakdown(summary) {
  const [heading, ...findings] = summary.sentences;
  const share = ({ share }) =>
    h("td", { style: `background: rgb(240 110 70 / ${0.85 * share})` }, percent(share));
  const row = (name, part) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name, h("small", {}, `×${part.decisions.toLocaleString("en")}`)),
      h("td", {}, percent(part.loss_per_decision, 2), h("small", {}, margin(part.loss_per_decision_margin, 2))),
      part.by_stage.map(share),
      h("td", {}, h("b", {}, percent(part.by_stage.reduce((sum, { share }) => sum + share, 0)))),
    );
  const headings = ["Move", "Mean loss", "Early", "Middle", "Late", "All"];
  return h(
    "section.panel.wide",
    {},
    h("div", {}, h("h1", {}, heading), findings.map((sentence) => h("p", {}, sentence))),
    h(
      "details",
      // On a phone it starts closed, so that the worst moves are near the top.
      { open: matchMedia(WIDE).matches ? "" : null },
      h("summary", {}, `Shares of the ${summary.samples ? "graded moves' " : ""}loss, by kind of move and stage`),
      h(
        "table",
        {},
        h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text))),
        summary.by_kind.map((part) => row(part.kind, part)),
        row("all", summary),
      ),
    ),
  );
}

function moveRow(move, place, onclick) {
  return h(
    `button.row.${move.tone}`,
    { type: "button", "data-step": move.step, onclick },
    h(
      "span.what",
      {},
      h("small", {}, h("b.grade", {}, move.heading), `, ${place}`),
      move.move,
      move.alternative && h("small", {}, `${move.alternative}: ${move.best_move}`),
    ),
    move.alternative && lossFigure(move, 1),
  );
}

// One game.

/** The win probability before and after each decision, and the result if there is one. */
function curve(game) {
  const x = (step) => (100 * step) / Math.max(game.steps, 1);
  const corners = game.decisions.flatMap((move) => [
    [move.step, move.chance],
    [move.step, move.chance - move.loss],
  ]);
  const result = { won: 1, lost: 0 }[game.outcome];
  if (result != null) corners.push([game.steps, result]);
  const line = corners.map(([step, chance]) => `${x(step)},${100 - 100 * chance}`).join(" ");
  const ends = line && `${x(corners.at(-1)[0])},100 ${x(corners[0][0])},100`;
  return h(
    "svg.curve",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    line && h("path.area", { d: `M${line} ${ends}z` }),
    h("line.even", { x1: 0, x2: 100, y1: 50, y2: 50 }),
    line && h("path.line", { d: `M${line}` }),
  );
}

function graph(game) {
  const left = (step) => `left: ${(100 * step) / Math.max(game.steps, 1)}%`;
  const graded = game.decisions.filter((move) => move.grade && !move.by_bot);
  const follow = (event) => {
    if (!event.buttons) return;
    const box = event.currentTarget.getBoundingClientRect();
    const step = (game.steps * (event.clientX - box.left)) / box.width;
    // A finger covers many steps, so a tap goes to the graded move that it touches.
    const away = (move) => (Math.abs(move.step - step) * box.width) / game.steps;
    const [nearest] = graded.filter((move) => away(move) < 10).sort((a, b) => away(a) - away(b));
    go(event.type === "pointerdown" && nearest ? nearest.step : Math.round(step));
  };
  return h(
    "div.graph",
    { role: "img", "aria-label": "The chance of winning", onpointerdown: follow, onpointermove: follow },
    curve(game),
    ["100%", "50%", "0%"].map((text, at) => h("small.axis", { style: `top: ${42 * at}%` }, text)),
    h("span.cursor", {}),
    graded.map((move) =>
      h(`span.dot.${move.grade}`, { style: `${left(move.step)}; bottom: ${100 * (move.chance - move.loss)}%` }),
    ),
  );
}

function gameScreen() {
  const game = current();
  let touched;
  const ontouchstart = ({ touches }) => (touched = touches.length === 1 && touches[0]);
  const ontouchend = ({ changedTouches: [end] }) => {
    const [across, down] = [end.clientX - touched.clientX, end.clientY - touched.clientY];
    if (Math.abs(across) > Math.max(SWIPE, Math.abs(down))) go(state.step - Math.sign(across));
  };
  const control = (id, text, label, key, onclick) =>
    button(id, text, onclick, { "aria-label": label, title: `${label} (${key})` });
  const noun = mistakes().some((move) => !move.grade) ? "loss" : "mistake";
  const jump = (id, label, key, direction) => control(id, label, label, key, () => go(nextMistake(direction)));
  const title = `${game.exact ? "Exact" : "Estimated"} chance of winning (${game.judge})`;
  const list = h("section.panel.decisions", {});
  drawMoves(list);
  return h(
    "main.game",
    {},
    // The graph is above all that changes in height, so that it stays under a finger.
    h("section.panel.chances", {}, h("p.hint", {}, title), graph(game)),
    h("section.panel.verdict", { "aria-live": "polite", ontouchstart, ontouchend }),
    h("section.board.position", { ontouchstart, ontouchend }),
    list,
    h(
      "nav",
      {},
      jump("earlier", `Previous ${noun}`, "↑", -1),
      control("back", "‹", "Previous step", "←", () => go(state.step - 1)),
      h("output", { id: "step" }),
      control("forward", "›", "Next step", "→", () => go(state.step + 1)),
      jump("later", `Next ${noun}`, "↓", 1),
    ),
  );
}

function drawMoves(list) {
  const { decisions, verdict } = current();
  const worst = worstFirst(current());
  const shown = state.worstFirst ? worst : decisions;
  const unsure = worst.some((move) => move.tone === "unclear");
  const tab = (id, text, byLoss) => {
    const choose = () => {
      state.worstFirst = byLoss;
      drawMoves(list);
      drawStep();
      document.getElementById(id).focus();
    };
    return button(id, text, choose, { "aria-pressed": state.worstFirst === byLoss });
  };
  const visit = (move) => () => {
    go(move.step);
    scrollTo(0, 0);
  };
  list.replaceChildren(
    h("div.tabs", {}, tab("worst", "Worst first", true), tab("every", "Every decision", false)),
    h("p.overall", {}, verdict, unsure && " A loss without a grade may be noise."),
    h(
      "div.list",
      {},
      shown.map((move) => moveRow(move, `step ${move.step}`, visit(move))),
      !shown.length && decisions.length > 0 && h("p", {}, "No move lost anything."),
    ),
  );
}

function drawStep() {
  const game = current();
  const part = (selector) => page.querySelector(selector);
  const focused = document.activeElement.id;
  part("#step").replaceChildren(h("b", {}, `Step ${state.step}`), ` of ${game.steps}`);
  const targets = {
    earlier: nextMistake(-1),
    back: within(state.step - 1),
    forward: within(state.step + 1),
    later: nextMistake(1),
  };
  for (const [id, step] of Object.entries(targets)) part(`#${id}`).setAttribute("aria-disabled", step === state.step);
  part(".cursor").style.left = `${(100 * state.step) / Math.max(game.steps, 1)}%`;
  part(".verdict").replaceChildren(stepVerdict(game));
  part(".position").replaceChildren(...position(game));
  for (const row of page.querySelectorAll("[data-step]"))
    row.setAttribute("aria-current", Number(row.dataset.step) === state.step);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

function stepVerdict(game) {
  const move = game.decisions.find(({ step }) => step === state.step);
  if (!move) return withoutDecision(game);
  const line = (label, text, chance) =>
    h("p.choice", {}, h("small", {}, label), h("span.what", {}, text), h("b", {}, percent(chance, 1)));
  return h(
    `div.${move.tone}`,
    {},
    h("div.heading", {}, h("h2.grade", {}, move.heading), h("small", {}, "Chance of winning")),
    line("Played", move.move, move.chance - move.loss),
    move.alternative && line(move.alternative, move.best_move, move.chance),
    h("p.cost", {}, move.cost),
    h("p.hint.certainty", {}, h("b", {}, "How sure? "), move.certainty),
  );
}

function withoutDecision(game) {
  if (state.step === game.steps)
    return h("h2", {}, game.outcome === "unfinished" ? "The recording stops here." : gameName(game));
  const next = game.scenes?.[Number(state.spectator)][state.step + 1].events ?? [];
  return h(
    "div",
    {},
    h("h2", {}, "Nothing to decide"),
    next.length > 0 && h("p.hint", {}, "What happened next:"),
    next.map((text) => h("p", {}, text)),
  );
}

/** The markup is that of the rooms, whose style sheets draw it. */
function card({ label, classes, points, symbol, picture, title }) {
  return h(
    `span.${classes}`,
    { role: "img", "aria-label": label, title: label },
    points ? h("span.corner", {}, h("b", {}, points), art(symbol)) : art(symbol, "shape"),
    art(picture, "picture"),
    h("span.title", {}, title),
  );
}

function cardsByGroup(faces) {
  const groups = [...new Set(faces.map((face) => face.group))];
  const cardsOf = (group) => faces.filter((face) => face.group === group).map(card);
  return groups.map((group) => h("div.group", {}, h("div", {}, cardsOf(group)), group && h("small", {}, group)));
}

function position(game) {
  if (!game.scenes) return [h("p", {}, "This game is too long to show: see gopoo replay.")];
  const scenes = game.scenes[Number(state.spectator)];
  const scene = scenes[state.step];
  const faceOf = (name) => review.cards[game.game][name];
  const seat = (number) => {
    const { hand, size, score, notes } = scene.seats[number];
    const backs = Array.from({ length: size }, () => h("span.back", {}));
    return h(
      "div.seat",
      {},
      h(
        `div.nameplate${number === game.seat ? ".own" : ""}`,
        {},
        h("p", {}, art(`face-${number}`), h("bdi.name", { title: game.names[number] }, game.names[number]), h("b", {}, score)),
        notes.length > 0 && h("small", {}, notes.join(" · ")),
      ),
      hand ? h("div.cards", {}, cardsByGroup(hand.map(faceOf))) : h("div.backs", {}, backs, h("small", {}, `${size} hidden`)),
    );
  };
  const others = scene.seats.map((_, at, all) => (game.seat + at) % all.length).slice(1);
  const events = scenes
    .slice(Math.max(0, state.step - EVENTS_SHOWN), state.step + 1)
    .flatMap(({ events }) => events.map((text) => h(events === scene.events ? "li.new" : "li", {}, text)));
  const { label, drawing, top } = scene.middle;
  const view = state.spectator ? "Hide other hands" : "Show all hands";
  return [
    h(
      "div.situation",
      {},
      top ? card(faceOf(top)) : art(drawing),
      h("p.what", {}, h("b", {}, label), h("small", {}, scene.status)),
      button("view", view, toggleView, { title: "As the seat saw it, or as a spectator (S)" }),
    ),
    ...[game.seat, ...others].map(seat),
    h("ol.events", {}, events.reverse().slice(0, Math.max(EVENTS_SHOWN, scene.events.length))),
    h("small.shortcuts", {}, "← → step · ↑ ↓ mistakes · Home, End · S spectator · Esc summary"),
  ];
}

const KEYS = {
  arrowleft: () => go(state.step - 1),
  arrowright: () => go(state.step + 1),
  arrowup: () => go(nextMistake(-1)),
  arrowdown: () => go(nextMistake(1)),
  home: () => go(0),
  end: () => go(Infinity),
  s: toggleView,
  escape: () => open(null),
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  const elsewhere = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select");
  if (!action || elsewhere || state.game == null) return;
  event.preventDefault();
  action();
});
addEventListener("hashchange", followAddress);
followAddress();
