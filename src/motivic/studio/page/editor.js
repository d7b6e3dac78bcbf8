// Draws, moves, stretches, deletes and locks notes on the source's roll, by pointer or by keys.

import { call, newest } from "./api.js";
import { $, attempt } from "./dom.js";
import { beatsOf, fetchBeats } from "./playback.js";
import { audition } from "./player.js";
import { rangeOf, roll } from "./roll.js";
import { change, work } from "./store.js";
import { TINY, barsOf, exact } from "./time.js";
import { hasTracks } from "./tunes.js";

const STEP = 0.25, GRIP_PX = 7;
const editor = $("editor");
const snapped = (time) => Math.round(time / STEP) * STEP;
const within = (value, low, high) => Math.min(Math.max(value, low), high);

export const tool = () => document.querySelector("[name=tool]:checked").value;

/** The start of the note that keys act on. */
let selected = null;
let view, lastLength = 1;

/** Draws the source, or a `draft` of it in the same view, and returns the bars that it shows. */
export function drawRoll(draft) {
  const { source, locked_notes, locked_bars } = work();
  if (!draft) view = { bars: barsOf(source, { spare: 1, fewest: 5 }), range: rangeOf([source], 3, 18) };
  const kind = ([, start]) => `${locked_notes.includes(start) ? "locked" : ""} ${start === selected ? "selected" : ""}`;
  const svg = roll(draft ?? source, { ...view, kind, full: true, held: locked_bars });
  editor.replaceChildren(svg);
  const unknown = view.bars.map(({ meter }) => meter).filter((meter) => !beatsOf(meter));
  if (unknown.length) attempt("stage-error", () => Promise.all(unknown.map(fetchBeats)).then(() => drawRoll()));
  return view.bars;
}

const settled = ([pitch, start, length, velocity]) => [pitch, exact(start), exact(length), velocity];

/** The source with one note in place of another. A melody's notes never overlap, so others yield. */
function edited(old, note) {
  const { source } = work();
  let notes = source.notes.filter((each) => each !== old);
  if (note) {
    const [, start, length] = note, end = start + length;
    notes = notes.flatMap(([pitch, on, held, velocity]) => {
      if (on + held <= start + TINY || on >= end - TINY) return [[pitch, on, held, velocity]];
      if (on < start - TINY) return [[pitch, on, start - on, velocity]];
      return on + held > end + TINY ? [[pitch, end, on + held - end, velocity]] : [];
    });
    notes = [...notes, note].map(settled).sort((a, b) => a[1] - b[1]);
  }
  const starts = new Set(notes.map((each) => each[1]));
  const lyrics = source.lyrics
    .map(([start, ...rest]) => [old && note && start === old[1] ? exact(note[1]) : start, ...rest])
    .filter(([start]) => starts.has(start));
  const bar = view.bars[0].end, first = notes[0]?.[1];
  const pickup = source.pickup && first > 0 && first < bar && notes.at(-1)[1] >= bar;
  return { ...source, notes, lyrics, pickup, changed: null };
}

function commit(old, note) {
  note &&= settled(note);
  const source = edited(old, note), starts = new Set(source.notes.map((each) => each[1]));
  const locks = work().locked_notes.map((start) => (start === old?.[1] ? note?.[1] : start));
  selected = note?.[1] ?? null;
  change({ source, locked_notes: locks.filter((start) => starts.has(start)) });
  followKey();
}

/** A key that was only guessed from the melody is guessed again as the melody changes. */
const followKey = newest(() => attempt("stage-error", async () => {
  const { source } = work();
  if (!source.key_estimated || source.keys.length > 1 || hasTracks(source)) return;
  const { keys } = await call("tune", { notes: source.notes });
  if (source.notes !== work().source.notes || String(keys) === String(source.keys)) return;
  change({ source: { ...work().source, keys } }, { undoable: false });
}));

function toggleLock([, start]) {
  const locks = work().locked_notes;
  change({ locked_notes: locks.includes(start) ? locks.filter((each) => each !== start) : [...locks, start] });
}

function placeOf(event) {
  const box = editor.getBoundingClientRect(), [low, high] = view.range, length = view.bars.at(-1).end;
  const pitch = high - Math.floor(((event.clientY - box.top) / box.height) * (high - low + 1));
  return { time: ((event.clientX - box.left) / box.width) * length, pitch: within(pitch, low, high), px: box.width / length };
}

function noteAt({ time, pitch }, reach = 0) {
  const under = ([own, start, length]) => Math.abs(own - pitch) <= reach && start <= time && time < start + length;
  return work().source.notes.find(under);
}

editor.onpointerdown = (down) => {
  if (down.button || down.ctrlKey) return;
  const from = placeOf(down), old = noteAt(from, tool() === "lock" ? 2 : 0);
  if (tool() === "lock") return old && toggleLock(old);
  const grip = old && Math.min(GRIP_PX / from.px, old[2] / 3);
  const stretches = !old || from.time > old[1] + old[2] - grip;
  const first = old ?? [from.pitch, Math.floor(from.time * 2) / 2, lastLength, 80];
  let note = first;
  const show = () => ((selected = exact(note[1])), drawRoll(edited(old, note)));
  audition([[note[0]]], "melody", 0.25);
  show();
  editor.setPointerCapture(down.pointerId);
  editor.onpointermove = (move) => {
    if (note === first && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < 4) return;
    const to = placeOf(move), [, start, length, velocity] = first;
    if (!stretches && to.pitch !== note[0]) audition([[to.pitch]], "melody", 0.2);
    note = stretches
      ? [first[0], start, Math.max(snapped(to.time - start), STEP), velocity]
      : [to.pitch, Math.max(start + snapped(to.time - from.time), 0), length, velocity];
    show();
  };
  editor.onlostpointercapture = () => {
    editor.onpointermove = editor.onlostpointercapture = null;
    if (String(note) === String(old)) return;
    lastLength = note[2];
    commit(old, note);
  };
};

editor.oncontextmenu = (event) => {
  const old = noteAt(placeOf(event), 1);
  if (!old) return;
  event.preventDefault();
  commit(old, null);
};

editor.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey) return;
  const { notes } = work().source, index = notes.findIndex((note) => note[1] === selected), old = notes[index];
  const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key], up = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  const [pitch, start, length, velocity] = old ?? notes.at(-1) ?? [67, -1, 1, 80];
  if (event.key === "Enter") commit(null, [pitch, start + length, lastLength, velocity]);
  else if (across && !(old && (event.shiftKey || event.altKey))) {
    selected = notes[within(index + across, 0, notes.length - 1)]?.[1];
    drawRoll();
  } else if (!old) return;
  else if (across && event.shiftKey) commit(old, [pitch, start, Math.max(length + across * STEP, STEP), velocity]);
  else if (across) commit(old, [pitch, Math.max(start + across * STEP, 0), length, velocity]);
  else if (up) commit(old, [within(pitch + up, 0, 127), start, length, velocity]);
  else if (["Delete", "Backspace"].includes(event.key)) {
    commit(old, null);
    selected = (notes[index - 1] ?? notes[index + 1])?.[1];
    drawRoll();
  } else if (event.key.toLowerCase() === "l") toggleLock(old);
  else return;
  event.preventDefault();
  const now = work().source.notes.find((note) => note[1] === selected);
  if (!now) return;
  editor.firstChild.reveal(selected);
  audition([[now[0]]], "melody", 0.2);
};
