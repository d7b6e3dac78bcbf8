// Other chords for the source: one at a time, all at once, or from the map.

import { call, newest } from "./api.js";
import { card, showCards } from "./cards.js";
import { $, attempt, h, onPress, refill } from "./dom.js";
import { audition, play } from "./player.js";
import { change, keepPhrase, watch, work } from "./store.js";
import { showTab, whenShown } from "./tabs.js";
import { TINY, barsOf, firstBar, inForce, withSigns } from "./time.js";

/** The time in the source whose chord is being worked on. */
let chosen = null;
export const chosenTime = () => ($("harmony").hidden ? null : chosen);

export function chooseChord(time) {
  chosen = time;
  showTab("harmony");
  const chord = work().source.chords.find(({ start }) => start === time);
  if (chord) audition([chord.pitches]);
  suggest();
}

/** Puts a chord at a time, or with no name takes it away. */
const setChord = (start, name) => attempt("harmony-error", async () => {
  const { source } = work();
  const others = source.chords.filter((chord) => chord.start !== start);
  const asked = name ? [...others, { start, name }] : others;
  const { chords } = await call("tune", { ...source, chords: asked, accompaniment: [] });
  chosen = start;
  change({ source: withoutBacking({ ...work().source, chords }) });
});

/** Motivic's own accompaniment would go on playing the old chords. A file's own tracks stay. */
function withoutBacking(tune) {
  const own = ({ name, channel }) => channel === null && ["Chords", "Bass"].includes(name);
  return { ...tune, accompaniment: tune.accompaniment.filter((track) => !own(track)) };
}

function chip(answer, heard, start) {
  const name = withSigns(answer.name), onclick = () => audition(heard.filter(Boolean).map((chord) => chord.pitches));
  return h("span", { class: "chip" },
    h("button", { "aria-label": `Hear ${name}`, onclick }, name),
    h("button", { "aria-label": `Use ${name}`, onclick: () => setChord(start, answer.name) }, "Use"));
}

const suggest = newest(async () => {
  const { source } = work(), bars = barsOf(source);
  if (chosen === null || chosen >= bars.at(-1).end) chosen = source.chords[0]?.start ?? bars[+source.pickup].start;
  const time = chosen, bar = bars.findLastIndex(({ start }) => start <= time + TINY);
  const before = source.chords.filter(({ start }) => start < time), after = source.chords.filter(({ start }) => start > time);
  const own = source.chords.find(({ start }) => start === time);
  $("chord-place").textContent = `Chord in bar ${bar + firstBar(source)}`;
  $("chord").value = own?.name ?? "";
  dispatchEvent(new Event("chordchosen"));
  let found = { substitutes: [], next: [] };
  if (source.chords.some((chord) => chord.pitches.length)) {
    const chords = [...before, own ?? { name: "N.C." }, ...after].map((chord) => chord.name);
    const asked = { chords, index: before.length, key: inForce(source.keys, time), style: $("style").value || null };
    found = (await attempt("harmony-error", () => call("chords/suggest", asked))) ?? found;
  }
  if (time !== chosen || source !== work().source) return;
  const following = Math.min(after[0]?.start ?? Infinity, bars[bar].end);
  refill($("substitutes"), found.substitutes.map((answer) => chip(answer, [before.at(-1), answer, after[0]], time)));
  refill($("next"), found.next.map((answer) => chip(answer, [own ?? before.at(-1), answer], following)));
});

const notesOf = ({ pitches }) => String([...new Set(pitches.map((pitch) => pitch % 12))].sort());
let points;

async function drawMap() {
  points ??= await call("chords/map");
  const used = new Set(work().source.chords.map(notesOf));
  refill($("map"), points.map((point, index) => {
    // Each quality gets a ring of its own, so that the names fit. The angles are the embedding's.
    const reach = [44, 34, 24][Math.floor(index / 12)] / Math.hypot(point.x, point.y);
    const style = { left: `${50 + reach * point.x}%`, top: `${50 - reach * point.y}%` };
    const attributes = { style, class: used.has(notesOf(point)) ? "used" : "", onclick: () => audition([point.pitches]) };
    return h("button", attributes, withSigns(point.name));
  }));
}

$("chord-form").onsubmit = (event) => {
  event.preventDefault();
  setChord(chosen, $("chord").value.trim());
};
$("style").onchange = () => suggest();

onPress("harmonize", "harmony-error", async () => {
  const { source } = work(), amount = source.chords.length ? Number($("reharmonize").value) || null : null;
  const { tunes } = await call("harmonize", { tune: source, amount, style: $("style").value || null });
  change({ harmonies: tunes });
  if (tunes.length) play("harmony-0", tunes[0]);
});

watch((p) => [p.harmonies], ({ harmonies }) => showCards("harmonies", harmonies.map((tune, index) =>
  card(`harmony-${index}`, tune, `Chords ${index + 1}`, {
    names: tune.chords.map((chord) => withSigns(chord.name)).join("  "),
    actions: {
      // Only the chords are taken, since the melody may have been edited since.
      Use: () => change({ source: { ...work().source, chords: tune.chords, accompaniment: tune.accompaniment } }),
      Keep: () => keepPhrase(tune),
    },
  }))));
watch((p) => [p.source], whenShown("harmony", () => (suggest(), attempt("harmony-error", drawMap))));
for (const panel of document.querySelectorAll("[role=tabpanel]")) {
  panel.addEventListener("shown", () => dispatchEvent(new Event("chordchosen")));
}
