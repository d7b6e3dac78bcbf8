// The phrases that come back in the current song, and how alike its bars are. Motifs have numbers,
// since letters are the names of sections.

import { call } from "../api.js";
import { $, h, onPress, s } from "../dom.js";
import { stop, togglePlaying } from "../sound/player.js";
import { reveal } from "../stage/view.js";
import { set, watch, work } from "../state/store.js";
import { barsOf, spanOf } from "../state/time.js";
import { picture } from "./picture.js";

const COLOURS = 5, SHADES = 8;

function hear(span) {
  stop();
  set({ selection: span });
  reveal(span[0]);
  togglePlaying();
}

/** A square for every two bars, which is stronger the more alike they are. */
function similarityPlot(rows) {
  const shades = Array.from({ length: SHADES + 1 }, () => []);
  rows.forEach((row, y) => row.forEach((value, x) => shades[Math.round(SHADES * value ** 2)].push(`M${x} ${y}h1v1h-1z`)));
  return h("figure", {},
    s("svg", { class: "similarity", viewBox: `0 0 ${rows.length} ${rows.length}`, role: "img", "aria-label": "How alike every two bars are" },
      shades.map((squares, shade) => shade && s("path", { d: squares.join(""), opacity: shade / SHADES }))),
    h("figcaption", { class: "dim" }, "Bar against bar: the stronger, the more alike"));
}

onPress("find-motifs", "song-error", async () => {
  const { source } = work(), { occurrences, similarity } = await call("motifs", source);
  if (source.notes !== work().source.notes) return;
  const names = [...new Set(occurrences.map(({ motif }) => motif))], length = spanOf(barsOf(source))[1];
  const number = ({ motif }) => names.indexOf(motif) + 1, colour = (each) => `motif-${(number(each) - 1) % COLOURS}`;
  const marks = occurrences.map((each) => {
    const style = { left: `${(100 * each.span[0]) / length}%`, width: `${(100 * (each.span[1] - each.span[0])) / length}%` };
    return h("span", { class: `mark ${colour(each)}`, style }, `${number(each)}`);
  });
  const rows = occurrences.map((each) => h("button", { class: `quiet ${colour(each)}`, onclick: () => hear(each.span) },
    h("b", {}, `Motif ${number(each)}`), `, bars ${each.bars.join("–")}${each.description && ": "}${each.description}`));
  $("motifs").replaceChildren(
    h("div", {}, h("div", { class: "frame" }, picture(source), marks), rows.length ? rows : h("p", {}, "No phrase comes twice.")),
    similarityPlot(similarity));
  $("motifs").scrollIntoView({ block: "nearest" });
});

watch((p) => [p.source.notes], () => $("motifs").replaceChildren());
