// Other chords for the chosen place in the song: suggested ones, and those of the map.

import { call, coalesced } from "../api.js";
import { $, attempt, h, refill, sentence, withSigns } from "../dom.js";
import { audition } from "../sound/player.js";
import { chosenTime, nameOfPlace } from "../stage/lane.js";
import { view } from "../stage/view.js";
import { watch, work } from "../state/store.js";
import { barAt, inForce } from "../state/time.js";
import { placeChord } from "../state/typing.js";
import { showTab, whenShown } from "./tabs.js";

/** The radius of the map's ring for each quality, in percent. The angles are the embedding's. */
const RINGS = [45, 35, 25];

/** `passage` is the chord among its neighbours. */
function chip(chord, passage, time) {
  const name = withSigns(chord.name), hear = () => audition(passage.filter(Boolean).map(({ pitches }) => pitches));
  return h("span", { class: "chip" },
    h("button", { "aria-label": `Hear ${name}`, onclick: hear }, name),
    h("button", { "aria-label": `Use ${name}`, onclick: () => placeChord(time, chord) }, "Use"));
}

const suggest = coalesced(async () => {
  const { source: { chords, keys }, controls } = work(), time = chosenTime();
  $("chord-place").textContent = time === null
    ? "Click a bar, or a chord under the melody. Then type a chord, or choose one here."
    : sentence(`the chord in ${nameOfPlace(time)}: type it, or choose one here or on the map.`);
  const before = chords.filter(({ start }) => start < time), after = chords.filter(({ start }) => start > time);
  const own = chords.find(({ start }) => start === time);
  let found;
  if (time !== null && chords.some(({ pitches }) => pitches.length)) {
    const names = [...before, own ?? before.at(-1) ?? { name: "N.C." }, ...after].map(({ name }) => name);
    const asked = { chords: names, index: before.length, key: inForce(keys, time), style: controls.style || null };
    found = await attempt("chords-error", () => call("chords/suggest", asked));
  }
  if (time !== chosenTime() || chords !== work().source.chords) return;
  const following = found && Math.min(after[0]?.start ?? Infinity, barAt(view.bars, time).span[1]);
  refill($("substitutes"), found?.substitutes.map((chord) => chip(chord, [before.at(-1), chord, after[0]], time)) ?? []);
  refill($("next"), found?.next.map((chord) => chip(chord, [own ?? before.at(-1), chord], following)) ?? []);
});

const notesOf = ({ pitches }) => String([...new Set(pitches.map((pitch) => pitch % 12))].sort());
let points;

async function drawMap() {
  points ??= await call("chords/map");
  const used = new Set(work().source.chords.map(notesOf));
  refill($("map"), points.map((point, index) => {
    const reach = RINGS[Math.floor(index / 12)] / Math.hypot(point.x, point.y);
    const onclick = () => {
      audition([point.pitches]);
      if (chosenTime() !== null) placeChord(chosenTime(), point);
    };
    const style = { left: `${50 + reach * point.x}%`, top: `${50 - reach * point.y}%` };
    return h("button", { style, class: used.has(notesOf(point)) ? "used" : "", onclick }, withSigns(point.name));
  }));
}

const draw = whenShown("chords", () => {
  suggest();
  attempt("chords-error", drawMap);
});
watch((p) => [p.source.chords, p.source.keys, p.controls.style], draw);
addEventListener("chordchosen", draw);
// An empty song stays at the controls that write its melody.
addEventListener("chordpressed", () => work().source.notes.length && showTab("chords"));
