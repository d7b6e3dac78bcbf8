// The chords under the roll, and the field in which one is typed. A name is never cut short, since
// the start of one chord's name is often another chord.

import { $, h, refill, showError } from "../dom.js";
import { audition } from "../sound/player.js";
import { endGroup, watch, work } from "../state/store.js";
import { TINY, barAt, holds } from "../state/time.js";
import { dropTyped, faultAt, readTyped, typeChords, typedAt } from "../state/typing.js";
import { beatsIn } from "./roll.js";
import { chordLabels, inRows, placeOf, reveal, view, xOf } from "./view.js";

const field = $("chord");
/** The time whose chord is being worked on, and the chord that was there when the field opened. */
let chosen = null, original = [];

export const chosenTime = () => chosen;
const chordAt = (time) => work().source.chords.find(({ start }) => start === time);
const beats = () => view.bars.flatMap((bar, index) => beatsIn(bar, view.bars[index - 1]));

/** Such as "bar 2, beat 3". */
export function nameOfPlace(time) {
  const bar = barAt(view.bars, time), beat = beats().filter((each) => holds(bar.span, each) && each <= time + TINY).length;
  return `bar ${bar.number}${beat > 1 ? `, beat ${beat}` : ""}`;
}

/** The event "chordchosen" says that `chosenTime` is another. */
function choose(time) {
  chosen = time;
  drawLane();
  dispatchEvent(new Event("chordchosen"));
}

function openField(time) {
  endGroup();
  choose(time);
  original = [chordAt(time)].filter(Boolean);
  Object.assign(field, { hidden: false, value: typedAt(time)?.[1] ?? original[0]?.name ?? "", ariaLabel: `Chord in ${nameOfPlace(time)}` });
  reveal(time);
  field.focus({ preventScroll: true });
  field.select();
}

function press(time) {
  if (chordAt(time)) audition([chordAt(time).pitches]);
  openField(time);
  dispatchEvent(new Event("chordpressed"));
}

/** The chords, and the bars that have none at their start. */
const places = () => [...new Set([...work().source.chords.map(({ start }) => start), ...view.bars.map(({ span }) => span[0])])].sort((a, b) => a - b);

export function drawLane() {
  const labels = new Map(inRows(chordLabels(work().source)).map((label) => [label.start, label]));
  const isCramped = xOf(view.end / view.bars.length) < 20;
  let taken = 0;
  refill($("lane"), places().flatMap((start) => {
    const { text, row, width } = labels.get(start) ?? {}, left = xOf(start);
    const attributes = { style: { left: `${left}px` }, "aria-pressed": start === chosen, onclick: () => press(start) };
    if (row === 0) taken = left + width;
    if (text) return h("button", { ...attributes, class: `row-${row ?? "none"}`, title: text, "aria-label": text }, row === null ? "" : text);
    return left < taken || isCramped ? [] : h("button", { ...attributes, class: "add", "aria-label": `Add a chord in bar ${barAt(view.bars, start).number}` }, "+");
  }));
  $("lane").style.setProperty("--rows", [...labels.values()].some(({ row }) => row !== 0) ? 2 : 1);
  $("chosen").hidden = chosen === null;
  for (const each of [field, $("chosen")]) each.style.left = `${xOf(chosen ?? 0)}px`;
}

// Between the names, a click chooses the beat that it falls in.
$("lane").onclick = (event) => event.target === $("lane") && press(beats().findLast((time) => time <= placeOf(event).time));

field.oninput = () => typeChords(chosen, field.value, original);
field.onblur = () => {
  field.hidden = true;
  reportFaults();
};
field.onkeydown = async (event) => {
  const { key, shiftKey, altKey } = event, time = chosen;
  const step = key === "Tab" ? (shiftKey ? -1 : 1) : altKey && { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step) {
    const times = key === "Tab" ? places() : beats();
    const next = step > 0 ? times.find((each) => each > time + TINY) : times.findLast((each) => each < time - TINY);
    if (next === undefined) return;
    event.preventDefault();
    openField(next);
    reportFaults();
  } else if (["Enter", "Escape", " "].includes(key)) {
    event.preventDefault();
    if (key === "Escape") {
      event.stopPropagation();
      typeChords(time, original[0]?.name ?? "", original);
    }
    ($("lane").querySelector("[aria-pressed=true]") ?? $("editor")).focus({ preventScroll: true });
    await readTyped();
    if (key === "Enter" && chordAt(time)) audition([chordAt(time).pitches]);
  }
};

/** Text that is no chord is an error once the typing has moved on from it. */
function reportFaults() {
  field.ariaInvalid = !field.hidden && !!faultAt(chosen);
  for (const [time] of work().typed_chords) {
    const fault = time !== null && (field.hidden || time !== chosen) && faultAt(time);
    if (fault?.status) dropTyped(time);
    if (fault) showError("stage-error", fault);
  }
}
addEventListener("chordread", reportFaults);

watch((p) => [p.identity, p.selection?.[0]], ({ selection }) => choose(selection?.[0] ?? null));
