// The transport: what plays, through what, and the playhead.

import { $, attempt, h, sentence } from "./dom.js";
import { playable } from "./playback.js";
import { Sequencer } from "./sequencer.js";
import { change, watch, work } from "./store.js";
import { MidiOut, Synth } from "./synth.js";
import { barAt, barsOf } from "./time.js";
import { backingOf, hasTracks } from "./tunes.js";

/** Seconds that are scheduled ahead. A hidden page's timers are slowed to one a second. */
const ahead = () => (document.hidden ? 1.5 : 0.14);

const settings = {
  get tempo() { return work().tempo; },
  get loop() { return $("loop").checked; },
  get backing() { return work().backing; },
};

let synth, sound;
/** While something plays: its name, its tune, its sequencer and the timer that drives that. */
let playing = null;
/** What the play button starts: the last thing that was played. */
let last = null;

export function audio() {
  synth ??= sound = new Synth(new AudioContext());
  synth.context.resume();
  return synth;
}

export const isPlaying = (name) => playing?.name === name;

/**
 * Plays a tune, or a `span` of it, from the bar in which the time `from` lies: by default the first
 * note's. Elements whose `data-plays` is `name` show that it does.
 */
export function play(name, tune, { span, from = tune.notes[0]?.[1] } = {}) {
  stop();
  if (!tune.notes.length) return;
  const { context } = audio(), own = { name, tune };
  last = span ? null : { name, tune };
  playing = own;
  mark();
  own.ready = withChords(tune).then((ready) => {
    if (playing !== own) return;
    const sequencer = new Sequencer(sound, settings, ready, context.currentTime + 0.06,
      span ? { span } : { from: barAt(barsOf(tune), from).start });
    const tick = () => {
      sequencer.until(context.currentTime + ahead());
      if (sequencer.ended && context.currentTime > sequencer.when) stop({ rings: true });
    };
    Object.assign(own, { sequencer, timer: setInterval(tick, 25) });
    tick();
    follow(own);
  });
}

/** If the server doesn't answer, the melody still plays, and the page says what went wrong. */
const withChords = (tune) => playable(tune).catch((error) => {
  $("top-error").textContent = sentence(error.message);
  return tune;
});

export function stop({ rings = false } = {}) {
  clearInterval(playing?.timer);
  if (!rings) sound?.silence();
  playing = null;
  mark();
}

export const toggle = (name, ...rest) => (isPlaying(name) ? stop() : play(name, ...rest));

export function togglePlaying() {
  if (playing) return stop();
  const shown = last && document.querySelector(`[data-plays="${last.name}"]`)?.offsetParent;
  if (shown) play(last.name, last.tune);
  else play("source", work().source);
}

/** Says that `name` is now another tune. If it plays, it goes on in time. */
export function swap(name, tune) {
  if (last?.name === name) last = { name, tune };
  if (!isPlaying(name) || playing.tune === tune) return;
  const own = Object.assign(playing, { tune });
  Promise.all([withChords(tune), own.ready]).then(([ready]) => own.tune === tune && own.sequencer?.swap(ready));
}

/** Sounds some chords in turn, each given as its pitches. */
export function audition(chords, kind = "backing", seconds = 0.8) {
  const now = audio().context.currentTime + 0.02;
  if (!playing) sound.silence();
  chords.forEach((pitches, index) => {
    for (const pitch of pitches) sound.note(kind, pitch, 100, now + index * seconds, seconds);
  });
}

export function mark() {
  if (playing && !document.querySelector(`[data-plays="${playing.name}"]`)) return stop();
  $("play").ariaLabel = playing ? "Stop" : "Play";
  for (const element of document.querySelectorAll("[data-plays]")) {
    const on = isPlaying(element.dataset.plays), button = element.querySelector(".round");
    element.classList.toggle("playing", on);
    if (button) button.ariaLabel = button.ariaLabel.replace(/^\w+/, on ? "Stop" : "Play");
    if (!on) element.querySelector(".roll")?.showPlace(null);
  }
}

function follow(own) {
  if (playing !== own) return;
  const place = own.sequencer.placeAt(synth.context.currentTime);
  document.querySelector(`[data-plays="${own.name}"] .roll`)?.showPlace(place);
  requestAnimationFrame(() => follow(own));
}

export async function midiAccess() {
  if (!navigator.requestMIDIAccess) throw new Error("this browser has no Web MIDI: try Chrome, Edge or Firefox");
  return navigator.requestMIDIAccess().catch(() => {
    throw new Error("the browser did not allow MIDI: allow it for this page, and try again");
  });
}

$("find-outputs").hidden = !navigator.requestMIDIAccess;
$("find-outputs").onclick = () => attempt("top-error", async () => {
  const ports = [...(await midiAccess()).outputs.values()];
  if (!ports.length) throw new Error("there is no MIDI output: open your DAW or a virtual port first");
  const names = ["Built-in sound", ...ports.map((port) => port.name)];
  $("output").replaceChildren(...names.map((name) => h("option", {}, name)));
  $("output").onchange = () => {
    const port = ports[$("output").selectedIndex - 1], { context } = audio();
    stop();
    sound = port ? new MidiOut(context, port) : synth;
  };
  $("output").hidden = false;
  $("find-outputs").hidden = true;
});

$("play").onclick = togglePlaying;
$("tempo").onchange = ({ target }) => {
  const tempo = Math.min(Math.max(target.valueAsNumber || work().tempo, 20), 400);
  target.value = tempo;
  change({ tempo });
};
watch((p) => [p.tempo], (p) => ($("tempo").value = Math.round(p.tempo)));
$("backing").onchange = ({ target }) => change({ backing: target.value }, { undoable: false });
watch((p) => [p.source, p.backing], ({ source, backing }) => {
  $("backing").options[0].hidden = !hasTracks(source);
  $("backing").value = backingOf(source, backing);
});
watch((p) => [p.source], (p) => {
  if (last?.name !== "source") last = null;
  swap("source", p.source);
});
addEventListener("pagehide", () => stop());
