// Composes a piece from a form and some phrases. The piece becomes the current song.

import { call } from "../api.js";
import { $, h, onPress, refill } from "../dom.js";
import { stop, togglePlaying } from "../sound/player.js";
import { CURRENT, asHeard, find, opening, putAway, songOf, titleOf } from "../state/songs.js";
import { edit, set, watch, work } from "../state/store.js";
import { readTyped } from "../state/typing.js";
import { offer } from "./kept.js";

const NEW = { id: "", name: "New music" };
const SECTION = /pre-?chorus|intro|verse|chorus|refrain|bridge|outro|[a-z]/gi;
/** The song above is not an introduction, unless it is chosen as one. */
const SUPPORTING = ["Intro", "Prechorus", "Outro"];
const plain = (name) => (name.length > 1 ? name[0].toUpperCase() + name.slice(1).toLowerCase().replace("-", "") : name);

/** Each name in the form with the reference of its phrase, or "". At least one has a phrase. */
function sections({ form, phrases }) {
  const names = [...new Set((form.replace(/\([^)]*\)?/g, "").match(SECTION) ?? []).map(plain))];
  const chosen = (name) => (phrases[name] === NEW.id ? NEW.id : find(phrases[name]) && phrases[name]);
  const first = names.find((name) => !SUPPORTING.includes(name)) ?? names[0];
  return names.map((name) => [name, chosen(name) ?? (name === first ? CURRENT : NEW.id)]);
}

for (const name of ["A", "A'", "B", "Verse", "Chorus", "Bridge"]) {
  const onclick = () => set({ form: `${work().form} ${name}`.trim() });
  $("add-sections").append(h("button", { "aria-label": `Add ${name}`, onclick }, `+ ${name.replace("'", "′")}`));
}
$("form").oninput = ({ target }) => set({ form: target.value });
$("form").onkeydown = ({ key }) => key === "Enter" && $("compose").click();

/** A section's menu lasts as long as the section does, so that it keeps the focus. */
let menus = new Map();

watch((p) => [p.form, p.phrases, p.kept], (project) => {
  if ($("form").value !== project.form) $("form").value = project.form;
  const before = menus, found = sections(project);
  menus = new Map(found.map(([name, reference]) => {
    const onchange = ({ target }) => set({ phrases: { ...work().phrases, [name]: target.value } });
    return [name, offer(before.get(name) ?? h("select", { onchange }), reference, [NEW])];
  }));
  if (String([...menus.keys()]) === String([...before.keys()])) return;
  refill($("phrases"), [...menus].map(([name, menu]) => h("label", {}, `${name} is`, menu)));
});

onPress("compose", "song-error", async () => {
  await readTyped();
  const { form, identity } = work(), found = sections(work()), given = found.filter(([, reference]) => reference);
  if (!given.length) throw new Error(found.length ? "choose a phrase for at least one section" : "give a form, such as A A' B A");
  const first = find(given[0][1]), title = titleOf(first);
  const motifs = Object.fromEntries(given.map(([name, reference]) => [name, asHeard(find(reference))]));
  const piece = { ...songOf({ ...(await call("compose", { motifs, form })), title }), backing: first.backing === "none" ? "none" : "tracks" };
  // The song that was above goes to Kept, and its sections go on naming it there.
  const { kept, id } = putAway(work()), moved = given.filter(([, reference]) => reference === CURRENT && identity === work().identity);
  stop();
  edit({ ...opening(piece), kept, phrases: { ...work().phrases, ...Object.fromEntries(moved.map(([name]) => [name, id])) } });
  togglePlaying();
});
