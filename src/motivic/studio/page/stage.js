// The source: its title, the bars above its roll, the chords beneath, and its notation.

import { newest, send } from "./api.js";
import { $, attempt, h, imageOf, refill } from "./dom.js";
import { drawRoll, tool } from "./editor.js";
import { chosenTime, chooseChord } from "./harmony.js";
import { change, keepPhrase, watch, work } from "./store.js";
import { TINY, barsOf, firstBar, withSigns } from "./time.js";

const LEAST_PX = 16;
const HINTS = {
  draw: "Click to add a note, drag to move or stretch it, right-click to delete. Click a bar’s number to lock the bar.",
  lock: "Click the notes that variations must keep. Click a bar’s number to lock the bar.",
  notation: "",
};

function draw() {
  const { source, locked_bars } = work(), bars = drawRoll(), length = bars.at(-1).end;
  const box = (start, end) => ({ left: `${(100 * start) / length}%`, width: `calc(${(100 * (end - start)) / length}% - 2px)` });
  for (const id of ["ruler", "editor", "lane"]) $(id).style.minWidth = `${LEAST_PX * length}px`;
  const own = barsOf(source);
  refill($("ruler"), own.map(({ start, end }, index) => {
    const locked = locked_bars.includes(index), number = index + firstBar(source);
    const onclick = () => change({ locked_bars: locked ? locked_bars.filter((each) => each !== index) : [...locked_bars, index] });
    return h("button", { style: box(start, end), "aria-label": `Lock bar ${number}`, "aria-pressed": locked, onclick },
      `${number || "pickup"}${locked ? " locked" : ""}`);
  }));

  const named = new Map(source.chords.map((chord) => [chord.start, chord.name]));
  const starts = [...new Set([...named.keys(), ...own.map((bar) => bar.start)])].sort((a, b) => a - b);
  refill($("lane"), starts.filter((start) => start < own.at(-1).end - TINY).map((start, index) => {
    const name = named.get(start), style = box(start, starts[index + 1] ?? own.at(-1).end);
    const attributes = { style, "aria-pressed": start === chosenTime(), onclick: () => chooseChord(start) };
    return name ? h("button", attributes, withSigns(name)) : h("button", { ...attributes, class: "add", "aria-label": "Add a chord" }, "+");
  }));
  $("title").value = source.title;
  $("facts").textContent = [withSigns(source.keys[0][1]), source.meters[0][1], `${own.length - source.pickup} bars`].join(" · ");
  showTool();
}

const engrave = newest(() => attempt("stage-error", async () => {
  const { source } = work();
  const svg = await (await send("notation", { ...source, accompaniment: [] })).text();
  if (source === work().source) $("notation").firstChild.src = imageOf(svg);
}));

function showTool() {
  const engraved = tool() === "notation";
  $("scroller").hidden = engraved;
  $("notation").hidden = !engraved;
  $("hint").textContent = HINTS[tool()];
  $("stage-error").textContent = "";
  if (engraved) engrave();
}

$("scroller").dataset.plays = "source";
for (const radio of document.getElementsByName("tool")) radio.onchange = showTool;
$("title").onchange = ({ target }) => change({ source: { ...work().source, title: target.value } });
$("keep-source").onclick = () => work().source.notes.length && keepPhrase(work().source);
addEventListener("chordchosen", draw);
watch((p) => [p.source, p.locked_notes, p.locked_bars], draw);
