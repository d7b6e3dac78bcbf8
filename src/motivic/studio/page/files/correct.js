// Corrects the current song's key, meter or downbeat, or reads its file again in another way.

import { call } from "../api.js";
import { $, attempt, h, lines, onPress, withSigns } from "../dom.js";
import { stop } from "../sound/player.js";
import { open, opening, putAway, songOf } from "../state/songs.js";
import { edit, watch, work } from "../state/store.js";
import { exact, extent, overlapsAny } from "../state/time.js";
import { readTyped } from "../state/typing.js";
import { unedited } from "./bring.js";

const TONICS = { major: "C Db D Eb E F F# G Ab A Bb B", minor: "C C# D Eb E F F# G G# A Bb B" };
const KEYS = Object.entries(TONICS).flatMap(([mode, tonics]) => tonics.split(" ").map((tonic) => `${tonic} ${mode}`));
const dialog = $("correcting");

/**
 * Replaces the song's tune by a route's answer, which has the same notes in the same order.
 * Locks follow their notes. Cards were made for the song as it was, and go to Kept with that.
 */
async function rewrite(route, options) {
  await readTyped();
  const { source: old, identity } = work(), source = await call(route, { tune: old, ...options });
  if (work().identity !== identity) return;
  if (work().source !== old) return rewrite(route, options);
  const song = work(), movesBars = route === "correct";
  const isLocked = (note) => song.locked_notes.includes(note[1]) || (movesBars && overlapsAny(extent(note), song.locked_bars));
  const locked_notes = old.notes.flatMap((note, index) => (isLocked(note) ? [source.notes[index][1]] : []));
  edit({
    ...opening({ ...song, source, locked_notes, results: [] }),
    ...(movesBars ? { locked_bars: [] } : { selection: song.selection }),
    kept: song.results.length ? putAway(song).kept : song.kept,
  });
}

onPress("transpose", "correct-error", () => rewrite("transpose", { key: $("key").value }));
onPress("name-key", "correct-error", () => {
  const { source } = work();
  edit({ source: { ...source, keys: source.keys.with(0, [0, $("key").value]), key_estimated: false } });
});
onPress("set-meter", "correct-error", () => rewrite("correct", { meter: $("new-meter").value.trim() || "?" }));
$("new-meter").onkeydown = ({ key }) => key === "Enter" && $("set-meter").click();
for (const [id, direction] of [["earlier", -1], ["later", 1]]) {
  onPress(id, "correct-error", () => rewrite("correct", { shift: exact(direction * Number($("shift").value)) }));
}

/** The reading that fills the dialog, or with `changes` one that becomes the current song. */
const reread = (changes) => attempt("correct-error", async () => {
  const { source: { file }, identity } = work();
  const { tune, parts, remarks, format } = await call("reread", { ...file, ...changes });
  if (identity !== work().identity) return;
  if (changes) {
    const { source, results, locked_notes, locked_bars } = work();
    stop();
    if (unedited.has(source) && ![...results, ...locked_notes, ...locked_bars].length) edit(opening(songOf(tune)));
    else open(songOf(tune));
    unedited.add(tune);
  }
  const { elements } = $("timing");
  $("part").replaceChildren(h("option", { value: "" }, "The likeliest melody"), ...parts.map((name, index) => h("option", { value: index + 1 }, name)));
  $("part").value = typeof tune.file.part === "number" ? tune.file.part : "";
  for (const name of ["tempo", "meter", "downbeat"]) elements[name].value = tune.file[name] ?? "";
  $("part-label").hidden = parts.length < 2;
  $("timing").hidden = format !== "mid";
  $("reading").hidden = $("part-label").hidden && $("timing").hidden;
  $("reading-remarks").textContent = lines(remarks);
});

$("part").onchange = ({ target }) => reread({ part: Number(target.value) || null });
$("timing").onsubmit = (event) => {
  event.preventDefault();
  const { tempo, meter, downbeat } = event.target.elements, number = ({ value }) => (value === "" ? null : Number(value));
  reread({ tempo: number(tempo), meter: meter.value.trim() || null, downbeat: number(downbeat) });
};

$("correct").onclick = () => {
  $("reading").hidden = true;
  dialog.showModal();
  if (work().source.file) reread();
};

watch((p) => [p.source.keys, p.source.meters], ({ source: { keys, meters } }) => {
  $("key").replaceChildren(...[...new Set([...KEYS, keys[0][1]])].map((value) => h("option", { value }, withSigns(value))));
  $("key").value = keys[0][1];
  $("new-meter").value = meters[0][1];
});
