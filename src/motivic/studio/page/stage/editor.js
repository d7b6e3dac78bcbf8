// Draws, moves, stretches, deletes and locks notes on the roll, by pointer or by keys.

import { call, coalesced } from "../api.js";
import { $, attempt } from "../dom.js";
import { audition } from "../sound/player.js";
import { withNotes } from "../state/merging.js";
import { hasBand } from "../state/songs.js";
import { edit, set, work } from "../state/store.js";
import { TINY, exact, extent, overlap, overlapsAny, within } from "../state/time.js";
import { drawNotes } from "./roll.js";
import { dragSelection } from "./ruler.js";
import { placeOf, reveal, view } from "./view.js";

const STEP = 0.25, GRIP_PX = 7, VELOCITY = 80;
const editor = $("editor");
const snapped = (time) => Math.round(time / STEP) * STEP;

export const tool = () => document.querySelector("[name=tool]:checked").value;

/** The start of the note that keys act on. */
let selected = null, lastLength = 1;
/**
 * The note that was moved last, the melody that this gave, and the song as it lies under that
 * note. While the same note is moved on, those that it passed over come back.
 */
let lifted = null;

export const drawMelody = () => drawNotes(work(), selected);
/** Whether the melody as it is now came from an edit here. */
export const isEditedByHand = () => lifted?.notes === work().source.notes;

/** The song without a note, and the syllables and the lock that go with that note. */
function lift(note) {
  if (note && isEditedByHand() && lifted.note === note) return lifted.under;
  const { notes, lyrics } = work().source;
  return {
    notes: notes.filter((each) => each !== note),
    lyrics: lyrics.filter(([start]) => start !== note?.[1]),
    syllables: lyrics.filter(([start]) => start === note?.[1]),
  };
}

/** Whether a note would lie on another that is locked. */
function meetsLock(under, note) {
  const { locked_notes, locked_bars } = work();
  const isLocked = (each) => locked_notes.includes(each[1]) || overlapsAny(extent(each), locked_bars);
  return under.notes.some((each) => overlap(extent(each), extent(note)) && isLocked(each));
}

/** The song with `note` in place of `old`. A melody's notes never overlap, so others yield. */
function edited(under, old, note) {
  const { source, locked_notes } = work(), [start, end] = note ? extent(note) : [-1, -1], moved = new Map();
  const others = under.notes.flatMap((each) => {
    const [pitch, on, , velocity] = each, off = extent(each)[1];
    if (!overlap([on, off], [start, end])) return [each];
    if (on < start - TINY) return [[pitch, on, exact(start - on), velocity]];
    if (off <= end + TINY) return [];
    moved.set(on, end);
    return [[pitch, end, exact(off - end), velocity]];
  });
  const own = note ? under.syllables.map(([, ...rest]) => [start, ...rest]) : [];
  const theirs = under.lyrics.map(([on, ...rest]) => [moved.get(on) ?? on, ...rest]).filter(([on]) => !own.length || on !== start);
  const notes = (note ? [...others, note] : others).sort((a, b) => a[1] - b[1]);
  const locks = old && locked_notes.includes(old[1]) ? [...locked_notes.filter((each) => each !== old[1]), ...(note ? [start] : [])] : locked_notes;
  return { source: withNotes(source, notes, [...theirs, ...own].sort((a, b) => a[0] - b[0])), locked_notes: locks };
}

function commit(old, note, under = lift(old)) {
  const changes = edited(under, old, note);
  lifted = { note, under, notes: changes.source.notes };
  selected = note?.[1] ?? null;
  edit(changes);
  followKey();
}

/** A key that was only guessed from the melody is guessed again as the melody changes. */
const followKey = coalesced(() => attempt("stage-error", async () => {
  const { source } = work();
  if (!source.key_estimated || source.keys.length > 1 || source.chords.length || hasBand(work())) return;
  const { keys } = await call("tune", { notes: source.notes }), now = work().source;
  if (now.notes === source.notes && now.key_estimated && String(keys) !== String(now.keys)) set({ source: { ...now, keys } });
}));

function toggleLock([, start]) {
  const locks = work().locked_notes;
  edit({ locked_notes: locks.includes(start) ? locks.filter((each) => each !== start) : [...locks, start] });
}

function noteAt({ time, pitch }, reach = 0) {
  return work().source.notes.find(([own, start, length]) => Math.abs(own - pitch) <= reach && start <= time && time < start + length);
}

/** A new note, which ends before the next one starts. */
function newNote(pitch, start, velocity = VELOCITY) {
  const next = work().source.notes.find((note) => note[1] > start + TINY)?.[1] ?? Infinity;
  return [pitch, start, exact(Math.min(lastLength, next - start)), velocity];
}

editor.onpointerdown = (down) => {
  if (down.button || down.ctrlKey) return;
  const from = placeOf(down), old = noteAt(from, tool() === "lock" ? 2 : 0);
  if (tool() === "lock") return old && toggleLock(old);
  if (tool() === "select" && !old) return dragSelection(down, editor);
  const first = old ?? newNote(from.pitch, Math.floor(from.time * 2) / 2), under = lift(old), { notes } = work().source;
  if (meetsLock(under, first)) return;
  const stretches = !old || from.time > extent(old)[1] - Math.min(GRIP_PX / view.px, old[2] / 3);
  let note = first;
  const show = () => drawNotes(edited(under, old, note), (selected = note[1]));
  audition([[note[0]]], "melody", 0.25);
  show();
  editor.setPointerCapture(down.pointerId);
  editor.onpointermove = (move) => {
    if (note === first && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < 4) return;
    const to = placeOf(move), [pitch, start, length, velocity] = first;
    const next = stretches
      ? [pitch, start, Math.max(snapped(to.time - start), STEP), velocity]
      : [to.pitch, exact(Math.max(start + snapped(to.time - from.time), 0)), length, velocity];
    if (meetsLock(under, next)) return;
    if (next[0] !== note[0]) audition([[next[0]]], "melody", 0.2);
    note = next;
    show();
  };
  editor.onlostpointercapture = () => {
    editor.onpointermove = editor.onlostpointercapture = null;
    if (String(note) === String(old) || notes !== work().source.notes) return drawMelody();
    lastLength = note[2];
    commit(old, note, under);
  };
};

editor.oncontextmenu = (event) => {
  const old = tool() !== "lock" && noteAt(placeOf(event), 1);
  if (!old) return;
  event.preventDefault();
  commit(old, null);
};

/** Adds a note in the first rest after another, so that it replaces none. */
function addAfter(index) {
  const { notes } = work().source;
  const before = notes.find((note, at) => at >= index && (notes[at + 1]?.[1] ?? Infinity) - extent(note)[1] >= STEP - TINY);
  commit(null, before ? newNote(before[0], extent(before)[1], before[3]) : newNote(67, 0));
}

/** Moves a note by steps until it lies on no locked note. */
function move(old, direction) {
  const under = lift(old);
  for (let start = exact(old[1] + direction * STEP); start >= 0; start = exact(start + direction * STEP)) {
    if (!meetsLock(under, old.with(1, start))) return commit(old, old.with(1, start), under);
  }
}

function stretch(old, direction) {
  const note = old.with(2, exact(Math.max(old[2] + direction * STEP, Math.min(STEP, old[2]))));
  if (!meetsLock(lift(old), note)) commit(old, note);
}

function select(note) {
  selected = note?.[1] ?? null;
  drawMelody();
}

editor.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey) return;
  const { key, shiftKey, altKey } = event, { notes } = work().source;
  const index = notes.findIndex((note) => note[1] === selected), old = notes[index];
  const across = { ArrowLeft: -1, ArrowRight: 1 }[key], up = { ArrowUp: 1, ArrowDown: -1 }[key];
  if (across && !(old && (shiftKey || altKey))) select(notes[within(index + across, 0, notes.length - 1)]);
  else if (old && key.toLowerCase() === "l") toggleLock(old);
  else if (tool() === "lock") return;
  else if (key === "Enter") addAfter(old ? index : notes.length - 1);
  else if (!old) return;
  else if (across) (shiftKey ? stretch : move)(old, across);
  else if (up) commit(old, old.with(0, within(old[0] + up * (shiftKey ? 12 : 1), 0, 127)));
  else if (key === "Delete" || key === "Backspace") {
    commit(old, null);
    select(notes[index - 1] ?? notes[index + 1]);
  } else return;
  event.preventDefault();
  const now = work().source.notes.find((note) => note[1] === selected);
  if (!now) return;
  reveal(selected, now[0]);
  audition([[now[0]]], "melody", 0.2);
};
