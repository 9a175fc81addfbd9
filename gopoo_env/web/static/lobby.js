// A room before its game starts.

import { h } from "./dom.js";
import { button, nameTag, portrait } from "./parts.js";
import { ask } from "./session.js";
import { showDialog, state, toast } from "./state.js";
import { agentName, agentsFor, label, phrase } from "./words.js";

const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);

async function copyLink() {
  const box = document.getElementById("link");
  box.select();
  try {
    await navigator.clipboard.writeText(box.value);
    toast(label("copied"));
  } catch {
    // Browsers keep the clipboard from pages served over plain HTTP, as on a home network.
    toast(label(document.execCommand("copy") ? "copied" : "copy by hand"));
  }
}

function seatRow(player, seat) {
  const { you, host, game, seats } = state.room;
  const fill = (agent) => () => ask({ type: "fill", seat, agent });
  if (player) {
    // Someone who is host only while an earlier arrival is away may not remove that person.
    const removable = you === host && (player.agent || player.rank > seats[you].rank);
    const confirm = () => showDialog("remove", { seat, player });
    const remove = removable && button(".chip.remove", label("remove"), player.agent ? fill(null) : confirm);
    return h("li.seat-row", { key: `${seat} taken` }, portrait(player), nameTag(state.room, seat), remove);
  }
  const offer = (agent) => button(".chip", agentName(game, agent), fill(agent), { "data-agent": agent });
  return h(
    "li.seat-row.vacant",
    { key: seat },
    h("span.portrait", {}, "?"),
    h("span.waiting", {}, label("empty seat"), you === host && ` ${label("or a bot")}`),
    you === host && h("div.chips", {}, agentsFor(game, seats.length).map(offer)),
  );
}

export function lobby() {
  const { code, game, seats, you, host, bots } = state.room;
  const link = new URL(`#${code}`, location.href).href;
  const hint =
    you === host ? label("starts when full", { level: agentName(game, bots) }) : label("host starts", seats[host]);
  return h(
    "main.lobby.narrow",
    {},
    h(
      "section.panel.sharing",
      {},
      h("h1.caption", {}, `${phrase(game, "title")} · ${label("room code")}`),
      h("p.code", { id: "room-code" }, [...code].map((letter) => h("span", {}, letter))),
      h(
        "div.share",
        {},
        h("input", { id: "link", readonly: true, value: link, "aria-label": label("link") }),
        button("", label("copy"), copyLink),
      ),
      you === host && button(".primary", label("start"), () => ask({ type: "start" }), { id: "start" }),
      h("p.hint", {}, hint),
    ),
    h("section.panel", {}, h("ol.seat-rows", {}, seats.map(seatRow)), isLocal && h("p.hint", {}, label("local only"))),
  );
}
