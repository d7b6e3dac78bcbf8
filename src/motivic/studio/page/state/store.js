// The project: the current song, the kept ones and the controls. It is replaced and never changed
// in place, so that a part of it is the same as before exactly when it is the same object.

const MOST_UNDOS = 200;

let project;
/** Each step of the history has the earlier values of only the fields that it changed. */
const past = [], future = [], watchers = [];
let openGroup = null;

export const work = () => project;
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

/** `identity` says which song is current, whatever its edits. As a symbol, it isn't saved. */
export function begin(loaded) {
  project = { ...loaded, identity: Symbol() };
}

/** Calls `draw` now, and whenever one of the things that `pick` lists is another. */
export function watch(pick, draw) {
  let before = null;
  const check = () => {
    const now = pick(project);
    if (before && now.every((value, index) => value === before[index])) return;
    before = now;
    draw(project);
  };
  watchers.push(check);
  check();
}

/** The fields of `next` that are not those of `last`. */
const difference = (next, last) =>
  Object.fromEntries(Object.entries(next).filter(([name, value]) => value !== last[name]));

const valuesOf = (fields) => Object.fromEntries(Object.keys(fields).map((name) => [name, project[name]]));

/** Changes what Undo leaves alone, such as a menu. */
export function set(changes) {
  project = { ...project, ...changes };
  for (const check of watchers) check();
}

/** Makes a change that can be undone. Changes of one `group` in a row, as in typing, are one step. */
export function edit(changes, group = null) {
  const earlier = valuesOf(difference(changes, project));
  if (!Object.keys(earlier).length) return;
  past.push(group !== null && group === openGroup ? { ...earlier, ...past.pop() } : earlier);
  past.splice(0, past.length - MOST_UNDOS);
  future.length = 0;
  openGroup = group;
  set(changes);
}

export function endGroup() {
  openGroup = null;
}

function travel(from, to) {
  const step = from.pop();
  if (!step) return;
  to.push(valuesOf(step));
  endGroup();
  set(step);
}
export const undo = () => travel(past, future);
export const redo = () => travel(future, past);
