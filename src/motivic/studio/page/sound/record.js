// Records a MIDI keyboard to a click, after a bar's count.

import { meterLength } from "../state/time.js";
import { fetchBeats } from "./backing.js";
import { midiAccess } from "./midi.js";
import { audio } from "./player.js";

/** Starts the click, and returns the function that ends the take and gives what was played. */
export async function record(tempo, meter, tell) {
  const inputs = [...(await midiAccess()).inputs.values()];
  if (!inputs.length) throw new Error("no MIDI keyboard was found: plug one in, and try again");
  const synth = audio(), { context } = synth, beats = await fetchBeats(meter);
  await context.resume();
  const quarter = 60 / tempo, count = beats.length, bar = meterLength(meter) * quarter;
  const first = context.currentTime + 0.15, downbeat = first + bar;
  const timeOf = (click) => first + Math.floor(click / count) * bar + beats[click % count] * quarter;
  // A player follows the click as it is heard, by a clock that can drift from the page's.
  const intoTake = (stamp) => {
    const { contextTime, performanceTime } = context.getOutputTimestamp();
    return contextTime + (stamp - performanceTime) / 1000 - downbeat;
  };

  let clicks = 0, heard = 0;
  const timer = setInterval(() => {
    for (; timeOf(clicks) < context.currentTime + 0.2; clicks++) {
      synth.note("click", clicks % count ? 88 : 95, 90, timeOf(clicks), 0.04);
    }
    while (timeOf(heard + 1) <= context.currentTime) heard++;
    tell(heard < count ? `Counting in: ${heard + 1}` : `Recording bar ${Math.floor(heard / count)}`);
  }, 25);

  const notes = [], down = new Map();
  const release = (pitch, time) => {
    if (down.has(pitch)) notes.push([pitch, down.get(pitch)[0], time, down.get(pitch)[1]]);
    down.delete(pitch);
  };
  const listen = ({ data: [status, pitch, velocity], timeStamp }) => {
    const time = intoTake(timeStamp), kind = status & 0xf0;
    if (kind === 0x80 || kind === 0x90) release(pitch, time);
    if (kind !== 0x90 || !velocity) return;
    down.set(pitch, [time, velocity]);
    synth.note("melody", pitch, velocity, context.currentTime, 0.3);
  };
  for (const input of inputs) input.onmidimessage = listen;

  return () => {
    clearInterval(timer);
    synth.silence();
    for (const input of inputs) input.onmidimessage = null;
    for (const pitch of [...down.keys()]) release(pitch, intoTake(performance.now()));
    // Notes during the count are a pickup, unless they only come a little early.
    const shift = notes.some(([, on]) => on < (-0.2 * bar) / count) ? bar : 0;
    return { tempo, meter, notes: notes.map(([pitch, on, off, velocity]) => [pitch, on + shift, off + shift, velocity]) };
  };
}
