// The first screen, and the invitation to a room.

import { art, h } from "./dom.js";
import { tables } from "./games/index.js";
import { button } from "./parts.js";
import { plainCode, tokens } from "./seats.js";
import { create, join, lookUp } from "./session.js";
import { change, showDialog, state } from "./state.js";
import { recall, remember } from "./storage.js";
import { about, agentName, agentsFor, gameNames, label, phrase } from "./words.js";

const form = { game: "", players: 3, agent: "normal", pace: "", name: "", ...recall("form", {}) };
let typedCode = "";

function choose(changes) {
  remember("form", Object.assign(form, changes));
  change();
}

export function chosenGame() {
  const game = gameNames.includes(form.game) ? form.game : gameNames[0];
  const { paces, default_pace } = about(game);
  return { game, players: form.players, pace: form.pace in paces ? form.pace : default_pace };
}

const ownName = () => form.name.trim() || label("guest");
const busy = () => state.connection !== "none";

function submitJoin(event, text) {
  event.preventDefault();
  join(plainCode(text), ownName());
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

const company = ({ game, names }) => names.filter(Boolean).join(phrase(game, "comma"));

function heldSeats() {
  const row = (room) =>
    h(
      "li.seat-row",
      { key: room.code },
      h(
        "span.account",
        {},
        h("strong", {}, phrase(room.game, "title")),
        h("span.sum", {}, [company(room), label(`stage ${room.stage}`), room.code].join(" · ")),
      ),
      h("a.button.chip.primary", { href: `#${room.code}` }, label("return")),
      button(".chip", label("leave"), () => showDialog("leave", { code: room.code })),
    );
  const byCode = new Map(state.heldSeats.map((room) => [room.code, room]));
  const rooms = Object.keys(tokens()).reverse().flatMap((code) => byCode.get(code) ?? []);
  const retry = () => button(".chip", label("retry"), lookUp);
  const unknown = state.seatsUnknown && [h("li.seat-row", {}, h("span.waiting", {}, label("seats unknown")), retry())];
  const rows = rooms.length > 0 ? rooms.map(row) : unknown;
  return rows && h("section.panel.held", {}, h("h2.caption", {}, label("your seats")), h("ol.seat-rows", {}, rows));
}

export function home() {
  const { game, players, pace } = chosenGame();
  const agents = agentsFor(game, players);
  const agent = [form.agent, "normal", agents[0]].find((name) => agents.includes(name));
  const { paces } = about(game);
  const paceIsFree = new Set(Object.values(paces)).size > 1;
  const open = (seating) => () => create({ ...chosenGame(), name: ownName(), ...seating });
  return h(
    "main.home",
    {},
    h("p.tagline", {}, label("tagline")),
    heldSeats(),
    h("div.game-tiles", { role: "group", "aria-label": label("game") }, gameNames.map(gameTile)),
    h(
      "section.panel.setup",
      {},
      nameField(),
      choices(label("players"), "players", [2, 3, 4], players, String),
      choices(label("bots"), "agent", agents, agent, (name) => agentName(game, name)),
      paceIsFree && choices(label("pace"), "pace", Object.keys(paces), pace, (name) => label(`pace ${name}`)),
    ),
    h(
      "div.actions.begin",
      {},
      button(".primary", label("play bots"), open({ agent }), { id: "quick", disabled: busy() }),
      button("", label("create room"), open({ bots: agent }), { id: "create", disabled: busy() }),
    ),
    h(
      "form.panel.joining",
      { onsubmit: (event) => submitJoin(event, typedCode) },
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

/** If the server could not be asked about the room, joining is still worth a try. */
export function invitation() {
  const { code, invitation: room } = state;
  const refused = room.type === "refused";
  return h(
    "main.narrow",
    {},
    h(
      "form.panel.invitation",
      { onsubmit: (event) => submitJoin(event, code) },
      art(refused ? "toilet" : "poop", "mascot"),
      h("h1", {}, label(refused ? "no invitation" : "invited", { code })),
      h("p", {}, room.type === "summary" ? `${phrase(room.game, "title")} · ${company(room)}` : room.text),
      !refused && nameField(),
      h(
        "div.actions",
        {},
        !refused && h("button.button.primary", { id: "join", disabled: busy() }, label("join")),
        h("a.button", { href: "#" }, label(refused ? "to home" : "not now")),
      ),
    ),
  );
}
