// The cards that Vary and the other verbs gave. Each shows the song as it would be with that card
// in use, and is drawn again when the song changes.

import { $, counted, h, lines, once, refill, sentence, withSigns } from "../dom.js";
import { handOver, play } from "../sound/player.js";
import { isAboutChords, newChords, newNotes, previewer, using } from "../state/merging.js";
import { keep, titleOf } from "../state/songs.js";
import { edit, watch, work } from "../state/store.js";
import { barsIn, barsOf, holds, nameOfBars, notesIn, overlap, overlapsAny, songEnd, spanOf } from "../state/time.js";
import { card } from "./cards.js";
import { rangeOf } from "./picture.js";

/** A set of results is known by its list of cards, which stays the same object as they are used. */
const resultsWith = (cards) => work().results.find((each) => each.cards === cards);

/** A card in place: its bars, with one before and one after. */
const describer = (cards, own) => () => {
  const results = resultsWith(cards);
  if (!results) return null;
  const song = previewer(work(), results)(own), bars = barsOf(song.source, { end: Math.max(songEnd(song.source), results.span[1]) });
  const [first, last] = ["findIndex", "findLastIndex"].map((find) => bars[find]((bar) => overlap(bar.span, results.span)));
  const around = bars.slice(Math.max(first - 1, 0), last + 2);
  return { song, inPlace: true, span: around.length < bars.length ? spanOf(around) : undefined };
};

export const playCard = (cards, own) => play(own, describer(cards, own));

function use(cards, own) {
  edit(using(work(), resultsWith(cards), own));
  handOver();
}

const starting = (notes, span) => notes.filter((note) => holds(span, note[1]));

/** What a card would change in its bars, in a few words. */
function summary(song, { verb, span }, tune, fresh) {
  const { source } = song;
  if (isAboutChords({ verb })) {
    const count = (a, b) => newChords(a.chords, b.chords).filter(({ start }) => holds(span, start)).length;
    return count(tune, source) ? `${count(tune, source)} new` : count(source, tune) ? "fewer" : "in use";
  }
  const [before, after] = [source, tune].map(({ notes }) => starting(notes, span));
  const added = after.length - before.length;
  if (!fresh.length && !added) return "in use";
  if (["ornament", "simplify"].includes(verb) && added) return `${added > 0 ? "+" : "−"}${counted(Math.abs(added), "note")}`;
  if (["topline", "continue"].includes(verb) || !fresh.length) return counted(after.length, "note");
  const free = after.filter((note) => !overlapsAny([note[1], note[1] + note[2]], song.locked_bars));
  return `${Math.ceil((100 * fresh.length) / Math.max(free.length, fresh.length))}% new`;
}

/** A tune's chords in some bars, with those that are new marked. */
function chordLine(tune, bars, old) {
  const fresh = new Set(newChords(tune.chords, old));
  return h("p", { class: "names" }, bars.map(({ span }) => {
    const own = tune.chords.filter(({ start }) => holds(span, start));
    const names = own.map((chord) => h("span", { class: fresh.has(chord) ? "new" : "" }, withSigns(chord.name)));
    return h("span", {}, names.length ? names : "–");
  }));
}

function drawn(song, results) {
  const { verb, span, cards, remarks } = results, songs = cards.map(previewer(song, results));
  const bars = barsIn(song.source, span), old = notesIn(song.source.notes, span), shown = songs.map(({ source }) => notesIn(source.notes, span));
  const range = rangeOf(shown.flat()), place = nameOfBars(song.source, span), heading = `${sentence(verb)}, ${place}`;
  const discard = () => edit({ results: work().results.filter((each) => each.cards !== cards) });
  return h("section", { class: `results ${verb}`, "aria-label": heading },
    h("div", { class: "row" }, h("h2", {}, heading), h("p", { class: "remarks" }, lines(remarks)),
      h("button", { class: "quiet end", "aria-label": `Discard ${heading}`, onclick: once(discard) }, "Discard")),
    h("div", { class: "cards" }, cards.map((own, index) => {
      const { source } = songs[index], name = `${verb} ${index + 1}`, describe = describer(cards, own);
      const fresh = starting(newNotes(shown[index], old), span), words = summary(song, results, source, fresh);
      const element = card({
        key: own, describe, name, song: songs[index], suffix: name, caption: `${index + 1} · ${words}`,
        drawing: { span, range, fresh, bars },
        detail: isAboutChords(results) && chordLine(source, bars, song.source.chords),
        actions: { Use: () => use(cards, own), Keep: () => keep(describe().song, `${titleOf(work())}, ${name}`) },
      });
      element.classList.toggle("used", words === "in use");
      return element;
    })));
}

/** The elements of the results, for as long as the song stays the same. */
let sections = new WeakMap(), drawnFor = [];
const musicOf = ({ source, locked_notes, locked_bars }) => [source.notes, source.chords, locked_notes, locked_bars];

watch((p) => [p.results, ...musicOf(p)], (song) => {
  if (musicOf(song).some((part, index) => part !== drawnFor[index])) [sections, drawnFor] = [new WeakMap(), musicOf(song)];
  refill($("results"), song.results.map((each) => sections.get(each) ?? sections.set(each, drawn(song, each)).get(each)));
});
