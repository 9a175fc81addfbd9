// All words come from the server: the page's from labels.toml, and each game's from its folder.

import { recall, remember } from "./storage.js";

let catalogue;
export let languages, language, gameNames;

export function loadWords(json) {
  catalogue = JSON.parse(json);
  languages = Object.keys(catalogue);
  const wanted = [recall("language", ""), ...navigator.languages].map((tag) => tag.slice(0, 2));
  language = wanted.find((tag) => languages.includes(tag)) ?? languages[0];
  gameNames = Object.keys(catalogue[language].games);
}

export function setLanguage(tag) {
  language = tag;
  remember("language", tag);
}

const filled = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const label = (key, values, tag = language) => filled(catalogue[tag].labels[key], values);

/** A game's card names, action names, rules, agents and paces. */
export const about = (game) => catalogue[language].games[game];

export const phrase = (game, key, values) => filled(about(game).phrases[key], values);

/** Those that can play at a table of this size. */
export const agentsFor = (game, players) =>
  about(game).agents.filter((agent) => about(game).sizes[agent].includes(players));

export const agentName = (game, agent) => (about(game).built_in.includes(agent) ? label(`agent ${agent}`) : agent);

export const cardCount = (game, count) => phrase(game, count === 1 ? "one card" : "cards", { count });
