// The work: one project, which is replaced and never changed, with undo, and kept by the server.

import { call, newest } from "./api.js";
import { $, attempt, sentence } from "./dom.js";
import { atTempo } from "./tunes.js";

const MOST_UNDOS = 200;
const RETRY_MS = 2000;

let { project, revision } = await call("project").catch((error) => {
  $("top-error").textContent = sentence(error.message);
  throw error;
});
let kept = project;
const past = [], future = [], watchers = [];

export const work = () => project;

/** Calls `draw` now, and whenever one of the things that `pick` lists is another. */
export function watch(pick, draw) {
  let before = [];
  const check = () => {
    const now = pick(project);
    if (now.every((value, index) => value === before[index]) && before.length) return;
    before = now;
    draw(project);
  };
  watchers.push(check);
  check();
}

function show(next) {
  project = next;
  $("undo").disabled = !past.length;
  $("redo").disabled = !future.length;
  for (const check of watchers) check();
}

export function change(changes, { undoable = true } = {}) {
  if (undoable) {
    past.push(project);
    past.splice(0, past.length - MOST_UNDOS);
    future.length = 0;
  }
  show({ ...project, ...changes });
  keep();
}

function travel(from, to) {
  if (!from.length) return;
  to.push(project);
  show(from.pop());
  keep();
}
export const undo = () => travel(past, future);
export const redo = () => travel(future, past);

const identity = (tune) =>
  JSON.stringify([tune.notes, tune.chords, tune.title, tune.lyrics, tune.meters, tune.accompaniment.map((track) => track.notes.length)]);

/** The shelf with those of some tunes that are neither on it yet nor in `others`. */
function shelved(tunes, kept, others = []) {
  const known = new Set([...kept, ...others].map(identity));
  return [...kept, ...tunes.filter((tune) => tune.notes.length && !known.has(identity(tune)) && known.add(identity(tune)))];
}

const asHeard = ({ source, tempo }) => atTempo(source, tempo);

export function keepPhrase(tune) {
  const kept = shelved([atTempo(tune, project.tempo)], project.kept);
  if (kept.length > project.kept.length) change({ kept });
}

/**
 * Makes a variation the source. Locks stay where their notes do. Undo lasts only until a reload, so
 * the melody that it replaces goes on the shelf, unless that is one of the variations, unedited.
 */
export function use(tune) {
  const { source, variations, varied, kept, locked_notes } = project;
  const [before, after] = [source, tune].map((t) => new Map(t.notes.map((n) => [n[1], n[0]])));
  const onCards = variations.map((each) => ({ ...each, accompaniment: (varied ?? source).accompaniment }));
  change({
    source: tune,
    kept: shelved([asHeard(project)], kept, [tune, ...onCards]),
    locked_notes: locked_notes.filter((start) => before.get(start) === after.get(start)),
    harmonies: String(tune.keys) === String(source.keys) ? project.harmonies : [],
  });
}

/** Makes another tune the source, and shelves the one before it. */
export function bring(tune, { keepsLast = true, tempo = tune.tempos[0][1] } = {}) {
  change({
    source: tune,
    tempo: Math.round(tempo),
    backing: project.backing === "none" ? "none" : "tracks",
    kept: shelved(keepsLast ? [asHeard(project)] : [], project.kept, [tune]),
    vary: { ...project.vary, key: "" },
    locked_notes: [], locked_bars: [], variations: [], varied: null, harmonies: [],
  });
}

/** One project, with the melody and the kept phrases of another on its shelf. */
const joined = (own, other) => ({ ...own, kept: shelved([asHeard(other), ...other.kept], own.kept, [own.source]) });

export const openProject = (other) => change(joined(other, project));

let retry;
const save = newest(async () => {
  const sent = project;
  clearTimeout(retry);
  try {
    ({ revision } = await call(`project?revision=${revision}`, sent, "PUT"));
    kept = sent;
    if (kept === project) $("saved").textContent = "Saved";
    $("top-error").textContent = "";
    $("overwrite").hidden = true;
  } catch (error) {
    $("saved").textContent = "Not saved";
    $("top-error").textContent = sentence(error.message) + (error.status === 413 ? ". Remove some kept tunes." : "");
    $("overwrite").hidden = error.status !== 409;
    // A stopped server may start again, and a full or locked disk be put right.
    if (!error.status || error.status === 400) retry = setTimeout(save, RETRY_MS);
  }
});

function keep() {
  $("saved").textContent = "Saving…";
  save();
}

$("overwrite").onclick = () => attempt("top-error", async () => {
  const other = await call("project");
  revision = other.revision;
  change(joined(project, other.project));
});
addEventListener("beforeunload", (event) => kept !== project && event.preventDefault());
show(project);
