// The bars above the roll: selecting, locking and erasing them.

import { $, h, refill } from "../dom.js";
import { mergedNotes } from "../state/merging.js";
import { edit, set, work } from "../state/store.js";
import { barAt, barsOf, holds, nameOfBars, outside, overlap, overlapsAny, passesOf, spanOf, union } from "../state/time.js";
import { boxOf, placeOf, reveal, view, xOf } from "./view.js";

/** The span of the bar at which the selection was started. */
let anchor = null;

function selectTo({ span }) {
  const selection = [Math.min(anchor[0], span[0]), Math.max(anchor[1], span[1])];
  if (String(selection) !== String(work().selection)) set({ selection });
}

/** Selects one bar, or with Shift all up to it. Returns whether it alone was selected already. */
function startAt(bar, { shiftKey }) {
  const { selection } = work();
  anchor = shiftKey && selection ? (anchor && overlap(anchor, selection) ? anchor : selection) : bar.span;
  selectTo(bar);
  return !shiftKey && String(selection) === String(bar.span);
}

/** Selects the bars that a pointer is dragged across. A click on the only selected bar clears it. */
export function dragSelection(down, surface) {
  const barOf = (event) => barAt(view.bars, placeOf(event).time), first = barOf(down);
  let clears = startAt(first, down);
  surface.setPointerCapture(down.pointerId);
  surface.onpointermove = (move) => {
    const bar = barOf(move), { left, right } = $("scroller").getBoundingClientRect();
    clears &&= bar.span[0] === first.span[0];
    selectTo(bar);
    $("scroller").scrollLeft += Math.max(move.clientX - right, 0) + Math.min(move.clientX - left, 0);
  };
  surface.onlostpointercapture = () => {
    surface.onpointermove = surface.onlostpointercapture = null;
    if (clears) set({ selection: null });
  };
}

const isLocked = (span) => !overlapsAny(span, outside(work().locked_bars));
const hasLocks = ({ locked_bars, locked_notes }) => locked_bars.length + locked_notes.length > 0;

/** Locks or unlocks some bars, with their other passes. */
function toggleLock(span) {
  const { source, locked_bars } = work(), passes = passesOf(source, span);
  edit({ locked_bars: isLocked(span) ? outside([...outside(locked_bars), ...passes]) : union([...locked_bars, ...passes]) });
}

/** Takes the notes and chords out of the selected bars, apart from what is locked. */
function erase() {
  const song = work(), held = outside(passesOf(song.source, song.selection)), source = mergedNotes(song, { notes: [], lyrics: [] }, held);
  const stays = ({ start }) => [...held, ...song.locked_bars].some((span) => holds(span, start));
  edit({ source: { ...source, chords: source.chords.filter(stays) } });
}

export function drawRuler() {
  const { source } = work(), every = Math.ceil(32 / xOf(view.end / view.bars.length));
  refill($("ruler"), view.bars.map(({ span, number, meter }, index) => {
    const locked = isLocked(span), changes = index && meter !== view.bars[index - 1].meter;
    const name = number || (xOf(span[1] - span[0]) > 48 ? "pickup" : "0");
    return h("button", { style: boxOf(span), class: locked ? "locked" : "", "aria-label": `Bar ${number}${locked ? ", locked" : ""}` },
      index % every ? "" : `${name}`, changes && h("b", {}, ` ${meter}`));
  }));
  $("sections").replaceChildren(...source.sections.map(([start, name]) =>
    h("span", { style: { left: `${xOf(start)}px` } }, name.replaceAll("'", "′"))));
  drawSelection();
}

export function drawSelection() {
  const { source, selection } = work(), passes = selection ? passesOf(source, selection) : [];
  view.bars.forEach(({ span }, index) => ($("ruler").children[index].ariaPressed = !!selection && overlap(span, selection)));
  $("selected").replaceChildren(...passes.map((span) => h("div", { style: boxOf(span), class: overlap(span, selection) ? "" : "repeat" })));
  const bars = selection && nameOfBars(source, selection), unlocks = selection ? isLocked(selection) : hasLocks(work());
  $("lock").textContent = `${unlocks ? "Unlock" : "Lock"} ${bars ?? "all"}`;
  $("erase").hidden = !selection;
  $("keep").textContent = selection ? `Keep ${bars}` : "Keep";
}

$("ruler").onpointerdown = (down) => down.button || dragSelection(down, $("ruler"));
$("ruler").addEventListener("keydown", (event) => {
  const bar = view.bars[[...$("ruler").children].indexOf(document.activeElement)];
  if (event.ctrlKey || event.metaKey || !bar) return;
  if (event.key.toLowerCase() === "l") toggleLock(bar.span);
  else if (event.shiftKey && /^(Arrow|Home|End)/.test(event.key)) startAt(bar, event);
  reveal(bar.span[0]);
});
// A click that no pointer made comes from the keyboard or a screen reader.
$("ruler").onclick = (event) => {
  const bar = view.bars[[...$("ruler").children].indexOf(event.target)];
  if (bar && !event.detail && startAt(bar, event)) set({ selection: null });
};

$("erase").onclick = erase;
$("lock").onclick = () => {
  const { source, selection } = work();
  if (selection) toggleLock(selection);
  else edit({ locked_notes: [], locked_bars: hasLocks(work()) ? [] : [spanOf(barsOf(source))] });
};
