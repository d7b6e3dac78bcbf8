// A piece from a form and some phrases, and the motifs of a piece.

import { call } from "./api.js";
import { card, offer, ownTunes, showCards } from "./cards.js";
import { $, attempt, h, imageOf, onPress, refill } from "./dom.js";
import { play } from "./player.js";
import { bring, change, watch, work } from "./store.js";
import { barsOf, firstBar } from "./time.js";
import { bare } from "./tunes.js";

const choose = (changes, options) => change({ song: { ...work().song, ...changes } }, options);

/** Each letter of the form with its phrase, or null. The first has the source unless it has another. */
function letters({ song, source }) {
  const found = new Set(song.form.replace(/\([^)]*\)?/g, "").match(/[A-Za-z]/g));
  return [...found].map((letter, index) => [letter, song.phrases[letter] ?? (index ? null : source)]);
}

for (const name of ["A", "A'", "B", "B'", "C"]) {
  const onclick = () => choose({ form: `${$("form").value} ${name}`.trim() });
  $("add-sections").append(h("button", { "aria-label": `Add ${name}`, onclick }, `+${name.replace("'", "′")}`));
}
$("form").oninput = ({ target }) => choose({ form: target.value }, { undoable: false });

watch((p) => [p.song.form, p.song.phrases, p.source, p.kept], (project) => {
  if ($("form").value !== project.song.form) $("form").value = project.song.form;
  refill($("phrases"), letters(project).map(([letter, phrase], index) => {
    const choices = [...(index ? [["A new contrast", null]] : []), ...ownTunes(project)];
    const select = offer(h("select"), choices, phrase, (tune) => {
      const { [letter]: _, ...others } = work().song.phrases;
      choose({ phrases: tune && (index || tune !== project.source) ? { ...others, [letter]: tune } : others });
    });
    return h("label", {}, `${letter} is`, select);
  }));
});

onPress("compose", "song-error", async () => {
  const given = letters(work()).filter(([, phrase]) => phrase);
  const motifs = Object.fromEntries((given.length ? given : [["A", work().source]]).map(([letter, tune]) => [letter, bare(tune)]));
  const piece = bare(await call("compose", { motifs, form: work().song.form }));
  choose({ piece });
  play("piece", piece);
});

watch((p) => [p.song.piece], ({ song: { piece } }) => {
  const actions = { Motifs: () => showMotifs("piece", piece), Use: () => bring(piece, { tempo: work().tempo }) };
  showCards("piece", piece ? [card("piece", piece, piece.sections.map(([, name]) => name).join(" "), { actions })] : []);
});
watch((p) => [p.song.piece, p.source], () => ($("motifs").replaceChildren(), $("song-error").replaceChildren()));

const showMotifs = (name, tune) => attempt("song-error", async () => {
  const { occurrences, svg } = await call("motifs", bare(tune)), bars = barsOf(tune);
  if (![work().source, work().song.piece].includes(tune)) return;
  const rows = occurrences.map(({ motif, bars: numbers, description }) => {
    const [first, last] = numbers.map((number) => bars[number - firstBar(tune)]);
    const onclick = () => play(name, tune, { span: { start: first.start, length: last.end - first.start } });
    return h("button", { class: "quiet", onclick }, `▶ ${motif}, bars ${numbers.join("–")}${description && ": "}${description}`);
  });
  const picture = h("img", { src: imageOf(svg), alt: "The motifs on a piano roll, beside the similarity of the bars" });
  const heading = h("h2", {}, `Motifs of the ${name === "piece" ? "piece" : "melody"}`);
  $("motifs").replaceChildren(heading, picture, ...(rows.length ? rows : [h("p", {}, "No phrase comes twice.")]));
  picture.onload = () => $("motifs").scrollIntoView({ block: "nearest" });
});
$("find-motifs").onclick = () => showMotifs("source", work().source);
