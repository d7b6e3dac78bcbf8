// The ways out: the source as a file, or all the work as a project.

import { send } from "./api.js";
import { $, attempt, h, sentence } from "./dom.js";
import { work } from "./store.js";
import { atTempo, backingOf } from "./tunes.js";

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  $("exports").hidePopover();
}

for (const button of document.querySelectorAll("[data-format]")) {
  button.onclick = () => attempt("export-error", async () => {
    const { source, tempo } = work(), backing = backingOf(source, work().backing), { format } = button.dataset;
    const tune = { ...atTempo(source, tempo) };
    if (backing !== "tracks") tune.accompaniment = source.accompaniment.filter((track) => track.is_drum && backing !== "none");
    // MIDI and WAV play the chord symbols of a tune that has no other tracks.
    if (tune.accompaniment.length < source.accompaniment.length) tune.file = null;
    if (backing === "none" && ["mid", "wav"].includes(format)) tune.chords = [];
    const accompany = backing === "chords" && source.chords.some((chord) => chord.pitches.length);
    const response = await send(`export/${format}?accompany=${accompany}`, tune);
    const name = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
    download(await response.blob(), name);
    $("stage-remarks").textContent = JSON.parse(response.headers.get("motivic-remarks")).map(sentence).join("\n");
  }, button);
}

$("save-project").onclick = () =>
  download(new Blob([JSON.stringify(work())]), `${work().source.title || "Untitled"}.motivic.json`);
