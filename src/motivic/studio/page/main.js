// Loads the work, and then starts every part of the page.

import { showError } from "./dom.js";
import { load } from "./state/saving.js";
import { loadExamples } from "./state/songs.js";

const { dataset } = document.documentElement;
dataset.theme = localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

try {
  await Promise.all([load(), loadExamples()]);
  await import("./parts.js");
  dataset.ready = "";
} catch (error) {
  dataset.failed = "";
  showError("save-error", error);
}
