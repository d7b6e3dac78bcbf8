// The ways in: a file, an example, pasted ABC, a recording, or an empty song.

import { call } from "../api.js";
import { $, attempt, h, once, onPress } from "../dom.js";
import { stop } from "../sound/player.js";
import { record } from "../sound/record.js";
import { showRemarks } from "../stage/stage.js";
import { examples, joined, open, opening, songOf } from "../state/songs.js";
import { edit, set, work } from "../state/store.js";
import { showTab } from "../tools/tabs.js";

const dialog = $("bringing");
/** Tunes as they were read. Another reading of the file replaces one of these without keeping it. */
export const unedited = new WeakSet();
/** Counts what was asked for, so that a slow reading doesn't replace a later one. */
let requests = 0;

function take(song, remarks = []) {
  requests++;
  stop();
  open(song);
  dialog.close();
  showRemarks(remarks);
}

/** The project's song becomes the current one. Every song of the two projects is kept. */
function openProject(other) {
  const { controls, blend, form, phrases } = other;
  stop();
  edit({ ...opening(other), kept: joined(other, work()), form, phrases, blend });
  set({ controls: { ...controls, words: controls.words || work().controls.words } });
  dialog.close();
}

async function read(file) {
  const own = ++requests;
  if (/^\s*\{\s*"/.test(await file.slice(0, 256).text())) return openProject(await call("project/read", file));
  const { tune, parts, remarks, guessed } = await call("read", file), name = file.name.replace(/\.\w+$/, "");
  if (own !== requests) return;
  const source = { ...tune, title: tune.title || name, file: tune.file && { ...tune.file, name } };
  const choices = [parts.length > 1 && "another of its parts", guessed && "its tempo and barlines"].filter(Boolean).join(", or ");
  unedited.add(source);
  take(songOf(source), choices ? [...remarks, `to choose ${choices}, press Correct`] : remarks);
}

function openFile(file) {
  if (!dialog.open) dialog.showModal();
  attempt("file-error", () => read(file));
}

$("bring").onclick = () => dialog.showModal();
$("file").onchange = ({ target }) => {
  if (target.files[0]) openFile(target.files[0]);
  target.value = "";
};
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop" && event.dataTransfer.files[0]) openFile(event.dataTransfer.files[0]);
  });
}

$("examples").append(...examples.map((song) => h("button", { onclick: () => take(song) }, song.source.title)));

onPress("read-abc", "abc-error", () => {
  const text = $("abc").value, header = /^\s*[A-Z]:(?!\|)/m.test(text) ? "" : "X:1\nL:1/8\nK:C\n";
  return read(new File([header, text], ""));
});

onPress("blank", "record-error", async () => {
  take(songOf(await call("tune", { notes: [], meters: [[0, $("meter").value]], tempos: [[0, work().tempo]] })));
  showTab("write");
});

/** While the click runs, the function that ends the take. */
let finishTake = null;
/** A take stays in the tab's storage until it has become a song, through any failure or reload. */
const waitingTake = () => JSON.parse(sessionStorage.take ?? "null");

function showRecording() {
  $("record").textContent = finishTake ? "Stop and use it" : "Record from a MIDI keyboard";
  $("retry-take").hidden = !!finishTake || !waitingTake();
  $("record-state").textContent = "";
}

async function useTake() {
  try {
    const { tune, remarks } = await call("record", waitingTake());
    sessionStorage.removeItem("take");
    take(songOf(tune), remarks);
  } catch (error) {
    if (!dialog.open) dialog.showModal();
    throw Object.assign(error, { message: `the take is kept, but ${error.message}` });
  } finally {
    showRecording();
  }
}

/** Stops the click, and says whether anything was played. */
function endTake() {
  const played = finishTake?.();
  finishTake = null;
  if (played?.notes.length) sessionStorage.take = JSON.stringify(played);
  showRecording();
  return played?.notes.length > 0;
}

onPress("record", "record-error", async () => {
  if (finishTake) {
    if (!endTake()) throw new Error("no notes were played");
    return useTake();
  }
  stop();
  finishTake = await record(work().tempo, $("meter").value, (text) => ($("record-state").textContent = text));
  if (dialog.open) showRecording();
  else endTake();
});
$("retry-take").onclick = once(() => attempt("record-error", useTake, $("retry-take")));

// Closing the dialog or the page ends a take, and doesn't lose it.
dialog.addEventListener("close", () => endTake() && attempt("record-error", useTake));
addEventListener("pagehide", endTake);
showRecording();
if (waitingTake()) dialog.showModal();
