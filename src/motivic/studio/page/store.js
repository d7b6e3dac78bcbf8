// The work: one project, which is replaced and never changed, with undo, and kept by the server.

import { call, newest } from "./api.js";
import { $, sentence } from "./dom.js";

const MOST_UNDOS = 200;
const RETRY_MS = 2000;

let { project, revision } = await call("project");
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

export const keepPhrase = (tune) =>
  work().kept.includes(tune) || change({ kept: [...work().kept, tune] });

/** Makes a result the source. Locks stay where their notes do. */
export function use(tune) {
  const [before, after] = [project.source, tune].map((t) => new Map(t.notes.map((n) => [n[1], n[0]])));
  const stays = (start) => before.get(start) === after.get(start);
  change({ source: tune, locked_notes: project.locked_notes.filter(stays) });
}

/** Undo lasts only until a reload, so tunes that another replaces go on the shelf. */
function shelved(tunes, { source, kept }) {
  const text = (tune) => JSON.stringify([tune.notes, tune.chords]), known = new Set([source, ...kept].map(text));
  return [...kept, ...tunes.filter((tune) => tune.notes.length && !known.has(text(tune)) && known.add(text(tune)))];
}

/** Makes another tune the source. */
export function bring(tune, { keepsLast = true } = {}) {
  change({
    source: tune,
    tempo: Math.round(tune.tempos[0][1]),
    kept: shelved(keepsLast ? [project.source] : [], { source: tune, kept: project.kept }),
    locked_notes: [], locked_bars: [], variations: [], varied: null, harmonies: [],
  });
}

export const openProject = (other) => change({ ...other, kept: shelved([project.source, ...project.kept], other) });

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
    $("top-error").textContent = sentence(error.message);
    $("overwrite").hidden = error.status !== 409;
    if (!error.status) retry = setTimeout(save, RETRY_MS);
  }
});

function keep() {
  $("saved").textContent = "Saving…";
  save();
}

$("overwrite").onclick = async () => {
  ({ revision } = await call("project"));
  keep();
};
addEventListener("beforeunload", (event) => kept !== project && event.preventDefault());
show(project);
