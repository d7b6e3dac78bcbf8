// The pad between two songs, and the paper's grid of blends.

import { call, coalesced } from "../api.js";
import { $, attempt, h, refill } from "../dom.js";
import { handOver, isPlaying, play, refresh } from "../sound/player.js";
import { mergedChords, mergedNotes } from "../state/merging.js";
import { CURRENT, backingWithChords, equal, examples, find, keep, opening, putAway, titleOf } from "../state/songs.js";
import { edit, set, watch, work } from "../state/store.js";
import { usualMeter, within } from "../state/time.js";
import { card } from "./cards.js";
import { offer } from "./kept.js";
import { picture, rangeOf } from "./picture.js";
import { whenShown } from "./tabs.js";

const KEY = "blend", pad = $("pad");
/** Raw updates where the browser has them, since it holds an ordinary move back until the next frame. */
const ON_MOVE = "onpointerrawupdate" in pad ? "onpointerrawupdate" : "onpointermove";
/** What is being blended, and how it is drawn. A reply about any other pair is stale. */
let pair = null;
let at = work().blend.at, blended = null, wantsSound = false;

/** The references of the two songs. Until the second is chosen, it is one in the same meter. */
function ends(project) {
  const { blend, kept } = project, a = find(blend.a) ? blend.a : CURRENT, { source } = find(a);
  if (find(blend.b)) return [a, blend.b];
  const suits = (song) => song.source.title !== source.title && usualMeter(song.source) === usualMeter(source);
  return [a, [...examples, ...kept].find(suits)?.id ?? a];
}

const choose = (changes) => set({ blend: { ...work().blend, ...changes } });
/** The blend needs only the melody and its chords. */
const bare = (tune) => ({ ...tune, file: null, band: null });

/** The first song with the blend's melody and chords. Its title, band and locks stay. */
function blendedSong() {
  const first = find(ends(work())[0]), source = mergedNotes(first, blended);
  const { chords } = mergedChords(first, blended);
  const backing = first.backing === "none" || equal(chords, source.chords) ? first.backing : backingWithChords(first);
  return { ...first, source: { ...source, chords }, backing, tempo: work().tempo, results: [] };
}
const describe = () => blended && { song: blendedSong() };

/** The song that was above goes to Kept, and stays the pad's end: the next blend is of the same two. */
function use() {
  const { kept, id } = putAway(work()), [a, b] = ends(work()).map((each) => (each === CURRENT ? id : each));
  const song = blendedSong();
  handOver();
  edit({ ...opening(song), kept });
  choose({ a, b });
}

const fetchBlend = coalesced(async () => {
  const own = pair, place = at;
  const tune = await attempt("blend-error", () => call("blend/at", { ...own.request, at: place }));
  if (own !== pair) return;
  blended = tune;
  const caption = place.map((share, axis) => `${Math.round(100 * share)}% ${axis ? "down" : "across"}`).join(", ");
  const actions = { Use: use, Keep: () => keep(blendedSong(), `${titleOf(blendedSong())}, blend`) };
  refill($("blended"), tune ? [card({ key: KEY, describe, song: blendedSong(), name: "the blend", suffix: "blend", caption, drawing: own.drawing, actions })] : []);
  if (isPlaying(KEY)) refresh();
  else if (wantsSound && tune) sound();
});

function sound() {
  wantsSound = !blended;
  if (!blended || isPlaying(KEY)) return;
  $("loop").checked = true;
  play(KEY, describe);
}

function move(place) {
  at = place.map((share) => Math.round(100 * within(share, 0, 1)) / 100);
  Object.assign($("puck").style, { left: `${100 * at[0]}%`, top: `${100 * at[1]}%` });
  fetchBlend();
}

const fetchGrid = coalesced(async () => {
  const own = pair, grid = await call("blend", own.request).catch(() => []); // The pad says what is wrong.
  if (own !== pair) return;
  refill($("grid"), grid.flatMap((tunes, row) => tunes.map((tune, column) => {
    const onclick = () => {
      sound();
      move([column / 4, row / 4]);
      choose({ at });
    };
    return h("button", { "aria-label": `Row ${row + 1}, column ${column + 1}`, onclick }, picture(tune, own.drawing));
  })));
});

function begin() {
  const references = ends(work()), { concept, seed } = work().blend, songs = references.map((each) => find(each));
  const [a, b] = songs.map(({ source }) => bare(source));
  ["a", "b"].forEach((end, index) => {
    offer($(`blend-${end}`), references[index], examples);
    $(`corner-${end}`).textContent = songs[index].name ?? titleOf(songs[index]);
  });
  $("blend-concept").value = concept;
  $("across").textContent = `${$("blend-concept").selectedOptions[0].text.toLowerCase()} →`;
  $("blend-remarks").textContent = songs[0] === songs[1] ? `Choose or bring another song in ${usualMeter(a)} to blend this one with.` : "";
  const request = { a, b, concept, seed, match_key: true };
  if (equal(request, pair?.request)) return void fetchBlend();
  pair = { request, drawing: { range: rangeOf([...a.notes, ...b.notes], 5) } };
  wantsSound = false;
  $("grid").replaceChildren();
  move(at);
  fetchGrid();
}

pad.onpointerdown = (down) => {
  const drag = ({ clientX, clientY }) => {
    const box = pad.getBoundingClientRect();
    move([(clientX - box.left) / box.width, (clientY - box.top) / box.height]);
  };
  pad.setPointerCapture(down.pointerId);
  pad[ON_MOVE] = drag;
  pad.onlostpointercapture = () => {
    pad[ON_MOVE] = null;
    choose({ at });
  };
  sound();
  drag(down);
};
pad.onkeydown = (event) => {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  move(at.map((share, axis) => share + 0.05 * step[axis]));
  choose({ at });
};
for (const name of ["a", "b", "concept"]) {
  $(`blend-${name}`).onchange = ({ target }) => choose({ b: ends(work())[1], [name]: target.value });
}
$("reblend").onclick = () => choose({ seed: work().blend.seed + 1 });

// A blend that plays follows its songs even while another tool shows.
const beginWhenShown = whenShown("blend", begin);
watch((p) => [p.source, p.locked_notes, p.locked_bars, p.kept, p.blend.a, p.blend.b, p.blend.concept, p.blend.seed],
  () => (isPlaying(KEY) ? begin() : beginWhenShown()));
