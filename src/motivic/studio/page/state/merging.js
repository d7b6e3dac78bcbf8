// A card is an edit to a song, and not a copy of it. Using one changes the notes or chords that it
// is about, apart from any that are locked or that were edited after the card was made.

import { backingWithChords } from "./songs.js";
import { TINY, barAt, barsOf, exact, extent, holds, meterLength, overlapsAny, passesOf, songEnd, union } from "./time.js";

const noteKey = ([pitch, start, length]) => `${pitch} ${Math.round(start / TINY)} ${Math.round(length / TINY)}`;
const chordKey = ({ start, name }) => `${start} ${name}`;

function missingFrom(others, items, key) {
  const known = new Set(others.map(key));
  return items.filter((item) => !known.has(key(item)));
}

/** Those of some notes that are not among the `old`. */
export const newNotes = (notes, old) => (notes === old ? [] : missingFrom(old, notes, noteKey));
export const newChords = (chords, old) => missingFrom(old, chords, chordKey);

export const isAboutChords = ({ verb }) => verb === "harmonize";

/** What a set of results remembers of the tune that it was made for. */
export const baseOf = (results, { notes, chords }) => (isAboutChords(results) ? { chords } : { notes });

/** Where a tune differs from the base of some results. A chord counts to the end of its bar at most. */
function changedSpans(results, tune) {
  if (!isAboutChords(results)) {
    const { notes } = results.base;
    return [...newNotes(tune.notes, notes), ...newNotes(notes, tune.notes)].map(extent);
  }
  const spans = (chords, old) => newChords(chords, old).map(({ start }) => {
    const next = chords.find((chord) => chord.start > start)?.start ?? Infinity;
    return [start, Math.min(next, barAt(barsOf(tune, { end: start + 1 }), start).span[1])];
  });
  return [...spans(tune.chords, results.base.chords), ...spans(results.base.chords, tune.chords)];
}

/** A tune with another melody. Syllables that are left without a note go. */
export function withNotes(tune, notes, lyrics) {
  const starts = new Set(notes.map((note) => note[1])), bar = meterLength(tune.meters[0][1]);
  const pickup = tune.pickup && notes[0]?.[1] > 0 && notes[0][1] < bar && extent(notes.at(-1))[1] > bar;
  return { ...tune, notes, lyrics: lyrics.filter(([start]) => starts.has(start)), pickup, changed: null };
}

/** The card's melody, and the song's own wherever that is `held` or locked. */
export function mergedNotes(song, card, held = []) {
  const { source } = song, spans = union([...held, ...song.locked_bars]), locked = new Set(song.locked_notes);
  const stay = source.notes.filter((note) => locked.has(note[1]) || overlapsAny(extent(note), spans));
  const blocked = union([...spans, ...stay.map(extent)]);
  const come = card.notes.flatMap((note) => {
    const [pitch, start, length, velocity] = note, next = blocked.find(([, end]) => end > start + TINY);
    if (!next || next[0] >= start + length - TINY) return [note];
    return holds(next, start) ? [] : [[pitch, start, exact(next[0] - start), velocity]];
  });
  const isBlocked = ([start]) => blocked.some((span) => holds(span, start));
  const lyrics = [...source.lyrics.filter(isBlocked), ...card.lyrics.filter((each) => !isBlocked(each))];
  return withNotes(source, [...stay, ...come].sort((a, b) => a[1] - b[1]), lyrics.sort((a, b) => a[0] - b[0]));
}

/** The card's chords, and the song's own wherever those are `held` or locked. */
export function mergedChords(song, card, held = []) {
  const { source } = song, spans = union([...held, ...song.locked_bars]), chords = [];
  const edges = spans.flat().filter((time) => time < songEnd(source));
  const times = new Set([...edges, ...[...source.chords, ...card.chords].map(({ start }) => start)]);
  for (const time of [...times].sort((a, b) => a - b)) {
    const from = spans.some((span) => holds(span, time)) ? source : card;
    const chord = from.chords.findLast(({ start }) => start <= time) ?? { name: "N.C.", pitches: [] };
    if (chord.start === time || chord.name !== (chords.at(-1)?.name ?? "N.C.")) chords.push({ ...chord, start: time });
  }
  return { ...source, chords };
}

/** A function that gives the song as it would be with one of the results' cards in use. */
export function previewer(song, results) {
  const held = [...results.held, ...changedSpans(results, song.source)];
  if (!isAboutChords(results)) return (card) => ({ ...song, source: mergedNotes(song, card, held) });
  return (card) => ({ ...song, source: mergedChords(song, card, held), backing: backingWithChords(song) });
}

/**
 * The changes that use a card. For other cards of the same bars, this is a choice that they may
 * replace. For all the rest it is an edit, which they leave alone.
 */
export function using(song, used, card) {
  const { source, backing } = previewer(song, used)(card);
  const results = song.results.map((each) => {
    const isRival = each.span[0] >= used.span[0] && each.span[1] <= used.span[1];
    if (!isRival || isAboutChords(each) !== isAboutChords(used)) return each;
    const own = passesOf(source, each.span);
    const now = each === used ? [] : changedSpans({ ...each, base: song.source }, source);
    const held = [...each.held, ...changedSpans(each, song.source), ...now.filter((span) => !overlapsAny(span, own))];
    return { ...each, held: union(held), base: baseOf(each, source) };
  });
  return { source, backing, results };
}
