// A result to hear, use or keep; and the shelf of those that are kept.

import { $, h, refill } from "./dom.js";
import { mark, swap, toggle } from "./player.js";
import { roll } from "./roll.js";
import { bring, change, keepPhrase, use, watch } from "./store.js";

const action = (text, caption, onclick) =>
  h("button", { class: "quiet", "aria-label": `${text} ${caption}`, onclick }, text);

/** `name` tells the player which card this is. `actions` replace Use and Keep. */
export function card(name, tune, caption, { drawing = {}, actions, names } = {}) {
  const onclick = () => toggle(name, tune);
  actions ??= { Use: () => use(tune), Keep: () => keepPhrase(tune) };
  swap(name, tune);
  return h("div", { class: "card", "data-plays": name },
    h("div", { class: "picture", onclick }, roll(tune, drawing)),
    names ? h("p", { class: "names" }, names) : "",
    h("div", { class: "row" },
      h("button", { class: "round", "aria-label": `Play ${caption}`, onclick }),
      h("span", { class: "caption", title: caption }, caption),
      ...Object.entries(actions).map(([text, act]) => action(text, caption, act))));
}

export function showCards(id, cards) {
  refill($(id), cards);
  mark();
}

export const keptName = (tune, index) => `${index + 1} · ${tune.title || "Untitled"}`;

watch((p) => [p.kept], ({ kept }) => showCards("kept", kept.map((tune, index) =>
  card(`kept-${index}`, tune, keptName(tune, index), {
    actions: { Use: () => bring(tune), Remove: () => change({ kept: kept.toSpliced(index, 1) }) },
  }))));

/** Fills a menu of tunes. `chosen` is listed even if it is no longer anywhere else. */
export function offer(select, choices, chosen, onchoice) {
  const same = (tune) => JSON.stringify(tune?.notes) === JSON.stringify(chosen?.notes);
  if (!choices.some(([, tune]) => same(tune))) choices = [[chosen.title || "Untitled", chosen], ...choices];
  select.replaceChildren(...choices.map(([name]) => h("option", {}, name)));
  select.selectedIndex = choices.findIndex(([, tune]) => same(tune));
  select.onchange = () => onchoice(choices[select.selectedIndex][1]);
  return select;
}

export const ownTunes = ({ source, kept }) =>
  [["The melody above", source], ...kept.map((tune, index) => [keptName(tune, index), tune])];
