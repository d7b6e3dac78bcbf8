// What the server knows about playing a song: its beats, its band and the notes of its chords.

import { call } from "../api.js";
import { backingOf } from "../state/songs.js";
import { barsOf } from "../state/time.js";

const MOST_ANSWERS = 40;
const answers = new Map(), beats = new Map();

/** The promise of an answer, which is asked for only if it isn't among the last few. */
function remembered(key, ask) {
  const text = JSON.stringify(key);
  const answer = answers.get(text) ?? ask().catch((error) => {
    answers.delete(text);
    throw error;
  });
  answers.delete(text);
  answers.set(text, answer);
  if (answers.size > MOST_ANSWERS) answers.delete(answers.keys().next().value);
  return answer;
}

/** When each of a meter's beats starts within its bar, or undefined until `fetchBeats` has it. */
export const beatsOf = (meter) => beats.get(meter);

export const fetchBeats = (meter) => remembered(meter, async () => {
  const lengths = await call(`beats?${new URLSearchParams({ meter })}`);
  let time = 0;
  return beats.set(meter, lengths.map((length) => (time += length) - length)).get(meter);
});

function voiceOf({ is_drum, program, name, notes }) {
  if (is_drum) return "drums";
  const isLow = notes.reduce((sum, [pitch]) => sum + pitch, 0) < 46 * notes.length;
  return isLow || (program >= 32 && program < 40) || /\bbass\b/i.test(name) ? "bass" : "chords";
}

const eventsOf = (tracks) => tracks.flatMap((track) => {
  const voice = voiceOf(track);
  return track.notes.map((note) => [voice, ...note]);
});

const bandOf = (tune) => (tune.file || tune.band
  ? remembered([tune.file, tune.band], () => call("tracks", tune).then(eventsOf)) : []);

const chordsOf = (tune) => (tune.chords.length
  ? remembered([tune.chords, tune.meters, tune.file, barsOf(tune).length], () => call("chords/tracks", tune).then(eventsOf)) : []);

/** The notes that play under a song's melody, each as [voice, pitch, start, length, velocity]. */
export async function backingEvents(song) {
  const backing = backingOf(song);
  if (backing === "none") return [];
  const [band, chords] = await Promise.all([bandOf(song.source), backing === "tracks" ? [] : chordsOf(song.source)]);
  return [...(backing === "chords" ? band.filter(([voice]) => voice === "drums") : band), ...chords];
}
