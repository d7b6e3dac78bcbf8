// Draws the current song's notes on the roll, with its grid, its pitch labels and its words.

import { $, attempt, h, s } from "../dom.js";
import { beatsOf, fetchBeats } from "../sound/backing.js";
import { newNotes } from "../state/merging.js";
import { work } from "../state/store.js";
import { holds, meterLength } from "../state/time.js";
import { ROWS, inRows, syllableLabels, view, xOf, yOf } from "./view.js";

const NAMES = { 0: "C", 4: "E", 7: "G" };
const BLACK_KEYS = [1, 3, 6, 8, 10];
const pitches = [...Array(ROWS).keys()];

const verticals = (times) => times.map((time) => `M${Math.round(xOf(time)) + 0.5} 0V${ROWS * view.row}`).join("");

/** The times of the beats in a bar. A score's short measure may start in the middle of one. */
export function beatsIn({ span, meter }, before) {
  const length = meterLength(meter), rest = before && before.span[1] - before.span[0] + span[1] - span[0] === length;
  return (beatsOf(meter) ?? [0]).map((beat) => (rest ? before : { span }).span[0] + beat).filter((time) => holds(span, time));
}

export function drawGrid() {
  const { bars } = view, width = xOf(view.end);
  const rows = pitches.filter((pitch) => BLACK_KEYS.includes(pitch % 12));
  const beats = bars.flatMap((bar, index) => beatsIn(bar, bars[index - 1]).filter((time) => time > bar.span[0]));
  $("grid-lines").replaceChildren(
    s("path", { class: "black", d: rows.map((pitch) => `M0 ${yOf(pitch)}h${width}v${view.row}H0z`).join("") }),
    s("path", { class: "beat", d: view.px < 6 ? "" : verticals(beats) }),
    s("path", { class: "bar", d: verticals(bars.slice(1).map(({ span }) => span[0])) }),
    ...work().locked_bars.map(([start, end]) => s("rect", { class: "held", x: xOf(start), width: xOf(end - start), height: "100%" })));
  $("keys").replaceChildren(...pitches.filter((pitch) => NAMES[pitch % 12]).map((pitch) =>
    h("span", { class: pitch % 12 ? "" : "c", style: { top: `${yOf(pitch - 0.5)}px` } }, `${NAMES[pitch % 12]}${Math.floor(pitch / 12) - 1}`)));
  const unknown = [...new Set(bars.map(({ meter }) => meter))].filter((meter) => !beatsOf(meter));
  if (unknown.length) attempt("stage-error", () => Promise.all(unknown.map(fetchBeats)).then(drawGrid));
}

const noteBox = ([pitch, start, length], kind) =>
  s("rect", { class: kind, x: xOf(start), y: yOf(pitch), width: Math.max(xOf(length) - 1, 2), height: view.row, rx: 2 });

/** Draws a song's notes: the current one's, or those of a draft of it. */
export function drawNotes({ source, locked_notes }, selected) {
  const locked = new Set(locked_notes), layer = document.createDocumentFragment();
  for (const note of source.notes) {
    layer.append(noteBox(note, `note${locked.has(note[1]) ? " locked" : ""}${note[1] === selected ? " selected" : ""}`));
  }
  $("notes").replaceChildren(layer);
}

/** Shows a card's notes in place while it plays: the new ones, and those that they would replace. */
export function drawPreview(tune) {
  const { notes } = work().source, layer = document.createDocumentFragment();
  for (const note of tune ? newNotes(notes, tune.notes) : []) layer.append(noteBox(note, "replaced"));
  for (const note of tune ? newNotes(tune.notes, notes) : []) layer.append(noteBox(note, "new"));
  $("preview").replaceChildren(layer);
}

export function drawLyrics(tune) {
  const labels = inRows(syllableLabels(tune)).filter(({ row }) => row !== null);
  $("lyrics").style.setProperty("--rows", labels.reduce((most, { row }) => Math.max(most, row + 1), 0));
  $("lyrics").replaceChildren(...labels.map(({ start, text, row }) =>
    h("span", { class: `row-${row}`, style: { left: `${xOf(start)}px` } }, text)));
}
