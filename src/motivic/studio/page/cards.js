// A result to hear, use or keep; and the shelf of those that are kept.

import { $, h, refill } from "./dom.js";
import { mark, play, swap, toggle } from "./player.js";
import { roll } from "./roll.js";
import { bring, change, keepPhrase, watch } from "./store.js";
import { barsOf, isLong } from "./time.js";

/** Narrower than this for each quarter note, a card's picture scrolls. */
const LEAST_PX = 4;

const action = (text, caption, onclick) =>
  h("button", { class: "quiet", "aria-label": `${text} ${caption}`, onclick }, text);

/**
 * `name` tells the player which card this is. `actions` are its buttons, beside Keep unless it is
 * `small`. A long tune plays from the time `from`, or from where its picture is clicked.
 */
export function card(name, tune, caption, { drawing = {}, actions, names, from, small = false } = {}) {
  const onclick = () => toggle(name, tune, { from });
  const svg = roll(tune, drawing), length = barsOf(tune).at(-1).end, long = isLong(tune) && !small;
  if (long) svg.style.minWidth = `${LEAST_PX * length}px`;
  svg.onclick = !long ? onclick : ({ clientX }) => {
    const { left, width } = svg.getBoundingClientRect();
    play(name, tune, { from: Math.max(((clientX - left) / width) * length, 0) });
  };
  if (!small) actions = { ...actions, Keep: () => keepPhrase(tune) };
  swap(name, tune);
  return h("div", { class: long ? "card long" : "card", "data-plays": name },
    h("div", { class: "picture scrolls", tabindex: -1 }, svg),
    names ? h("p", { class: "names", title: names }, names) : "",
    h("div", { class: "row" },
      h("button", { class: "round", "aria-label": `Play ${caption}`, onclick }),
      h("span", { class: "caption", title: caption }, caption),
      ...Object.entries(actions).map(([text, act]) => action(text, caption, act))));
}

export function showCards(id, cards) {
  refill($(id), cards);
  mark();
}

const keptName = (tune, index) => `${index + 1} · ${tune.title || "Untitled"}`;

watch((p) => [p.kept], ({ kept }) => {
  const grew = kept.length === $("kept").children.length + 1;
  showCards("kept", kept.map((tune, index) => card(`kept-${index}`, tune, keptName(tune, index), {
    small: true,
    actions: { Use: () => bring(tune), Remove: () => change({ kept: kept.toSpliced(index, 1) }) },
  })));
  if (grew) $("kept").parentNode.scrollTop = $("kept").scrollHeight;
});

/** Fills a menu of tunes. `chosen` is listed even if it is no longer anywhere else. */
export function offer(select, choices, chosen, onchoice) {
  const find = (form) => choices.findIndex(([, tune]) => form(tune) === form(chosen));
  // After a reload, the chosen tune is only a copy of its entry.
  let index = find((tune) => tune);
  if (index < 0) index = find((tune) => JSON.stringify([tune?.title, tune?.notes]));
  if (index < 0) [choices, index] = [[[chosen.title || "Untitled", chosen], ...choices], 0];
  select.replaceChildren(...choices.map(([name]) => h("option", {}, name)));
  select.selectedIndex = index;
  select.onchange = () => onchoice(choices[select.selectedIndex][1]);
  return select;
}

export const ownTunes = ({ source, kept }) =>
  [["The melody above", source], ...kept.map((tune, index) => [keptName(tune, index), tune])];
