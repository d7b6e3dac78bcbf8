// The built-in sounds: a struck, bell-like melody, soft chords, and a click.

const TIMBRES = {
  melody: { harmonics: [1, 0.42, 0.18, 0.1, 0.04], level: 0.3, attack: 0.006, fade: 0.35, sustain: 0.35 },
  backing: { harmonics: [1, 0.24, 0.07], level: 0.065, attack: 0.02, fade: 0.7, sustain: 0.4 },
  click: { harmonics: [1, 0.5], level: 0.3, attack: 0.001, fade: 0.015, sustain: 0 },
};

export class Synth {
  constructor(context) {
    this.context = context;
    this.waves = {};
    for (const [name, { harmonics }] of Object.entries(TIMBRES)) {
      this.waves[name] = context.createPeriodicWave([0, ...harmonics].map(() => 0), [0, ...harmonics]);
    }
    this.silence();
  }

  /** Sounds a note from `when`, in the context's seconds. */
  note(kind, pitch, velocity, when, seconds) {
    const { level, attack, fade, sustain } = TIMBRES[kind], { context } = this;
    const frequency = 440 * 2 ** ((pitch - 69) / 12), peak = level * (0.35 + velocity / 127);
    const tone = new OscillatorNode(context, { frequency, periodicWave: this.waves[kind] });
    const envelope = new GainNode(context, { gain: 0 });
    const release = when + Math.max(seconds - 0.03, attack);
    envelope.gain.setValueAtTime(0, when).linearRampToValueAtTime(peak, when + attack);
    envelope.gain.setTargetAtTime(peak * sustain, when + attack, fade).setTargetAtTime(0, release, 0.02);
    tone.connect(envelope).connect(this.out);
    tone.start(when);
    tone.stop(release + 0.2);
    tone.onended = () => envelope.disconnect();
  }

  /** Fades all that sounds, or is due to. */
  silence() {
    const old = this.out;
    old?.gain.setTargetAtTime(0, this.context.currentTime, 0.015);
    setTimeout(() => old?.disconnect(), 300);
    this.out = new GainNode(this.context, { gain: 0.8 });
    this.out.connect(this.context.destination);
  }
}

/** Plays through a Web MIDI output instead: the melody on channel 1, and the rest on 2. */
export class MidiOut {
  constructor(context, port) {
    Object.assign(this, { context, port, latest: 0, due: new Map() });
  }

  note(kind, pitch, velocity, when, seconds) {
    const channel = kind === "melody" ? 0 : 1;
    const on = performance.now() + 1000 * (when - this.context.currentTime);
    this.port.send([0x90 | channel, pitch, Math.max(velocity, 1)], on);
    this.latest = Math.max(this.latest, on);
    // A message can't be taken back, so each end is sent only when it is near.
    const end = (at) => this.port.send([0x80 | channel, pitch, 0], at);
    const off = on + Math.max(1000 * seconds - 5, 5);
    const timer = setTimeout(() => (this.due.delete(timer), end(off)), off - performance.now() - 100);
    this.due.set(timer, end);
  }

  silence() {
    for (const [timer, end] of this.due) clearTimeout(timer), end(this.latest + 1);
    this.due.clear();
  }
}
