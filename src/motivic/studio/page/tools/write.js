// Asks for anything in the selected bars: Vary, Fill, Continue, Ornament, Simplify or Harmonize,
// or a topline for a song that has only chords.

import { call } from "../api.js";
import { $, lines, onPress, showError, showValue } from "../dom.js";
import { reveal } from "../stage/view.js";
import { baseOf, isAboutChords, previewer } from "../state/merging.js";
import { edit, endGroup, set, watch, work } from "../state/store.js";
import { TINY, barsIn, barsOf, melodyEnd, nameOfBars, notesIn, outside, overlapsAny, passesOf, spanOf } from "../state/time.js";
import { dropTyped, faultAt, readTyped, typeChords, typedAt } from "../state/typing.js";
import { playCard } from "./results.js";

/** The cards of this many requests are kept. */
const MOST_RESULTS = 6;

const melodyBars = (tune) => barsOf(tune, { end: melodyEnd(tune) });
const numbers = (bars) => [...new Set(bars.map(({ number }) => number))];
const isEmpty = (tune, { span }) => !notesIn(tune.notes, span).length;
const isFree = ({ locked_bars }, { span }) => !overlapsAny(span, locked_bars);

function filling(song, bars) {
  const free = bars.filter((bar) => isFree(song, bar));
  if (!free.length) throw new Error("every bar to write is locked");
  return { bars: free, asked: { verb: "fill", bars: numbers(free), end: spanOf(free)[1] } };
}

/** The bars that a verb changes, if it has notes to work on. */
function existing(verb, song) {
  const { source, selection } = song, all = melodyBars(source);
  const chosen = selection ? barsIn(source, selection).filter(({ span }) => span[0] < spanOf(all)[1] - TINY) : all;
  const bars = chosen.slice(chosen.findIndex((bar) => selection || !isEmpty(source, bar))).filter((bar) => isFree(song, bar));
  if (chosen.every((bar) => isEmpty(source, bar))) throw new Error("the selected bars have no notes: try Fill");
  if (!bars.length) throw new Error(selection ? "the selected bars are locked" : "every bar is locked");
  // Only `vary` can be told which bars to change. The others' results are used in those bars alone.
  if (verb === "vary") return { bars, asked: { verb, bars: selection && numbers(chosen) } };
  return { bars, asked: { verb }, held: selection ? outside(passesOf(source, selection)) : [] };
}

/** For each verb: the `bars` that its cards show, what is `asked` of the server, and any `held` spans. */
const PLANS = {
  vary: (song) => existing("vary", song),
  ornament: (song) => existing("ornament", song),
  simplify: (song) => existing("simplify", song),
  harmonize: (song) => existing("harmonize", song),

  /** Without a selection, the melody's empty bars, or all of it if it has none. */
  fill(song) {
    const { source, selection } = song;
    if (selection) return filling(song, barsIn(source, selection));
    const bars = melodyBars(source).filter(({ span }) => span[1] > source.notes[0][1] + TINY);
    const empty = bars.filter((bar) => isEmpty(source, bar));
    return filling(song, empty.length ? empty : bars);
  },

  /** The bars after the selection or the melody, or the selected ones if those are after it. */
  continue(song) {
    const { source, selection, controls } = song, own = melodyBars(source), end = spanOf(own)[1];
    const isAfter = selection && selection[0] >= end - TINY;
    if (selection && selection[1] < end - TINY) {
      return filling(song, barsOf(source, { end: selection[1], spare: controls.bars }).slice(-controls.bars));
    }
    const all = isAfter ? barsOf(source, { end: selection[1] }) : barsOf(source, { end, spare: controls.bars });
    // The last bar is shown too, since it may gain a pickup.
    return { bars: all.slice(own.length - 1), asked: { verb: "extend", count: all.length - own.length } };
  },

  topline({ source }) {
    if (faultAt(null)) throw faultAt(null);
    if (!source.chords.length) throw new Error("type some chords first, such as C | Am | F | G7");
    return { bars: barsOf(source), asked: { verb: "topline", count: barsOf(source).length } };
  },
};

/** The cards that change the song, each in another way. */
function distinct(song, results) {
  const preview = previewer(song, results);
  const form = ({ source }) => (isAboutChords(results) ? JSON.stringify(source.chords.map(({ start, name }) => [start, name])) : String(source.notes));
  const seen = new Set([form(song)]);
  return results.cards.filter((card) => seen.size < seen.add(form(preview(card))).size);
}

async function ask(verb) {
  if (work().typed_chords.length) await readTyped();
  const song = work(), { source, controls } = song, { bars, asked, held = [] } = PLANS[verb](song);
  const known = asked.verb === "vary" ? melodyBars(source) : [], locked = new Set(song.locked_notes);
  const { cards, remarks } = await call("results", {
    ...asked, tune: source, controls,
    lock_bars: numbers(known.filter((bar) => !isFree(song, bar))),
    lock_notes: source.notes.flatMap((note, index) => (locked.has(note[1]) ? [index] : [])),
  });
  if (work().identity !== song.identity) return;
  const span = spanOf(bars);
  const results = { verb, span, held, cards, remarks, base: baseOf({ verb }, source) };
  results.cards = distinct(song, results);
  if (!results.cards.length) throw new Error(lines(remarks) || `${verb} finds nothing to change in ${nameOfBars(source, span)}`);
  edit({ results: [results, ...work().results].slice(0, MOST_RESULTS) });
  // All else waits for the cards to be drawn.
  requestAnimationFrame(() => setTimeout(() => {
    $("results").querySelector(".card")?.scrollIntoView({ block: "nearest" });
    reveal(span[0]);
    playCard(results.cards, results.cards[0]);
  }));
}

for (const verb of Object.keys(PLANS)) onPress(verb, "write-error", () => ask(verb));

const fields = [...document.querySelectorAll("[data-control]")];
for (const field of fields) {
  const { control } = field.dataset, isNumber = typeof work().controls[control] === "number";
  field.oninput = () => {
    const value = field.type === "checkbox" ? field.checked : isNumber ? Number(field.value) : field.value;
    if (field.validity.valid) set({ controls: { ...work().controls, [control]: value } });
  };
  field.onblur = () => showControls(work());
}

function showControls({ controls }) {
  for (const field of fields) {
    const value = controls[field.dataset.control];
    if (field.type === "checkbox") field.checked = value;
    else showValue(field, value);
  }
  const both = controls.way.startsWith("concept");
  $("residual-label").hidden = !both;
  $("amount-name").textContent = both ? "Rhythm" : "Amount";
  $("any-note").disabled = controls.way === "keep pitches";
  $("show-words").classList.toggle("on", !!controls.words.trim());
}
watch((p) => [p.controls], showControls);

function showWords(on) {
  $("words-label").hidden = !on;
  $("show-words").ariaExpanded = on;
}
$("show-words").onclick = () => showWords($("words-label").hidden);

/** A tune's chords as they would be typed. */
function progressionOf(tune) {
  const named = barsOf(tune).map(({ span }) => tune.chords.filter(({ start }) => start >= span[0] && start < span[1]));
  return tune.chords.length ? named.map((chords) => chords.map(({ name }) => name).join(" ") || "%").join(" | ") : "";
}
$("progression").oninput = ({ target }) => typeChords(null, target.value);
$("progression").onkeydown = ({ key }) => key === "Enter" && $("topline").click();
$("progression").onblur = async () => {
  endGroup();
  await readTyped();
  if (faultAt(null)) showError("write-error", faultAt(null));
};
addEventListener("chordread", () => ($("progression").ariaInvalid = !!faultAt(null)));
watch((p) => [p.source], ({ source }) => {
  if (source.notes.length) dropTyped(null);
  else showValue($("progression"), typedAt(null)?.[1] ?? progressionOf(source));
});

watch((p) => [p.identity, !p.source.notes.length], ({ source, controls }) => {
  $("write").classList.toggle("no-melody", !source.notes.length);
  showWords(!source.notes.length || !!controls.words.trim());
});
watch((p) => [p.source, p.selection], ({ source, selection }) => {
  $("scope").textContent = selection ? `Selected: ${nameOfBars(source, selection)}` : "Working on the whole song";
  $("select-none").hidden = !selection;
  $("replace").disabled = !source.chords.length;
});
$("select-none").onclick = () => set({ selection: null });
