// Starts every part of the page, and holds the keys and the theme that they share.

import "./blend.js";
import "./bring.js";
import "./export.js";
import "./song.js";
import "./stage.js";
import "./vary.js";
import { $ } from "./dom.js";
import { togglePlaying } from "./player.js";
import { redo, undo } from "./store.js";

$("undo").onclick = undo;
$("redo").onclick = redo;

// Space plays, unless it is being typed or would tick a box. Enter presses a button.
const takesKeys = (target) => target.matches("textarea, input:not([type=range], [type=radio], [type=checkbox], #tempo)");
const plays = ({ key, target }) => key === " " && !takesKeys(target) && !target.matches("[type=checkbox]:focus-visible, dialog *");
addEventListener("keyup", (event) => plays(event) && event.preventDefault());
addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase(), command = (event.ctrlKey || event.metaKey) && !takesKeys(event.target);
  if (plays(event)) event.repeat || togglePlaying();
  else if (command && key === "z") event.shiftKey ? redo() : undo();
  else if (command && key === "y") redo();
  else return;
  event.preventDefault();
});

const { dataset } = document.documentElement;
dataset.theme = localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
$("theme").onclick = () => (localStorage.theme = dataset.theme = dataset.theme === "dark" ? "light" : "dark");
dataset.ready = "";
