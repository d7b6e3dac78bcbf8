// The list of kept songs, and menus that choose among the songs by reference.

import { $, h, refill } from "../dom.js";
import { CURRENT, find, open, unusedName } from "../state/songs.js";
import { edit, endGroup, watch, work } from "../state/store.js";
import { card } from "./cards.js";

/** Each kept song's element, with the tune that it shows. */
let shown = new Map();

function nameField(id) {
  const rename = (name) => edit({ kept: work().kept.map((each) => (each.id === id ? { ...each, name } : each)) }, id);
  const settle = ({ target }) => {
    const name = unusedName(work().kept.filter((each) => each.id !== id), target.value.trim() || "Untitled");
    if (find(id) && name !== find(id).name) rename(name);
    endGroup();
  };
  return h("input", {
    type: "text", class: "caption", "aria-label": "Name", title: "Click to rename", maxlength: 200,
    oninput: ({ target }) => rename(target.value), onchange: settle, onkeydown: ({ key, target }) => key === "Enter" && target.blur(),
  });
}

function keptCard(song) {
  const { id } = song, element = card({
    key: id, song, name: "", caption: nameField(id), isSmall: true,
    describe: () => find(id) && { song: find(id) },
    actions: { Open: () => open(find(id)), Remove: () => edit({ kept: work().kept.filter((each) => each.id !== id) }) },
  });
  element.querySelector(".picture").after(h("p", { class: "about dim" }));
  return element;
}

/** A card is not made anew when it is renamed, or its field would lose the caret. */
function update(element, { name, tempo, results }) {
  const field = element.querySelector("input"), cards = results.reduce((sum, each) => sum + each.cards.length, 0);
  if (field.value !== name) field.value = name;
  for (const button of element.querySelectorAll("button")) button.ariaLabel = `${button.ariaLabel.split(" ")[0]} ${name}`;
  element.querySelector(".about").textContent = `Tempo ${Math.round(10 * tempo) / 10}${cards ? ` · ${cards} cards` : ""}`;
  return element;
}

watch((p) => [p.kept], ({ kept }) => {
  const before = shown, list = $("kept");
  shown = new Map(kept.map((song) => [song.id, update(before.get(song.id) ?? keptCard(song), song)]));
  refill(list, [...shown.values()]);
  if (shown.size > before.size) list.parentNode.scrollTop = list.scrollHeight;
});

// Keep always answers, even if the song was there already.
addEventListener("kept", ({ detail: id }) => {
  shown.get(id).scrollIntoView({ block: "nearest" });
  shown.get(id).animate({ outlineColor: ["var(--accent)", "transparent"] }, 1200);
});

/** Fills a menu with the current song, the kept ones and any `more`, each as { id, name }. */
export function offer(menu, chosen, more = []) {
  const songs = [{ id: CURRENT, name: "The song above" }, ...work().kept, ...more];
  const listed = JSON.stringify(songs.map(({ id, name }) => [id, name]));
  if (menu.dataset.listed !== listed) menu.replaceChildren(...songs.map(({ id, name }) => h("option", { value: id }, name)));
  menu.dataset.listed = listed;
  menu.value = chosen;
  return menu;
}
