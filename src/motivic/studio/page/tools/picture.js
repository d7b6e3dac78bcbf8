// A small piano roll of some bars of a tune, which stretches to its box.

import { s } from "../dom.js";
import { barsIn, barsOf, notesIn, spanOf } from "../state/time.js";

/** The lowest and highest rows that show some notes, with a margin. */
export function rangeOf(notes, margin = 1, fewest = 14) {
  const pitches = [...new Set(notes.map(([pitch]) => pitch))];
  const [low, high] = pitches.length ? [Math.min(...pitches), Math.max(...pitches)] : [62, 74];
  const more = Math.max(margin, Math.ceil((fewest - (high - low)) / 2));
  return [low - more, high + more];
}

/** `fresh` are the notes to mark as new. The picture's units are quarter notes and semitones. */
export function picture(tune, { span = spanOf(barsOf(tune)), range, fresh = [], bars = barsIn(tune, span) } = {}) {
  const notes = notesIn(tune.notes, span), [low, high] = range ?? rangeOf(notes), isFresh = new Set(fresh);
  const length = span[1] - span[0], rows = high - low + 1, gap = Math.min(length / 250, 0.2);
  const box = ([pitch, start, held]) => {
    const width = Math.max(held - gap, 0.7 * held).toFixed(3);
    return `M${start.toFixed(3)} ${high - pitch}h${width}v1h-${width}z`;
  };
  return s("svg", { class: "roll", viewBox: `${span[0]} 0 ${length} ${rows}`, preserveAspectRatio: "none", "aria-hidden": true },
    s("path", { class: "bar", d: bars.slice(1).map((bar) => `M${bar.span[0]} 0V${rows}`).join("") }),
    s("path", { class: "note", d: notes.filter((note) => !isFresh.has(note)).map(box).join("") }),
    s("path", { class: "note new", d: notes.filter((note) => isFresh.has(note)).map(box).join("") }));
}
