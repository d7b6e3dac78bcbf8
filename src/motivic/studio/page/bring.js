// The ways in: a file, an example, pasted ABC, a recording, or an empty roll.

import { call } from "./api.js";
import { $, attempt, h, onPress, sentence } from "./dom.js";
import { examples } from "./examples.js";
import { stop } from "./player.js";
import { record } from "./record.js";
import { bring, openProject, watch, work } from "./store.js";

const dialog = $("bringing");
/** The file that was opened last, the tune that it gave, and how many readings have been asked for. */
let file = null, taken = null, readings = 0;
let finishRecording = null;

function take(tune) {
  stop();
  bring(tune);
  dialog.close();
}

/** Reads `file`. With `options` it is read again, in place of its last reading unless that was edited. */
const read = (options, place = "file-error") => attempt(place, async () => {
  const own = ++readings;
  $("file-remarks").textContent = "";
  if (!options) $("part-label").hidden = $("grid-form").hidden = true;
  if (/^\s*\{\s*"/.test(await file.slice(0, 64).text())) {
    openProject(await call("project/read", file));
    return dialog.close();
  }
  const query = new URLSearchParams(Object.entries(options ?? {}).filter(([, value]) => value));
  const { tune, parts, remarks, guessed } = await call(`read?${query}`, file);
  if (own !== readings) return;
  const keepsLast = !options || work().source !== taken;
  const name = file.name.replace(/\.\w+$/, "");
  taken = { ...tune, title: tune.title || name, file: { ...tune.file, name } };
  stop();
  bring(taken, { keepsLast });
  if (!options) {
    $("part").replaceChildren(h("option", { value: "" }, "The likeliest melody"),
      ...parts.map((name, index) => h("option", { value: index + 1 }, name)));
    $("part-label").hidden = parts.length < 2;
    $("grid-form").hidden = !guessed;
    $("grid-form").reset();
  }
  // The command's options have controls of their own here.
  const asks = options || parts.length > 1 || guessed;
  $(asks ? "file-remarks" : "stage-remarks").textContent = remarks.map((text) => sentence(text.replace(/: [^:]*--\w.*/, ""))).join("\n");
  if (!asks) dialog.close();
});
watch((p) => [p.source], () => ($("stage-remarks").textContent = ""));

function open(chosen) {
  if (!dialog.open) dialog.showModal();
  file = chosen;
  read();
}

function readAgain(event) {
  event.preventDefault();
  read({ part: $("part").value, ...Object.fromEntries(new FormData($("grid-form"))) });
}

$("bring").onclick = () => dialog.showModal();
$("file").onchange = ({ target }) => (target.files[0] && open(target.files[0]), (target.value = ""));
$("part").onchange = $("grid-form").onsubmit = readAgain;
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop" && event.dataTransfer.files[0]) open(event.dataTransfer.files[0]);
  });
}

$("examples").append(...examples.map((tune) => h("button", { onclick: () => take(tune) }, tune.title)));

onPress("read-abc", "abc-error", () => {
  const text = $("abc").value, header = /^\s*K:/m.test(text) ? "" : "X:1\nL:1/8\nK:C\n";
  file = new File([header, text], "");
  return read(undefined, "abc-error");
});

onPress("blank", "record-error", async () => {
  take(await call("tune", { notes: [], meters: [[0, $("meter").value]], tempos: [[0, work().tempo]] }));
});

const IDLE = $("record").textContent;
onPress("record", "record-error", async () => {
  if (!finishRecording) {
    stop();
    finishRecording = await record(work().tempo, $("meter").value, (text) => ($("record-state").textContent = text));
    $("record").textContent = "Stop and use it";
    return;
  }
  const played = endRecording();
  if (!played.notes.length) throw new Error("no notes were played");
  take((await call("record", played)).tune);
});

function endRecording() {
  const played = finishRecording?.();
  finishRecording = null;
  $("record").textContent = IDLE;
  $("record-state").textContent = "";
  return played;
}

// Closing the dialog ends a take, and doesn't lose it.
dialog.onclose = () => attempt("top-error", async () => {
  const played = endRecording();
  if (played?.notes.length) bring((await call("record", played)).tune);
});
