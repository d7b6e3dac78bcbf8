// Songs, and the list of kept ones. A song is a tune with all the work on it: its tempo, its
// backing, its locks and its cards. Kept songs never change, and are referred to by their ids.

import { call } from "../api.js";
import { edit, work } from "./store.js";
import { within } from "./time.js";

/** The reference to the current song. */
export const CURRENT = "song";

export const songOf = (source, tempo = source.tempos[0][1]) =>
  ({ source, tempo, backing: "tracks", locked_notes: [], locked_bars: [], results: [] });

export const onlySong = ({ source, tempo, backing, locked_notes, locked_bars, results }) =>
  ({ source, tempo, backing, locked_notes, locked_bars, results });

export const titleOf = ({ source }) => source.title || "Untitled";
export const hasBand = ({ source }) => source.band_end > 0;

/** What is heard under a song: "tracks", "chords", "both" or "none". */
export const backingOf = (song) => (hasBand(song) || song.backing === "none" ? song.backing : "chords");

/** The backing in which new chords are heard. A band stays, so that an export has it. */
export function backingWithChords(song) {
  if (hasBand(song)) return song.backing === "chords" ? "chords" : "both";
  return song.backing === "none" ? "chords" : song.backing;
}

/** A song's tune with its opening tempo, and its later ones in proportion. */
export function asHeard({ source, tempo }) {
  const own = source.tempos[0][1];
  if (own === tempo) return source;
  return { ...source, tempos: source.tempos.map(([start, each]) => [start, within((each * tempo) / own, 1, 10_000)]) };
}

/** The examples, in the form of kept songs. */
export const examples = [];

export async function loadExamples() {
  for (const tune of await call("examples")) {
    examples.push({ ...songOf(tune), id: `example:${tune.title}`, name: `${tune.title} (example)` });
  }
}

/** The song that a reference names, if it is still there. */
export function find(reference, project = work()) {
  return reference === CURRENT ? project : [...project.kept, ...examples].find(({ id }) => id === reference);
}

export function equal(a, b) {
  if (a === b) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => equal(a[name], b[name]));
}

export function unusedName(kept, wanted) {
  let name = wanted;
  for (let number = 2; kept.some((each) => each.name === name); number++) name = `${wanted} ${number}`;
  return name;
}

/**
 * The kept songs with one more, and its id. If the same music at the same tempo is there already,
 * that entry gains the song's locks and cards instead.
 */
export function shelved(kept, song, name = song.name ?? titleOf(song)) {
  const old = kept.find((each) => each.tempo === song.tempo && equal(each.source, song.source));
  if (!old) {
    const id = crypto.randomUUID();
    return { id, kept: [...kept, { ...onlySong(song), id, name: unusedName(kept, name) }] };
  }
  const both = (field) => [...song[field], ...old[field].filter((a) => !song[field].some((b) => equal(a, b)))];
  const entry = { ...old, results: both("results"), locked_notes: both("locked_notes"), locked_bars: both("locked_bars") };
  return { id: old.id, kept: equal(entry, old) ? kept : kept.with(kept.indexOf(old), entry) };
}

const isEmpty = ({ source, results }) => !(source.notes.length || source.chords.length || results.length);

/** The changes that put the current song into Kept, and its id there. */
export function putAway(project) {
  return isEmpty(project) ? { kept: project.kept, id: null } : shelved(project.kept, project);
}

/** The changes that make a song the current one. */
export const opening = (song) => ({ ...onlySong(song), identity: Symbol(), selection: null, typed_chords: [] });

/** Makes a song the current one. The one before it goes to Kept, whole. */
export function open(song) {
  edit({ ...opening(song), kept: putAway(work()).kept });
}

/** The kept songs of one project, with all the songs of another. */
export function joined(own, other) {
  const isCurrent = (song) => equal(onlySong(song), onlySong(own));
  const songs = [...other.kept, ...(isEmpty(other) || isCurrent(other) ? [] : [other])];
  return songs.reduce((kept, song) => shelved(kept, song).kept, own.kept);
}

/** Keeps a song as it sounds, without its cards, and says where it is. */
export function keep(song, name) {
  const { kept, id } = shelved(work().kept, { ...song, results: [] }, name);
  edit({ kept });
  dispatchEvent(new CustomEvent("kept", { detail: id }));
}

/** Some bars of a song, with its band, as a song of their own. */
export async function excerpt(song, span) {
  return { ...songOf(await call("excerpt", { tune: asHeard(song), span })), backing: song.backing };
}
