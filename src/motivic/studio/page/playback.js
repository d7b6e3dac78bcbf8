// Asks the server how meters are counted and how chords are played.

import { call } from "./api.js";

const beats = new Map(), askedBeats = new Map(), chordNotes = new WeakMap();

/** When each of a meter's beats starts within its bar, or undefined until `fetchBeats` has it. */
export const beatsOf = (meter) => beats.get(meter);

export function fetchBeats(meter) {
  const store = (lengths) => {
    let time = 0;
    return beats.set(meter, lengths.map((length) => (time += length) - length)).get(meter);
  };
  const forget = (error) => {
    askedBeats.delete(meter);
    throw error;
  };
  if (!askedBeats.has(meter)) askedBeats.set(meter, call(`beats?${new URLSearchParams({ meter })}`).then(store, forget));
  return askedBeats.get(meter);
}

/** The tune with the notes that play its chord symbols, as `chordNotes`. */
export async function playable(tune) {
  const { notes, chords, meters, keys } = tune;
  if (chords.length && !chordNotes.has(tune)) {
    // Only the last note is sent: it says where the tune ends.
    chordNotes.set(tune, await call("chords/notes", { notes: notes.slice(-1), chords, meters, keys }));
  }
  return { ...tune, chordNotes: chordNotes.get(tune) };
}
