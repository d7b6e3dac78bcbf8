// The transport. It holds no tune: it asks for the passage to play again after every change, so
// what is heard is always what is on show.

import { $, h, onPress, showError } from "../dom.js";
import { CURRENT, backingOf, hasBand } from "../state/songs.js";
import { edit, endGroup, set, watch, work } from "../state/store.js";
import { barsOf, holds, loopOf, spanOf } from "../state/time.js";
import { readTyped } from "../state/typing.js";
import { backingEvents } from "./backing.js";
import { MidiOut, midiAccess } from "./midi.js";
import { Sequencer } from "./sequencer.js";
import { Synth } from "./synth.js";

/** Seconds that are scheduled ahead. A hidden page's timers are slowed to one a second. */
const ahead = () => (document.hidden ? 1.5 : 0.14);

let synth, sound;
/** While something plays: its `key`, its `describe`, its sequencer and the timer that drives that. */
let playing = null;

export function audio() {
  synth ??= sound = new Synth(new AudioContext());
  synth.context.resume();
  return synth;
}

export const isPlaying = (key) => playing?.key === key;

/** The current song from its selection on, or only the selection while that loops. */
function currentSong() {
  const song = work(), { selection } = song;
  if (!selection) return { song, inPlace: true };
  const end = $("loop").checked ? selection[1] : Math.max(selection[1], spanOf(barsOf(song.source))[1]);
  return { song, inPlace: true, span: $("loop").checked ? selection : [0, end], first: selection };
}

/**
 * Plays what `describe()` gives: a `song`, perhaps the `span` of it to play, and whether it is
 * `inPlace`, in the current song's bars. If it gives nothing, playing stops. `key` says which thing
 * this is. It starts at the first note, or at the first from the time `from` on.
 */
export async function play(key, describe, from) {
  stop();
  const { context } = audio(), own = (playing = { key, describe });
  announce();
  await readTyped();
  const passage = await prepared(own);
  if (!passage) return;
  const { song, span, first = span } = passage, region = [from ?? first[0], first[1]];
  const start = song.source.notes.find((note) => holds(region, note[1]))?.[1] ?? region[0];
  const sequencer = new Sequencer(sound, passage, start, context.currentTime + 0.06);
  const tick = () => {
    sequencer.until(context.currentTime + ahead());
    if (sequencer.ended && context.currentTime > sequencer.when) stop({ rings: true });
  };
  Object.assign(own, { sequencer, passage, timer: setInterval(tick, 25) });
  tick();
  announce();
  follow(own);
  if (own.isStale) refresh();
}

/** The passage with its backing. If the server doesn't answer, the melody still plays. */
async function prepared(own) {
  const described = playing === own && own.describe();
  if (!described) return void (playing === own && stop());
  const { source } = described.song, loops = $("loop").checked;
  const backing = await backingEvents(described.song).catch((error) => (showError("top-error", error), []));
  const span = described.span ?? (loops ? loopOf(source) : spanOf(barsOf(source)));
  return playing === own ? { ...described, span, backing, loops } : undefined;
}

/** Has what plays go on in time, as it is now. */
export async function refresh() {
  const own = playing;
  if (!own?.sequencer) return void (own && (own.isStale = true));
  const turn = (own.turn = Symbol()), passage = await prepared(own);
  if (!passage || own.turn !== turn) return;
  own.sequencer.swap((own.passage = passage));
  announce();
}

/** If a card plays, the current song takes over from it without a break. */
export function handOver() {
  if (playing) Object.assign(playing, { key: CURRENT, describe: currentSong });
  refresh();
}

export function stop({ rings = false } = {}) {
  clearInterval(playing?.timer);
  if (!rings) sound?.silence();
  playing = null;
  announce();
}

export const toggle = (key, describe) => (isPlaying(key) ? stop() : play(key, describe));
export const togglePlaying = () => (playing ? stop() : play(CURRENT, currentSong));

/** The event "playing" says what plays, if anything, and "played" how far, at each frame. */
function announce() {
  $("play").ariaLabel = playing ? "Stop" : "Play";
  dispatchEvent(new CustomEvent("playing", { detail: { key: playing?.key, ...playing?.passage } }));
}

function follow(own) {
  if (playing !== own) return;
  const time = own.sequencer.placeAt(synth.context.currentTime);
  dispatchEvent(new CustomEvent("played", { detail: { key: own.key, inPlace: own.passage.inPlace, time } }));
  requestAnimationFrame(() => follow(own));
}

/** Sounds some chords in turn, each given as its pitches. */
export function audition(chords, voice = "chords", seconds = 0.8) {
  const now = audio().context.currentTime + 0.02;
  if (!playing) sound.silence();
  chords.forEach((pitches, index) => {
    for (const pitch of pitches) sound.note(voice, pitch, 100, now + index * seconds, seconds);
  });
}

$("find-outputs").hidden = !navigator.requestMIDIAccess;
onPress("find-outputs", "top-error", async () => {
  const access = await midiAccess(), menu = $("output");
  if (!access.outputs.size) throw new Error("there is no MIDI output: open your DAW or a virtual port first");
  menu.onchange = () => {
    const port = access.outputs.get(menu.value), { context } = audio();
    stop();
    sound = port ? new MidiOut(context, port) : synth;
  };
  // Ports come and go. If the chosen one goes, the built-in sound takes over.
  access.onstatechange = () => {
    const chosen = menu.value, ports = [...access.outputs].filter(([, port]) => port.state !== "disconnected");
    menu.replaceChildren(h("option", { value: "" }, "Built-in sound"), ...ports.map(([value, { name }]) => h("option", { value }, name)));
    if (ports.some(([id]) => id === chosen)) menu.value = chosen;
    else if (chosen) menu.onchange();
  };
  access.onstatechange();
  menu.hidden = false;
  $("find-outputs").hidden = true;
});

$("play").onclick = togglePlaying;
$("loop").onchange = refresh;
$("backing").onchange = ({ target }) => set({ backing: target.value });

const shownTempo = () => Math.round(10 * work().tempo) / 10;
$("tempo").oninput = ({ target }) => target.validity.valid && edit({ tempo: target.valueAsNumber }, "tempo");
$("tempo").onchange = ({ target }) => {
  if (target.validity.rangeOverflow) edit({ tempo: Number(target.max) }, "tempo");
  if (target.validity.rangeUnderflow) edit({ tempo: Number(target.min) }, "tempo");
  target.value = shownTempo();
};
$("tempo").onblur = endGroup;
watch((p) => [p.tempo], ({ tempo }) => ($("tempo").valueAsNumber === tempo ? null : ($("tempo").value = shownTempo())));

watch((p) => [p.source.band_end, p.backing], (song) => {
  for (const option of $("backing").querySelectorAll(".band")) option.hidden = option.disabled = !hasBand(song);
  $("backing").value = backingOf(song);
});
watch((p) => [p.source, p.tempo, p.backing, p.selection, p.locked_notes, p.locked_bars, p.results, p.kept], refresh);
addEventListener("pagehide", () => stop());
