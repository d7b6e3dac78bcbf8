// The current song on show: its title, its roll with all that goes with it, and its notation.

import { coalesced, send } from "../api.js";
import { $, attempt, counted, h, lines, onPress, withSigns } from "../dom.js";
import { CURRENT, excerpt, keep, titleOf } from "../state/songs.js";
import { edit, endGroup, watch, work } from "../state/store.js";
import { barsOf, melodyEnd, nameOfBars } from "../state/time.js";
import { readTyped } from "../state/typing.js";
import { drawMelody, isEditedByHand, tool } from "./editor.js";
import { drawLane } from "./lane.js";
import { drawGrid, drawLyrics, drawPreview } from "./roll.js";
import { drawRuler, drawSelection } from "./ruler.js";
import { centre, fitAcross, fitRows, isInView, layOut, reveal, showsAllPitches, view, xOf, zoom, zoomToWhole } from "./view.js";

const HINTS = {
  select: "Drag across bars to select them. Drag a note to move it. Click under a beat to type its chord.",
  draw: "Click to add a note, drag to move or stretch it, right-click to delete it.",
  lock: "Click the notes that must stay as they are.",
  notation: "",
};

/** The tune of the card that plays in place, if one does. */
let previewed = null;

function draw() {
  layOut();
  drawGrid();
  drawRuler();
  drawMelody();
  drawPreview(previewed);
  drawLyrics(previewed ?? work().source);
  drawLane();
}

function fit() {
  fitAcross();
  draw();
  fitPitches();
}

function fitPitches() {
  fitRows();
  draw();
  centre();
}

let shown = {};
watch((p) => [p.identity, p.source.notes, p.source.chords, p.source.lyrics, p.locked_notes, p.locked_bars], ({ identity, source }) => {
  const isAnother = identity !== shown.identity, bars = barsOf(source).length;
  const isRewritten = source.notes !== shown.notes && !isEditedByHand();
  const isLonger = bars !== shown.bars && (isRewritten || document.activeElement === $("progression"));
  const hasNewWords = isRewritten && source.lyrics.length > 0 && !shown.hasWords;
  $("scroller").classList.toggle("with-words", source.lyrics.length > 0);
  shown = { identity, bars, notes: source.notes, hasWords: source.lyrics.length > 0 };
  if (isAnother || ((isLonger || hasNewWords) && !view.isZoomed)) fit();
  else draw();
  if (isRewritten && !showsAllPitches()) fitPitches();
  // A song is shown from its first note, which may follow a long introduction.
  if (isAnother) $("scroller").scrollLeft = 0;
  if (isAnother) reveal(source.notes[0]?.[1] ?? 0);
});
watch((p) => [p.selection], drawSelection);

let lastWidth = $("scroller").clientWidth;
new ResizeObserver(() => {
  const width = $("scroller").clientWidth;
  if (width && width !== lastWidth) (view.isZoomed ? draw : fit)();
  lastWidth = width;
}).observe($("scroller"));

$("zoom-in").onclick = () => zoom(1.4, draw);
$("zoom-out").onclick = () => zoom(1 / 1.4, draw);
$("zoom-fit").onclick = () => {
  zoomToWhole(draw);
  fitPitches();
};
$("scroller").addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(2 ** (-event.deltaY / 300), draw, event.clientX - $("keys").getBoundingClientRect().right);
}, { passive: false });

/** Where the playhead was at the last frame. */
let lastTime = null;
addEventListener("playing", ({ detail: { key, song, span, inPlace } }) => {
  const tune = inPlace && key !== CURRENT ? song.source : null;
  if (tune && melodyEnd(tune) > view.end) {
    // A continuation gets room on the roll, and is brought into view.
    view.end = melodyEnd(tune);
    draw();
    $("scroller").scrollLeft = xOf(span[0]);
  }
  if (tune !== previewed) {
    drawPreview((previewed = tune));
    drawLyrics(tune ?? work().source);
  }
  $("playhead").hidden = !inPlace;
  if (!inPlace) lastTime = null;
});
// The roll follows the playhead only while that is in view, so it can be scrolled elsewhere.
addEventListener("played", ({ detail: { inPlace, time } }) => {
  if (!inPlace) return;
  if (lastTime === null || isInView(lastTime)) reveal(time);
  $("playhead").style.translate = `${xOf((lastTime = time))}px`;
});

let engraved;
const engrave = coalesced(async () => {
  const { source } = work();
  if (tool() !== "notation" || engraved === source) return;
  engraved = null;
  $("notation").replaceChildren(source.notes.length ? "" : h("p", { class: "dim" }, "There are no notes to show yet."));
  const svg = source.notes.length && await attempt("stage-error", async () => (await send("notation", source)).text());
  if (!svg) return;
  // In an image element, an SVG can run nothing.
  $("notation").append(h("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt: "The melody in notation" }));
  engraved = source;
});

function showTool() {
  const wasHidden = $("scroller").hidden;
  $("scroller").hidden = $("zoom").hidden = tool() === "notation";
  $("notation").hidden = tool() !== "notation";
  $("hint").textContent = HINTS[tool()];
  $("editor").dataset.tool = tool();
  if (wasHidden && !$("scroller").hidden) fit();
  engrave();
}

function chooseTool(name) {
  document.querySelector(`[name=tool][value=${name}]`).checked = true;
  showTool();
}

export function showRemarks(remarks) {
  $("stage-remarks").textContent = lines(remarks);
}

for (const radio of document.getElementsByName("tool")) radio.onchange = showTool;
watch((p) => [p.identity, p.source.notes, p.results], () => showRemarks([]));
// An empty song is for drawing in. One that arrives with notes is safe from a stray click.
watch((p) => [p.identity, !p.source.notes.length], ({ source }) => {
  if (!source.notes.length) chooseTool("draw");
  else chooseTool(tool() === "draw" && !isEditedByHand() ? "select" : tool());
});

$("title").oninput = ({ target }) => edit({ source: { ...work().source, title: target.value } }, "title");
$("title").onblur = endGroup;
$("title").onkeydown = ({ key }) => key === "Enter" && $("title").blur();

watch((p) => [p.source], ({ source }) => {
  const count = new Set(barsOf(source).map(({ number }) => number).filter(Boolean)).size;
  const size = source.notes.length ? counted(count, "bar") : "no notes yet";
  if ($("title").value !== source.title) $("title").value = source.title;
  $("facts").textContent = [withSigns(source.keys[0][1]), source.meters[0][1], size].join(" · ");
  engrave();
});

onPress("keep", "stage-error", async () => {
  await readTyped();
  const song = work(), { selection } = song;
  if (selection) keep(await excerpt(song, selection), `${titleOf(song)}, ${nameOfBars(song.source, selection)}`);
  else keep(song);
});
