// Every part of the page, and the keys and buttons that they share.

import "./stage/stage.js";
import "./tools/write.js";
import "./tools/chords.js";
import "./tools/blend.js";
import "./tools/form.js";
import "./tools/motifs.js";
import "./tools/kept.js";
import "./files/bring.js";
import "./files/correct.js";
import { $, clearErrors } from "./dom.js";
import { togglePlaying } from "./sound/player.js";
import { canRedo, canUndo, redo, set, undo, watch, work } from "./state/store.js";

$("undo").onclick = undo;
$("redo").onclick = redo;
watch(() => [canUndo(), canRedo()], () => {
  $("undo").disabled = !canUndo();
  $("redo").disabled = !canRedo();
});

// An error is about the song and the controls as they were.
watch((p) => [p.source, p.locked_notes, p.locked_bars, p.selection, p.controls, p.form, p.phrases], () => clearErrors());

/** Whether a field takes text, and with it the space bar and its own undo. */
const takesText = (target) => target.matches("textarea, input[type=text]:not(#chord)");
const plays = ({ key, target }) => key === " " && !takesText(target) && !target.closest("dialog, [popover]");

// Space always plays or stops. Enter presses a button, and ticks a box.
addEventListener("keyup", (event) => plays(event) && event.preventDefault());
addEventListener("keydown", (event) => {
  const { target } = event, key = event.key?.toLowerCase();
  const command = (event.ctrlKey || event.metaKey) && !takesText(target) && target.id !== "chord";
  if (plays(event)) event.repeat || togglePlaying();
  else if (key === "enter" && target.matches("[type=checkbox]")) target.click();
  else if (command && key === "z") (event.shiftKey ? redo : undo)();
  else if (command && key === "y") redo();
  else if (key === "escape" && work().selection && !document.querySelector("dialog[open], :popover-open")) set({ selection: null });
  else return;
  event.preventDefault();
});

const { dataset } = document.documentElement;
$("theme").onclick = () => (localStorage.theme = dataset.theme = dataset.theme === "dark" ? "light" : "dark");
