// Where things are on the roll: its bars, its zoom and its scrolling. The roll has a row for every
// pitch, and an edit by hand never moves it under the pointer.

import { $, withSigns } from "../dom.js";
import { work } from "../state/store.js";
import { TINY, barsOf, meterLength, songEnd, spanOf, within } from "../state/time.js";

export const ROWS = 128;
const FEWEST_BARS = 4;
/** Pixels for a quarter note: the limits of zooming, and of the zoom that a song opens at. */
const ZOOM = [1, 240], OPENING_ZOOM = [13, 72];
const scroller = $("scroller");

/** `px` is the width of a quarter note, `row` the height of a pitch, and `end` the last time shown. */
export const view = { px: 20, row: 10, end: 0, bars: [], isZoomed: false };
export const xOf = (time) => time * view.px;
export const yOf = (pitch) => (ROWS - 1 - pitch) * view.row;
export const boxOf = ([start, end]) => ({ left: `${xOf(start)}px`, width: `${xOf(end - start)}px` });

export function placeOf({ clientX, clientY }) {
  const { left, top } = $("editor").getBoundingClientRect();
  const pitch = ROWS - 1 - Math.floor((clientY - top) / view.row);
  return { time: within((clientX - left) / view.px, 0, view.end - 2 * TINY), pitch: within(pitch, 0, ROWS - 1) };
}

const width = () => scroller.clientWidth - $("keys").offsetWidth;
const height = () => scroller.clientHeight - $("above").offsetHeight - $("below").offsetHeight;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
const FONTS = { chord: "600 13px system-ui, sans-serif", syllable: "12px system-ui, sans-serif" };

function label(start, text, kind, padding) {
  ruler.font = FONTS[kind];
  return { start, text, width: Math.ceil(ruler.measureText(text).width) + padding };
}
export const chordLabels = ({ chords }) => chords.map(({ start, name }) => label(start, withSigns(name), "chord", 10));

/** One syllable for each note that has any: that of the first verse there. */
export const syllableLabels = ({ lyrics }) => [...Map.groupBy(lyrics, ([start]) => start).values()].map((verses) => {
  const [start, text, hyphen] = verses.reduce((first, each) => (each[3] < first[3] ? each : first));
  return label(start, text + (hyphen ? "-" : ""), "syllable", 4);
});

/** Gives each label the first of two rows in which it fits whole, or the row null. */
export function inRows(labels) {
  const ends = [-Infinity, -Infinity];
  return labels.map((each) => {
    const row = ends.findIndex((end) => end <= xOf(each.start) + 0.5);
    if (row >= 0) ends[row] = xOf(each.start) + each.width;
    return { ...each, row: row < 0 ? null : row };
  });
}

/** The zoom at which a share of some labels end before the one that is `step` further on. */
function zoomFor(labels, step, share) {
  const needs = labels.slice(step).map(({ start }, index) => labels[index].width / (start - labels[index].start));
  return needs.sort((a, b) => a - b)[Math.floor(share * (needs.length - 1))] ?? 0;
}

/** The song's length with a spare bar. */
function lengthOf(tune) {
  const end = Math.max(songEnd(tune), FEWEST_BARS * meterLength(tune.meters[0][1]));
  return spanOf(barsOf(tune, { end, spare: 1 }))[1];
}

/** Shows the whole song, or as much as leaves its notes, chords and words readable. */
export function fitAcross() {
  const { source } = work(), length = lengthOf(source), notes = source.notes.map(([, start]) => ({ start, width: 6 }));
  const chords = chordLabels(source), whole = width() / length;
  const legible = within(Math.max(zoomFor(notes, 1, 0.8), zoomFor(chords, 2, 1), zoomFor(syllableLabels(source), 1, 0.8)), ...OPENING_ZOOM);
  // A song that has to scroll anyway gets room for its chords in one row.
  view.px = whole >= legible ? whole : Math.max(legible, Math.min(zoomFor(chords, 1, 0.95), OPENING_ZOOM[1] / 2));
  Object.assign(view, { end: length, isZoomed: false });
}

/** The bars on show: the song's, a spare one, and any that were shown before or that fill the width. */
export function layOut() {
  const { source, selection } = work(), spare = spanOf(barsOf(source, { spare: 1 }))[1];
  view.bars = barsOf(source, { end: Math.max(spare, view.end, selection?.[1] ?? 0, (width() - 1) / view.px) });
  view.end = spanOf(view.bars)[1];
  $("sheet").style.setProperty("--width", `${Math.floor(xOf(view.end))}px`);
  $("sheet").style.setProperty("--row", `${view.row}px`);
}

function pitchRange() {
  const pitches = [...new Set(work().source.notes.map(([pitch]) => pitch))];
  return pitches.length ? [Math.min(...pitches), Math.max(...pitches)] : [60, 76];
}

export function showsAllPitches() {
  const [low, high] = pitchRange();
  return yOf(high) >= scroller.scrollTop && yOf(low - 1) <= scroller.scrollTop + height();
}

/** Sets the height of the rows for the melody's range. After a redraw, `centre` scrolls to it. */
export function fitRows() {
  const [low, high] = pitchRange();
  view.row = within(Math.floor(height() / (high - low + 4)), 6, 13);
}

export function centre() {
  const [low, high] = pitchRange();
  scroller.scrollTop = (yOf(high) + yOf(low - 1) - height()) / 2;
}

export const isInView = (time) => xOf(time) >= scroller.scrollLeft - 1 && xOf(time) <= scroller.scrollLeft + width() - 12;

export function reveal(time, pitch) {
  if (!isInView(time)) scroller.scrollLeft = xOf(time) - 24;
  if (pitch !== undefined) scroller.scrollTop = within(scroller.scrollTop, yOf(pitch - 2) - height(), yOf(pitch + 1));
}

/** Zooms, with what is `anchor` pixels from the roll's left edge staying there. */
export function zoom(factor, redraw, anchor = width() / 2) {
  const time = (scroller.scrollLeft + anchor) / view.px;
  Object.assign(view, { px: within(view.px * factor, ...ZOOM), end: 0, isZoomed: true });
  redraw();
  scroller.scrollLeft = xOf(time) - anchor;
}

export const zoomToWhole = (redraw) => zoom(width() / lengthOf(work().source) / view.px, redraw, 0);
