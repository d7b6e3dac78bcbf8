import js from "@eslint/js";
import globals from "globals";

const PAGE = "src/motivic/studio/page";
// These are older than the linter. Every other file of the page is linted.
const UNLINTED = [
  "api", "blend", "bring", "cards", "dom", "editor", "examples", "export", "harmony", "main",
  "player", "record", "roll", "sequencer", "song", "stage", "store", "synth", "tabs", "time",
  "tunes", "vary",
];

export default [
  { ignores: [".venv*", "runs", ...UNLINTED.map((name) => `${PAGE}/${name}.js`)] },
  { ...js.configs.recommended, languageOptions: { globals: globals.browser } },
];
