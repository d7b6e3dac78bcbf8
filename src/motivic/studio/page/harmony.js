// Other chords for the source: one at a time, all at once, or from the map.

import { call, newest } from "./api.js";
import { card, showCards } from "./cards.js";
import { $, attempt, h, onPress, refill } from "./dom.js";
import { audition, play } from "./player.js";
import { change, watch, work } from "./store.js";
import { showTab, whenShown } from "./tabs.js";
import { TINY, barAt, barsOf, firstBar, inForce, withSigns } from "./time.js";
import { bare } from "./tunes.js";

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

/** New chords are to be heard, and not the tracks that play the old ones. */
const useChords = (chords) => change({ source: { ...work().source, chords }, backing: "chords" });

/** Puts a chord at a time, or with no name takes it away. */
const setChord = (start, name) => attempt("harmony-error", async () => {
  const { source } = work();
  const others = source.chords.filter((chord) => chord.start !== start);
  const asked = name ? [...others, { start, name }] : others;
  const { chords } = await call("tune", { ...bare(source), chords: asked });
  if (source.notes !== work().source.notes) return;
  chosen = start;
  useChords(chords);
});

/** With no `start`, there is nowhere to use it. */
function chip(answer, passage, start) {
  const name = withSigns(answer.name), onclick = () => audition(passage.filter(Boolean).map((chord) => chord.pitches));
  return h("span", { class: "chip" },
    h("button", { "aria-label": `Hear ${name}`, onclick }, name),
    h("button", { "aria-label": `Use ${name}`, onclick: () => setChord(start, answer.name), ...(start === null && { disabled: "" }) }, "Use"));
}

const suggest = newest(async () => {
  const { source } = work(), bars = barsOf(source), end = bars.at(-1).end - TINY;
  const places = [...source.chords, ...bars.slice(+source.pickup), bars[0]].map(({ start }) => start).filter((start) => start < end);
  if (!places.includes(chosen)) chosen = places[0];
  const time = chosen, bar = bars.indexOf(barAt(bars, time));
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
  refill($("next"), found.next.map((answer) => chip(answer, [own ?? before.at(-1), answer], following < end ? following : null)));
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
  const { tunes, remarks } = await call("harmonize", { tune: bare(source), amount, style: $("style").value || null });
  if (source.notes !== work().source.notes) return;
  if (!tunes.length) throw new Error(remarks[0]);
  change({ harmonies: tunes.map((tune) => tune.chords), backing: work().backing === "none" ? "chords" : work().backing });
  play("harmony-0", { ...bare(source), chords: tunes[0].chords });
});

watch((p) => [p.harmonies, p.source], () => {
  const { harmonies, source } = work();
  showCards("harmonies", harmonies.map((chords, index) =>
    card(`harmony-${index}`, { ...bare(source), chords }, `Chords ${index + 1}`, {
      names: chords.map((chord) => withSigns(chord.name)).join(" · "),
      actions: { Use: () => useChords(chords) },
    })));
  $("reharmonize").disabled = !source.chords.length;
});
watch((p) => [p.source], whenShown("harmony", () => (suggest(), attempt("harmony-error", drawMap))));
for (const panel of document.querySelectorAll("[role=tabpanel]")) {
  panel.addEventListener("shown", () => dispatchEvent(new Event("chordchosen")));
}
