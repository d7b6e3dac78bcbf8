// The ways out: a song or a card as a file, by a menu or by dragging, or all the work as a project.

import { send, sendNow } from "../api.js";
import { $, attempt, clearErrors, h, lines, onPress, showError } from "../dom.js";
import { asHeard, backingOf, excerpt, titleOf } from "../state/songs.js";
import { work } from "../state/store.js";
import { barsOf, nameOfBars, spanOf } from "../state/time.js";
import { readTyped } from "../state/typing.js";

const menu = $("exports");
/** Gives what the open menu exports: a `song`, any `span` of it on show, and a `suffix` for its name. */
let subject;

function addressOf(blob) {
  const address = URL.createObjectURL(blob);
  setTimeout(() => URL.revokeObjectURL(address), 600_000);
  return address;
}

function download(blob, name) {
  h("a", { href: addressOf(blob), download: name }).click();
  menu.hidePopover();
}

const requestFor = (song, format) => [`export/${format}?backing=${song.backing}`, asHeard(song)];

function fileName(disposition, ...suffixes) {
  const name = decodeURIComponent(disposition.split("''")[1]), more = suffixes.filter(Boolean).join(", ");
  return more ? name.replace(/(?=\.\w+$)/, ` (${more})`) : name;
}

function showMenu(button, describe) {
  const { song, span, suffix } = (subject = describe)(), box = button.getBoundingClientRect();
  const backing = $("backing").querySelector(`[value=${backingOf(song)}]`).text.toLowerCase();
  $("export-what").textContent = `${song.name ?? titleOf(song)}${suffix ? ` (${suffix})` : ""}, ${backing}`;
  $("excerpt-label").hidden = !span || String(span) === String(spanOf(barsOf(song.source)));
  $("excerpt-bars").textContent = span ? `Only ${nameOfBars(song.source, span)}` : "";
  $("export-project").hidden = song !== work();
  clearErrors("#export-error");
  menu.showPopover();
  menu.style.left = `${Math.max(box.right - menu.offsetWidth, 8)}px`;
  menu.style.top = `${Math.max(Math.min(box.bottom + 6, innerHeight - menu.offsetHeight - 8), 8)}px`;
  menu.querySelector("button").focus();
}

/** The browser saves this file wherever the drag ends, such as a DAW's track or a folder. */
function startDrag(event, describe) {
  try {
    const { song, suffix } = describe(), { bytes, disposition } = sendNow(...requestFor(song, "mid"));
    const address = addressOf(new Blob([bytes], { type: "audio/midi" }));
    event.dataTransfer.setData("DownloadURL", `audio/midi:${fileName(disposition, suffix)}:${address}`);
    event.dataTransfer.effectAllowed = "copy";
  } catch (error) {
    event.preventDefault();
    showError("top-error", error);
  }
}

/** Has a button open the menu, and some `handles` drag a MIDI file, for what `describe` gives. */
export function makeExportable(button, handles, describe) {
  button.onclick = () => showMenu(button, describe);
  for (const handle of handles) Object.assign(handle, { draggable: true, ondragstart: (event) => startDrag(event, describe) });
}

makeExportable($("export"), [$("export")], () => ({ song: work(), span: work().selection }));

for (const button of menu.querySelectorAll("[data-format]")) {
  button.onclick = () => attempt("export-error", async () => {
    await readTyped();
    const { song, span, suffix } = subject(), cuts = $("excerpt").checked && !$("excerpt-label").hidden;
    const response = await send(...requestFor(cuts ? await excerpt(song, span) : song, button.dataset.format));
    download(await response.blob(), fileName(response.headers.get("content-disposition"), suffix, cuts && nameOfBars(song.source, span)));
    $("stage-remarks").textContent = lines(JSON.parse(response.headers.get("motivic-remarks")));
  }, button);
}

onPress("save-project", "export-error", async () => {
  await readTyped();
  download(await (await send("project/write", work())).blob(), `${titleOf(work())}.motivic.json`);
});
