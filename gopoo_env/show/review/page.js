"use strict";
// Everything from the review goes into the page through `h`, as text.

const review = JSON.parse(document.getElementById("review").textContent);
const page = document.getElementById("page");
const SVG = new Set(["svg", "use", "path", "line", "circle"]);
const SWIPE = 45; // pixels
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
const art = (name) => h("svg.art", { "aria-hidden": true }, h("use", { href: `#${name}` }));
const current = () => review.games[state.game];
const gradeOf = (move) => (move.by_bot ? "bot" : (move.grade ?? (move.loss > 0 && move.margin ? "unclear" : "fine")));
const isCostly = (move) => move.loss > 0 && !move.by_bot;
const gameName = (game) => `Game ${game.number}, ${game.outcome}: ${game.names[game.seat]}`;
const button = (id, text, onclick, attributes) =>
  h("button", { id, type: "button", onclick, ...attributes }, text);

// The URL's fragment holds the game and the step, so Back and a reload both work.

function open(game, step = 0) {
  location.hash = game == null ? "summary" : `${game + 1}/${step}`;
}

function followAddress() {
  const [game, step] = location.hash.slice(1).split("/").map(Number);
  const alone = !location.hash && review.games.length === 1;
  state.game = alone ? 0 : review.games[game - 1] ? game - 1 : null;
  state.step = state.game == null ? 0 : within(Math.round(step) || 0);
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

/** The next graded move in a direction; in a game without any, the next that lost something. */
function nextMistake(direction) {
  const costly = current().decisions.filter(isCostly);
  const graded = costly.some((move) => move.grade) ? costly.filter((move) => move.grade) : costly;
  const ahead = graded.filter((move) => (move.step - state.step) * direction > 0);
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
  const worst = review.worst_moves.map((move) =>
    moveRow(move, `Game ${move.number}`, () => open(indexOf(move), move.step)),
  );
  const games = review.games.map((game, at) =>
    h(
      "button.row",
      { type: "button", onclick: () => open(at) },
      h("span.what", {}, h("bdi", {}, gameName(game)), h("small", {}, game.names.join(" · ")), h("small", {}, game.verdict)),
      h("span.spark", {}, curve(game)),
      h("b", {}, percent(game.loss), h("small", {}, margin(game.margin, 0))),
    ),
  );
  return h(
    "main.summary",
    {},
    review.notes.map((note) => h("p.panel.note", {}, note)),
    review.summaries.map(lossBreakdown),
    worst.length > 0 && h("section.panel", {}, h("h2", {}, review.worst_heading), worst),
    h("section.panel", {}, h("h2", {}, "The most telling games, and the chance given away"), games),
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
      h("th", { scope: "row" }, name),
      h("td", {}, part.decisions.toLocaleString("en")),
      h("td", {}, percent(part.loss_per_decision, 2), h("small", {}, margin(part.loss_per_decision_margin, 2))),
      part.by_stage.map(share),
      h("td", {}, h("b", {}, percent(part.by_stage.reduce((sum, { share }) => sum + share, 0)))),
    );
  const headings = ["Move", "Count", "Mean loss", "Early", "Middle", "Late", "All"];
  return h(
    "section.panel.wide",
    {},
    h("div", {}, h("h1", {}, heading), findings.map((sentence) => h("p", {}, sentence))),
    h(
      "table",
      {},
      h("caption", {}, `Shares of the ${summary.samples ? "graded moves' " : ""}loss, by kind of move and stage`),
      h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text))),
      summary.by_kind.map((part) => row(part.kind, part)),
      row("all", summary),
    ),
  );
}

function moveRow(move, place, onclick) {
  const differs = move.best !== move.action;
  const choice = differs && h("small", {}, `Judge's choice: ${move.best_move}`);
  const note = move.by_bot ? "by a bot" : move.grade;
  return h(
    `button.row.${gradeOf(move)}`,
    { type: "button", "data-step": move.step, onclick },
    h("small.place", {}, place),
    h("span.what", {}, move.move, note && ` (${note})`, choice),
    h("b", {}, differs && [percent(move.loss, 1), h("small", {}, margin(move.margin, 1))]),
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
  const control = (id, text, label, onclick) =>
    button(id, text, onclick, { "aria-label": label, title: label });
  const caveat = !game.exact && game.margin == null ? ", which gives no margins" : "";
  const title = `${game.exact ? "Exact" : "Estimated"} chance of winning, by ${game.judge}${caveat}`;
  const list = h("section.panel.moves", {});
  drawMoves(list);
  return h(
    "main.game",
    {},
    h("section.panel.chances", {}, h("small", {}, title), graph(game)),
    h("section.panel.verdict", { "aria-live": "polite", ontouchstart, ontouchend }),
    h("section.panel.table", { ontouchstart, ontouchend }),
    list,
    h(
      "nav",
      {},
      control("earlier", "◀ !", "Previous mistake (↑)", () => go(nextMistake(-1))),
      control("back", "◀", "Previous step (←)", () => go(state.step - 1)),
      h("output", { id: "step" }),
      control("forward", "▶", "Next step (→)", () => go(state.step + 1)),
      control("later", "! ▶", "Next mistake (↓)", () => go(nextMistake(1))),
    ),
  );
}

function drawMoves(list) {
  const { decisions, verdict } = current();
  const worst = decisions.filter(isCostly).sort((a, b) => b.loss - a.loss);
  const shown = state.worstFirst ? worst : decisions;
  const unsure = worst.some((move) => gradeOf(move) === "unclear");
  const tab = (id, text, worstFirst) => {
    const choose = () => {
      state.worstFirst = worstFirst;
      drawMoves(list);
      drawStep();
      document.getElementById(id).focus();
    };
    return button(id, text, choose, { "aria-pressed": state.worstFirst === worstFirst });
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
      shown.map((move) => moveRow(move, `Step ${move.step}`, visit(move))),
      !shown.length && decisions.length > 0 && h("p", {}, "No move lost anything."),
    ),
  );
}

function drawStep() {
  const game = current();
  const part = (selector) => page.querySelector(selector);
  const focused = document.activeElement.id;
  part("#step").textContent = `Step ${state.step} of ${game.steps}`;
  part(".cursor").style.left = `${(100 * state.step) / Math.max(game.steps, 1)}%`;
  part(".verdict").replaceChildren(stepVerdict(game));
  part(".table").replaceChildren(table(game));
  for (const row of page.querySelectorAll("[data-step]"))
    row.setAttribute("aria-current", Number(row.dataset.step) === state.step);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

function stepVerdict(game) {
  const move = game.decisions.find(({ step }) => step === state.step);
  if (!move) {
    const ending = game.outcome === "unfinished" ? "The recording stops here." : gameName(game);
    const text = state.step === game.steps ? ending : "Nothing to decide in this step.";
    return h("p.quiet", {}, text);
  }
  const line = (label, text, chance) =>
    h("p", {}, h("small", {}, label), h("span.what", {}, text), h("b", {}, percent(chance, 1)));
  const agreed = move.best === move.action;
  return h(
    `div.${gradeOf(move)}`,
    {},
    h("h2", {}, move.by_bot ? "A bot made this move: it does not count" : judgement(game, move)),
    line("Played", move.move, move.chance - move.loss),
    !agreed && line("Judge", move.best_move, move.chance),
  );
}

function judgement(game, move) {
  if (move.best === move.action) return "The judge's choice";
  const about = !game.exact && move.margin == null ? "about " : "";
  const amount = `${about}${percent(Math.abs(move.loss), 1)}${margin(move.margin, 1)}`;
  const cost = `${amount} ${move.loss < 0 ? "gained" : "lost"}`;
  const label = move.grade ?? (move.margin != null && "no clear mistake");
  return label ? `${label}: ${cost}` : cost;
}

function table(game) {
  if (!game.scenes) return h("p.quiet", {}, "This game is too long to show: see gopoo replay.");
  const scenes = game.scenes[Number(state.spectator)];
  const scene = scenes[state.step];
  const card = (name) => {
    const { label, colour, drawing, badge, shape } = review.cards[game.game][name];
    const attributes = { style: `background: ${colour}`, role: "img", "aria-label": label, title: label };
    return h("span.card", attributes, h("b", {}, badge, shape && art(shape)), art(drawing));
  };
  const seat = (number) => {
    const { hand, size, score, notes } = scene.seats[number];
    const backs = Array.from({ length: size }, () => h("span.back", {}));
    return h(
      `div.seat${number === game.seat ? ".own" : ""}`,
      {},
      h("p", {}, art(`face-${number}`), h("bdi", {}, game.names[number]), h("b", {}, score)),
      notes.length > 0 && h("small", {}, notes.join(" · ")),
      h("div.hand", {}, hand ? hand.map(card) : [backs, h("small", {}, `${size} hidden`)]),
    );
  };
  const others = scene.seats.map((_, at, all) => (game.seat + at) % all.length).slice(1);
  const events = scenes
    .slice(Math.max(0, state.step - EVENTS_SHOWN), state.step + 1)
    .flatMap(({ events }) => events.map((text) => h(events === scene.events ? "li.new" : "li", {}, text)));
  const { label, drawing, top } = scene.middle;
  const view = state.spectator ? "Hide other hands" : "Show all hands";
  return h(
    "div",
    {},
    h(
      "div.middle",
      {},
      top ? card(top) : art(drawing),
      h("p.what", {}, h("b", {}, label), h("small", {}, scene.status)),
      button("view", view, toggleView, { title: "As the seat saw it, or as a spectator (S)" }),
    ),
    [game.seat, ...others].map(seat),
    h("ol.events", {}, events.reverse().slice(0, Math.max(EVENTS_SHOWN, scene.events.length))),
    h("small.keys", {}, "← → step · ↑ ↓ mistakes · Home, End · S spectator · Esc summary"),
  );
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
