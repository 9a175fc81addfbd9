// The first screen, and the door of a room that someone was invited to.

import { art, h } from "./dom.js";
import { tables } from "./games/index.js";
import { recall, remember, seats } from "./memory.js";
import { button } from "./parts.js";
import { change, enter, state } from "./session.js";
import { about, agentName, gameNames, label, phrase } from "./words.js";

const form = { game: "", players: 3, agent: "normal", name: "", ...recall("form", {}) };
let typedCode = "";

function choose(changes) {
  remember("form", Object.assign(form, changes));
  change();
}

export function chosenGame() {
  return { game: gameNames.includes(form.game) ? form.game : gameNames[0], players: form.players };
}

const ownName = () => form.name.trim() || label("guest");
const busy = () => state.connection !== "none";

function create(agent) {
  enter({ type: "create", ...chosenGame(), name: ownName(), agent });
}

function join(event, code) {
  event.preventDefault();
  code = code.split("#").at(-1); // a pasted link is as good as its code
  const known = code.trim().toUpperCase();
  if (seats()[known]) location.hash = known;
  else enter({ type: "join", code, name: ownName() });
}

const field = (text, control) => h("label.field", {}, h("span.caption", {}, text), control);

function nameField() {
  const oninput = (event) => choose({ name: event.target.value });
  const look = { placeholder: label("guest"), maxlength: 20, autocomplete: "nickname" };
  return field(label("your name"), h("input", { id: "name", value: form.name, oninput, ...look }));
}

function choices(caption, name, values, current, textOf) {
  const pick = (value) =>
    button(".chip", textOf(value), () => choose({ [name]: value }), {
      "aria-pressed": value === current,
    });
  return h(
    "div.field",
    { role: "group", "aria-label": caption },
    h("span.caption", {}, caption),
    h("div.chips", {}, values.map(pick)),
  );
}

function gameTile(game) {
  return h(
    "button.game-tile",
    {
      type: "button",
      "data-game": game,
      "aria-pressed": game === chosenGame().game,
      onclick: () => choose({ game }),
    },
    h("span.fan", { "aria-hidden": true }, tables[game].showcase()),
    h("strong", {}, phrase(game, "title")),
    h("span.blurb", {}, label(`about ${game}`)),
  );
}

export function home() {
  const { agents } = about(chosenGame().game);
  const agent = agents.includes(form.agent) ? form.agent : agents[0];
  const kept = Object.keys(seats()).slice(-3).reverse();
  const returnTo = (code) => h("a.button.chip", { href: `#${code}` }, label("return", { code }));
  return h(
    "main.home",
    {},
    h("p.tagline", {}, label("tagline")),
    kept.length > 0 && h("nav.chips", {}, kept.map(returnTo)),
    h("div.game-tiles", { role: "group", "aria-label": label("game") }, gameNames.map(gameTile)),
    h(
      "section.panel.setup",
      {},
      nameField(),
      choices(label("players"), "players", [2, 3, 4], form.players, String),
      choices(label("bots"), "agent", agents, agent, agentName),
      h(
        "div.actions",
        {},
        button(".primary", label("play bots"), () => create(agent), { id: "quick", disabled: busy() }),
        button("", label("create room"), () => create(null), { id: "create", disabled: busy() }),
      ),
    ),
    h(
      "form.panel.joining",
      { onsubmit: (event) => join(event, typedCode) },
      field(
        label("have a code"),
        h("input", {
          id: "code",
          value: typedCode,
          oninput: (event) => (typedCode = event.target.value),
          required: true,
          maxlength: 200,
          autocomplete: "off",
          autocapitalize: "characters",
          spellcheck: "false",
        }),
      ),
      h("button.button", { disabled: busy() }, label("join")),
    ),
  );
}

export function door() {
  return h(
    "main.narrow",
    {},
    h(
      "form.panel.door",
      { onsubmit: (event) => join(event, state.code) },
      art("poop", "mascot"),
      h("h1", {}, label("invited", { code: state.code })),
      nameField(),
      h(
        "div.actions",
        {},
        h("button.button.primary", { id: "join", disabled: busy() }, label("join")),
        h("a.button", { href: "#" }, label("not now")),
      ),
    ),
  );
}
