// Web MIDI: access to the ports, and an output that takes the place of the built-in sound.

/** From 0, so these are channels 1, 2, 3 and 10. */
const CHANNELS = { melody: 0, chords: 1, bass: 2, drums: 9 };

export async function midiAccess() {
  if (!navigator.requestMIDIAccess) throw new Error("this browser has no Web MIDI: try Chrome, Edge or Firefox");
  return navigator.requestMIDIAccess().catch(() => {
    throw new Error("the browser did not allow MIDI: allow it for this page, and try again");
  });
}

export class MidiOut {
  constructor(context, port) {
    Object.assign(this, { context, port, latest: 0, due: new Map() });
  }

  note(voice, pitch, velocity, when, seconds) {
    const on = performance.now() + 1000 * (when - this.context.currentTime);
    this.#send([0x90 | CHANNELS[voice], pitch, Math.max(velocity, 1)], on);
    this.latest = Math.max(this.latest, on);
    // A message can't be taken back, so each end is sent only when it is near.
    const end = (at) => this.#send([0x80 | CHANNELS[voice], pitch, 0], at);
    const off = on + Math.max(1000 * seconds - 5, 5);
    const timer = setTimeout(() => {
      this.due.delete(timer);
      end(off);
    }, off - performance.now() - 100);
    this.due.set(timer, end);
  }

  #send(message, at) {
    if (this.port.state !== "disconnected") this.port.send(message, at);
  }

  silence() {
    for (const [timer, end] of this.due) {
      clearTimeout(timer);
      end(this.latest + 1);
    }
    this.due.clear();
  }
}
