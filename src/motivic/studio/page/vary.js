// Variations of the source, as cards.

import { call } from "./api.js";
import { card, showCards } from "./cards.js";
import { $, h, onPress, sentence } from "./dom.js";
import { play } from "./player.js";
import { rangeOf } from "./roll.js";
import { change, use, watch, work } from "./store.js";
import { barsOf, firstBar, isLong, withSigns } from "./time.js";
import { bare } from "./tunes.js";

const TONICS = { major: "C Db D Eb E F F# G Ab A Bb B", minor: "C C# D Eb E F F# G G# A Bb B" };

for (const [mode, tonics] of Object.entries(TONICS)) {
  for (const key of tonics.split(" ").map((tonic) => `${tonic} ${mode}`)) $("key").append(h("option", { value: key }, withSigns(key)));
}

for (const id of ["way", "amount", "rest", "key"]) {
  $(id).onchange = ({ target }) => {
    const value = target.type === "range" ? target.valueAsNumber : target.value;
    change({ vary: { ...work().vary, [id]: value } }, { undoable: false });
  };
}

watch((p) => [p.vary], ({ vary }) => {
  const both = vary.way.startsWith("concept");
  for (const [id, value] of Object.entries(vary)) $(id).value = value;
  $("rest-label").hidden = !both;
  $("amount-name").textContent = both ? "How far the rhythm" : "How far";
  $("key").disabled = vary.way === "keep pitches";
});

onPress("make", "vary-error", async () => {
  const { source, vary, locked_notes, locked_bars } = work(), [verb, name] = vary.way.split(" ");
  const count = barsOf(source).length;
  const { tunes, remarks } = await call("vary", {
    // The page counts bars as they are played, and with its file a tune has the score's numbers.
    tune: locked_bars.length ? { ...source, file: null } : source,
    [verb]: name,
    amount: verb === "concept" ? [vary.amount, vary.rest] : vary.amount,
    key: ($("key").disabled ? "" : vary.key) || null,
    lock_notes: source.notes.flatMap((note, index) => (locked_notes.includes(note[1]) ? [index] : [])),
    lock_bars: locked_bars.filter((bar) => bar < count).map((bar) => bar + firstBar(source)),
  });
  if (source.notes !== work().source.notes) return;
  // In a key that would clash with them, the server leaves the pitched tracks out.
  const dropped = remarks.some((remark) => remark.includes("tracks are left out"));
  const varied = dropped ? { ...source, accompaniment: tunes[0].accompaniment, file: tunes[0].file } : source;
  if (tunes.length) change({ variations: tunes.map(bare), varied });
  $("vary-remarks").textContent = remarks.map(sentence).join("\n");
  if (tunes.length) play("variation-0", withTracks(tunes[0], varied), { from: firstNewNote(tunes[0], newTo(source)) });
});

const withTracks = (tune, { accompaniment, events, file }) => ({ ...tune, accompaniment, events, file });

function newTo(source) {
  const old = new Set(source.notes.map((note) => String(note.slice(0, 3))));
  return (note) => !old.has(String(note.slice(0, 3)));
}

/** Where a long variation is worth starting. */
const firstNewNote = (tune, isNew) => (isLong(tune) ? tune.notes.find(isNew)?.[1] : undefined);

watch((p) => [p.variations], ({ variations, source, varied }) => {
  const isNew = newTo((varied ??= source));
  const drawing = { range: rangeOf(variations), kind: (note) => (isNew(note) ? "new" : "") };
  $("vary-remarks").textContent = $("vary-error").textContent = "";
  showCards("variations", variations.map((own, index) => {
    const tune = withTracks(own, varied), caption = `${index + 1} · ${Math.round(100 * tune.changed)}% new`;
    return card(`variation-${index}`, tune, caption, { drawing, from: firstNewNote(tune, isNew), actions: { Use: () => use(tune) } });
  }));
});
