// Draws a tune as a piano roll that stretches to its box.

import { s } from "./dom.js";
import { beatsOf } from "./playback.js";
import { barsOf } from "./time.js";

const percent = (share) => `${(100 * share).toFixed(3)}%`;

/** The lowest and highest rows that show some tunes, with a margin. */
export function rangeOf(tunes, margin = 1, fewest = 12) {
  const pitches = [...new Set(tunes.flatMap((tune) => tune.notes.map((note) => note[0])))];
  const [low, high] = pitches.length ? [Math.min(...pitches), Math.max(...pitches)] : [62, 74];
  const more = Math.max(margin, Math.ceil((fewest - (high - low)) / 2));
  return [Math.max(low - more, 0), Math.min(high + more, 127)];
}

/**
 * `kind(note)` gives a note's further classes. With `full`, it has keys and beats to edit by.
 * The element's `showPlace(time)` moves its playhead, or hides it for null, and `reveal(time)`
 * scrolls to a time.
 */
export function roll(tune, { bars = barsOf(tune), range = rangeOf([tune]), kind = () => "", full = false, held = [] } = {}) {
  const [low, high] = range, rows = high - low + 1, length = bars.at(-1).end;
  const x = (time) => percent(time / length), y = (pitch) => percent((high - pitch) / rows);
  const line = (time, name) => s("line", { class: name, x1: x(time), x2: x(time), y1: 0, y2: "100%" });
  const svg = s("svg", { class: "roll", "aria-hidden": true });
  for (let pitch = low; full && pitch <= high; pitch++) {
    const row = { y: y(pitch), width: "100%", height: percent(1 / rows) };
    if ([1, 3, 6, 8, 10].includes(pitch % 12)) svg.append(s("rect", { class: "black", ...row }));
    if (pitch % 12 === 0) svg.append(s("text", { x: 3, y: y(pitch - 1) }, `C${pitch / 12 - 1}`));
  }
  bars.forEach(({ start, end, meter }, index) => {
    if (held.includes(index)) svg.append(s("rect", { class: "held", x: x(start), width: x(end - start), height: "100%" }));
    if (index) svg.append(line(start, "bar"));
    if (full) for (const beat of beatsOf(meter)?.slice(1) ?? []) svg.append(line(start + beat, "beat"));
  });
  for (const note of tune.notes) {
    const [pitch, start, duration] = note, width = x(Math.max(duration - Math.min(length / 700, 0.15), 0.6 * duration));
    const place = { x: x(start), y: y(pitch), width, height: percent(1 / rows), rx: 2 };
    svg.append(s("rect", { class: `note ${kind(note)}`, ...place }));
  }
  for (const [start, name] of tune.sections) svg.append(s("text", { class: "section", x: x(start), dx: 3, y: 13 }, name));
  const playhead = svg.appendChild(line(0, "playhead"));
  svg.reveal = (time) => {
    const box = svg.closest(".scrolls"), left = (time / length) * box.scrollWidth;
    if (left < box.scrollLeft || left > box.scrollLeft + box.clientWidth - 30) box.scrollLeft = left - 30;
  };
  svg.showPlace = (time) => {
    playhead.style.visibility = time === null ? "hidden" : "visible";
    for (const end of ["x1", "x2"]) playhead.setAttribute(end, x(time ?? 0));
    if (time !== null) svg.reveal(time);
  };
  return svg;
}
