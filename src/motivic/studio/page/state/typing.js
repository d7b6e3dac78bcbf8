// Chords as they are typed. The text is part of the project at once, so nothing typed is lost,
// and it becomes a chord of the song when the server has read it.

import { call, coalesced } from "../api.js";
import { backingWithChords } from "./songs.js";
import { edit, set, watch, work } from "./store.js";

const RETRY_MS = 2000;
/** The error of each entry of `typed_chords` that is no chord. */
const faults = new WeakMap();
/** For each entry, the chords to go back to if it is no chord. */
const fallbacks = new WeakMap();

/** The entry for a time. The time null stands for a whole progression. */
export const typedAt = (time) => work().typed_chords.find(([start]) => start === time);
export const faultAt = (time) => faults.get(typedAt(time));

const without = (time) => work().typed_chords.filter(([start]) => start !== time);
export const dropTyped = (time) => typedAt(time) && set({ typed_chords: without(time) });

export function typeChords(time, text, fallback) {
  const entry = [time, text];
  fallbacks.set(entry, fallback);
  set({ typed_chords: [...without(time), entry] });
}

/** Puts a chord at a time, or with none takes away the one that is there. */
export function placeChord(time, chord, group) {
  const { source } = work(), old = source.chords.find(({ start }) => start === time);
  if (old?.name === chord?.name) return;
  const placed = chord ? [{ start: time, name: chord.name, pitches: chord.pitches }] : [];
  const chords = [...source.chords.filter((each) => each !== old), ...placed].sort((a, b) => a.start - b.start);
  edit({ source: { ...source, chords }, backing: backingWithChords(work()) }, group);
}

function placeProgression({ chords, key }) {
  const { source } = work(), keys = source.key_estimated && key ? [[0, key]] : source.keys;
  edit({ source: { ...source, chords, keys }, backing: backingWithChords(work()) }, "progression");
}

/** Reads all that is typed. Whatever uses the song's chords waits for this first. */
export const readTyped = coalesced(async () => {
  const entry = work().typed_chords.find((each) => !faults.get(each)?.status);
  if (!entry) return;
  const [time, text] = entry, meter = time === null ? work().source.meters[0][1] : null;
  let read = { chords: [] };
  try {
    if (text.trim()) read = await call("chords/typed", { text: text.trim(), meter });
    faults.delete(entry);
  } catch (error) {
    faults.set(entry, error);
    read = { chords: error.status ? fallbacks.get(entry) : null };
  }
  if (typedAt(time) === entry) {
    if (!faults.has(entry)) dropTyped(time);
    if (read.chords && time === null) placeProgression(read);
    else if (read.chords) placeChord(time, read.chords[0], `chord ${time}`);
  }
  dispatchEvent(new Event("chordread"));
  if (faults.get(entry)?.status === 0) setTimeout(readTyped, RETRY_MS);
  else readTyped();
});

watch((p) => [p.typed_chords], readTyped);
