// The ways out: the source as a file, or all the work as a project.

import { send } from "./api.js";
import { $, attempt, h } from "./dom.js";
import { work } from "./store.js";

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  $("exports").hidePopover();
}

for (const button of document.querySelectorAll("[data-format]")) {
  button.onclick = () => attempt("export-error", async () => {
    const { source, tempo } = work(), own = source.tempos[0][1];
    const scale = Math.round(own) === Math.round(tempo) ? 1 : tempo / own;
    const tempos = source.tempos.map(([start, each]) => [start, each * scale]);
    const response = await send(`export/${button.dataset.format}`, { ...source, tempos });
    const name = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
    download(await response.blob(), name);
  }, button);
}

$("save-project").onclick = () =>
  download(new Blob([JSON.stringify(work())]), `${work().source.title || "Untitled"}.motivic.json`);
