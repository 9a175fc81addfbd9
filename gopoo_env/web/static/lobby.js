// A room before its game starts.

import { h } from "./dom.js";
import { button, nameTag, portrait } from "./parts.js";
import { send, state, toast } from "./session.js";
import { about, agentName, label, phrase } from "./words.js";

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
  const { you, host, game } = state.room;
  const fill = (agent) => () => send({ type: "fill", seat, agent });
  if (player) {
    const removable = you === host && seat !== you;
    const remove = removable && button(".chip", label("remove"), fill(null));
    return h("li.seat-row", { key: `${seat} taken` }, portrait(seat), nameTag(seat), remove);
  }
  const offer = (agent) => button(".chip", agentName(agent), fill(agent), { "data-agent": agent });
  return h(
    "li.seat-row.vacant",
    { key: seat },
    h("span.portrait", {}, "?"),
    h("span.waiting", {}, label("empty seat"), you === host && ` ${label("or a bot")}`),
    you === host && h("div.chips", {}, about(game).agents.map(offer)),
  );
}

export function lobby() {
  const { code, game, seats, you, host } = state.room;
  const link = new URL(`#${code}`, location.href).href;
  const hint = you === host ? label("starts when full") : label("host starts", seats[host]);
  return h(
    "main.lobby.narrow",
    {},
    h(
      "section.panel.invitation",
      {},
      h("h1", {}, phrase(game, "title")),
      h("span.caption", {}, label("room code")),
      h("p.code", { id: "room-code" }, [...code].map((letter) => h("span", {}, letter))),
      h(
        "div.share",
        {},
        h("input", { id: "link", readonly: true, value: link, "aria-label": label("link") }),
        button("", label("copy"), copyLink),
      ),
      isLocal && h("p.hint", {}, label("local only")),
    ),
    h(
      "section.panel",
      {},
      h("ol.seat-rows", {}, seats.map(seatRow)),
      h("p.hint", {}, hint),
      you === host && button(".primary", label("start"), () => send({ type: "start" }), { id: "start" }),
    ),
  );
}
