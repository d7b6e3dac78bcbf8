// A card: something to hear, use, keep, export or drag out of the page.

import { h, once } from "../dom.js";
import { makeExportable } from "../files/export.js";
import { isPlaying, play, toggle } from "../sound/player.js";
import { barAt, barsOf, spanOf, within } from "../state/time.js";
import { picture } from "./picture.js";

/** A picture of more quarter notes than this takes a whole row, and plays from where it is clicked. */
const LONG = 72;
/** Narrower than this for each quarter note, a long picture scrolls. */
const LEAST_PX = 4;

/** The key and the span of each card's element, and the elements of those that play. */
const known = new WeakMap();
let sounding = [];

export const action = (text, name, task) => h("button", { class: "quiet", "aria-label": `${text} ${name}`, onclick: once(task) }, text);

/**
 * `key` tells the player which card this is, and `describe` gives its passage as it is at the time:
 * see `play`. `song` is drawn with the options `drawing`. `name` is what its buttons call it.
 */
export function card({ key, describe, song, name, caption = name, drawing = {}, detail, actions, suffix, isSmall = false }) {
  const span = drawing.span ?? spanOf(barsOf(song.source)), length = span[1] - span[0];
  const svg = picture(song.source, { ...drawing, span }), isLong = length > LONG && !isSmall;
  const frame = h("div", { class: "frame", style: { minWidth: isLong ? `${LEAST_PX * length}px` : "" } }, svg, h("div", { class: "playhead" }));
  frame.onclick = ({ clientX }) => {
    if (!isLong) return toggle(key, describe);
    const { left, width } = frame.getBoundingClientRect();
    play(key, describe, barAt(barsOf(song.source), span[0] + ((clientX - left) / width) * length).span[0]);
  };
  const exporter = h("button", { class: "quiet export", "aria-label": `Export ${name}`, title: "Export, or drag into a DAW or a folder as MIDI" });
  makeExportable(exporter, [exporter, frame], () => ({ song: describe().song, span: drawing.span, suffix }));
  const element = h("div", { class: isLong ? "card long" : "card" },
    h("div", { class: "picture", tabindex: -1 }, frame),
    detail,
    h("div", { class: "row" },
      h("button", { class: "round", "aria-label": `Play ${name}`, onclick: () => toggle(key, describe) }),
      typeof caption === "string" ? h("span", { class: "caption", title: caption }, caption) : caption,
      Object.entries(actions).map(([text, task]) => action(text, name, task)),
      exporter));
  known.set(element, { key, span });
  if (isPlaying(key)) sounding = [...sounding.filter((each) => each.isConnected), mark(element, true)];
  return element;
}

function mark(element, on) {
  const button = element.querySelector(".round");
  element.classList.toggle("playing", on);
  button.ariaLabel = button.ariaLabel.replace(/^\w+/, on ? "Stop" : "Play");
  return element;
}

addEventListener("playing", () => {
  for (const element of sounding) mark(element, false);
  sounding = [...document.querySelectorAll(".card")].filter((each) => isPlaying(known.get(each).key)).map((each) => mark(each, true));
});

addEventListener("played", ({ detail: { time } }) => {
  for (const element of sounding) {
    const [start, end] = known.get(element).span;
    element.querySelector(".playhead").style.translate = `${100 * within((time - start) / (end - start), 0, 1)}cqw`;
  }
});
