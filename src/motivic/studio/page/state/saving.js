// Loads the project, and has the server save every change.

import { call, coalesced } from "../api.js";
import { $, onPress, showError } from "../dom.js";
import { joined } from "./songs.js";
import { begin, edit, watch, work } from "./store.js";

const DELAY_MS = 120, RETRY_MS = 2000;

/** What the server has, and its revision. */
let saved, revision;
/** A project that was sent and may or may not have been saved, since no reply came. */
let unanswered = null;
let timer;

const isSaved = () => saved === work() && !unanswered;

const save = coalesced(async () => {
  clearTimeout(timer);
  try {
    while (!isSaved()) {
      // The server accepts the same project twice, which gives the revision of a lost reply.
      unanswered ??= work();
      ({ revision } = await call(`project?revision=${revision}`, unanswered, "PUT"));
      [saved, unanswered] = [unanswered, null];
    }
    showState(null);
  } catch (error) {
    if (error.status) unanswered = null;
    if (error.status === 413) error.message += ". Remove some kept songs.";
    showState(error);
    // A stopped server may start again, and a full disk be put right.
    if (![409, 413, 422].includes(error.status)) timer = setTimeout(save, RETRY_MS);
  }
});

function showState(error) {
  $("saved").textContent = error ? "Not saved" : "Saved";
  $("overwrite").hidden = error?.status !== 409;
  showError("save-error", error);
}

/** Takes up any changes that a reload caught before they were saved. */
export async function load() {
  const found = await call("project"), left = JSON.parse(sessionStorage.unsaved ?? "null");
  sessionStorage.removeItem("unsaved");
  if (left && (left.unanswered || left.revision === found.revision)) {
    begin(left.project);
    ({ revision, unanswered } = left);
  } else {
    // If another page has saved since, its work is shown, and this one's songs go to Kept.
    begin(left ? { ...found.project, kept: joined(found.project, left.project) } : found.project);
    ({ revision } = found);
  }
  if (!left) saved = work();
  watch((project) => [project], () => {
    if (isSaved()) return;
    $("saved").textContent = "Saving…";
    clearTimeout(timer);
    timer = setTimeout(save, DELAY_MS);
  });
  addEventListener("beforeunload", (event) => isSaved() || event.preventDefault());
  addEventListener("pagehide", () => isSaved() || (sessionStorage.unsaved = JSON.stringify({ revision, unanswered, project: work() })));
}

onPress("overwrite", "top-error", async () => {
  const other = await call("project");
  ({ revision } = other);
  edit({ kept: joined(work(), other.project) });
  await save();
});
