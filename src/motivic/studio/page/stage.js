// The source: its title, the bars above its roll, the chords beneath, and its notation.

import { newest, send } from "./api.js";
import { $, attempt, h, imageOf, refill } from "./dom.js";
import { drawRoll, tool } from "./editor.js";
import { chosenTime, chooseChord } from "./harmony.js";
import { play } from "./player.js";
import { change, keepPhrase, watch, work } from "./store.js";
import { TINY, barAt, barsOf, firstBar, withSigns } from "./time.js";
import { bare } from "./tunes.js";

const LEAST_PX = 18;
const BARS = "Click a bar’s number to lock it, Shift-click to play from it.";
const HINTS = {
  draw: `Click to add a note, drag to change it, right-click to delete. ${BARS}`,
  lock: `Click the notes that variations must keep. ${BARS}`,
  notation: "",
};

function draw() {
  const { source, locked_bars } = work(), bars = drawRoll(), length = bars.at(-1).end;
  const box = (start, end) => ({ left: `${(100 * start) / length}%`, width: `calc(${(100 * (end - start)) / length}% - 2px)` });
  for (const id of ["ruler", "editor", "lane"]) $(id).style.minWidth = `${LEAST_PX * length}px`;
  const own = barsOf(source);
  refill($("ruler"), own.map(({ start, end }, index) => {
    const locked = locked_bars.includes(index), number = index + firstBar(source);
    const onclick = ({ shiftKey }) => {
      if (shiftKey) play("source", source, { from: start });
      else change({ locked_bars: locked ? locked_bars.filter((each) => each !== index) : [...locked_bars, index] });
    };
    const meter = index && source.meters.find(([time]) => time === start)?.[1];
    return h("button", { style: box(start, end), "aria-label": `Lock bar ${number}`, "aria-pressed": locked, onclick },
      `${number || "pickup"}`, meter ? h("b", {}, ` ${meter}`) : "");
  }));

  const named = new Map(source.chords.map((chord) => [chord.start, chord.name]));
  const starts = [...new Set([...named.keys(), ...own.map((bar) => bar.start)])].sort((a, b) => a - b);
  refill($("lane"), starts.filter((start) => start < own.at(-1).end - TINY).map((start, index) => {
    const name = named.get(start), style = box(start, starts[index + 1] ?? own.at(-1).end);
    const attributes = { style, "aria-pressed": start === chosenTime(), onclick: () => chooseChord(start) };
    if (name) return h("button", { ...attributes, title: withSigns(name) }, withSigns(name));
    return h("button", { ...attributes, class: "add", "aria-label": `Add a chord in bar ${own.indexOf(barAt(own, start)) + firstBar(source)}` }, "+");
  }));
  $("title").value = source.title;
  const count = own.length - source.pickup, size = source.notes.length ? `${count} bar${count > 1 ? "s" : ""}` : "no notes yet";
  $("facts").textContent = [withSigns(source.keys[0][1]), source.meters[0][1], size].join(" · ");
  const locks = locked_bars.length + work().locked_notes.length;
  $("lock-all").textContent = locks ? "Unlock all" : "Lock all";
  $("lock-all").onclick = () => change({ locked_notes: [], locked_bars: locks ? [] : [...own.keys()] });
  showTool();
}

let engraved;
const engrave = newest(() => attempt("stage-error", async () => {
  const { source } = work();
  if (engraved === source) return;
  $("notation").replaceChildren();
  engraved = null;
  const svg = await (await send("notation", bare(source))).text();
  if (source !== work().source) return;
  $("notation").append(h("img", { src: imageOf(svg), alt: "The melody in notation" }));
  engraved = source;
}));

function showTool() {
  const notation = tool() === "notation";
  $("scroller").hidden = notation;
  $("notation").hidden = !notation;
  $("lock-all").hidden = tool() !== "lock";
  $("hint").textContent = HINTS[tool()];
  $("stage-error").textContent = "";
  if (notation) engrave();
}

$("scroller").dataset.plays = "source";
for (const radio of document.getElementsByName("tool")) radio.onchange = showTool;
$("title").onchange = ({ target }) => change({ source: { ...work().source, title: target.value } });
$("keep-source").onclick = () => keepPhrase(work().source);
addEventListener("chordchosen", draw);
watch((p) => [p.source, p.locked_notes, p.locked_bars], draw);
// Another tune is shown from its first note, which may follow a long introduction.
watch((p) => [p.source.title, p.source.part], ({ source }) => $("editor").firstChild.reveal(source.notes[0]?.[1] ?? 0));
