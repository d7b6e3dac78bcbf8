// The built-in sounds: a struck melody, soft chords, a bass, a drum kit and a click.

const TIMBRES = {
  melody: { harmonics: [1, 0.42, 0.18, 0.1, 0.04], level: 0.3, attack: 0.006, fade: 0.35, sustain: 0.35 },
  chords: { harmonics: [1, 0.24, 0.07], level: 0.065, attack: 0.02, fade: 0.7, sustain: 0.4 },
  // Small speakers play only a bass's upper harmonics.
  bass: { harmonics: [1, 0.7, 0.4, 0.2, 0.1], level: 0.17, attack: 0.008, fade: 0.4, sustain: 0.5 },
  click: { harmonics: [1, 0.5], level: 0.3, attack: 0.001, fade: 0.015, sustain: 0 },
};

/** A drum is a tone that falls to `tone` hertz, noise above `noise` hertz, or both. */
const KIT = [
  { keys: [35, 36], tone: 55, level: 0.45, decay: 0.07 },
  { keys: [38, 40], tone: 180, noise: 1500, level: 0.16, decay: 0.045 },
  { keys: [37, 39], noise: 1200, level: 0.14, decay: 0.025 },
  { keys: [41, 43, 45], tone: 95, level: 0.25, decay: 0.09 },
  { keys: [47, 48, 50, 60, 61, 62, 63, 64], tone: 160, level: 0.2, decay: 0.07 },
  { keys: [46, 51, 53, 59], noise: 6000, level: 0.05, decay: 0.12 },
  { keys: [49, 52, 55, 57], noise: 4000, level: 0.07, decay: 0.35 },
];
const CLOSED_HAT = { noise: 7000, level: 0.07, decay: 0.015 };
/** The mix may reach this many times full scale before the soft limiter clips it. */
const HEADROOM = 4;

export class Synth {
  constructor(context) {
    this.context = context;
    this.waves = {};
    for (const [name, { harmonics }] of Object.entries(TIMBRES)) {
      this.waves[name] = context.createPeriodicWave([0, ...harmonics].map(() => 0), [0, ...harmonics]);
    }
    this.noise = context.createBuffer(1, context.sampleRate, context.sampleRate);
    this.noise.copyToChannel(Float32Array.from({ length: context.sampleRate }, () => 2 * Math.random() - 1), 0);
    const curve = Float32Array.from({ length: 2049 }, (_, index) => 0.98 * Math.tanh(HEADROOM * (index / 1024 - 1)));
    this.limiter = new WaveShaperNode(context, { curve });
    this.limiter.connect(context.destination);
    this.silence();
  }

  /** Sounds a note from `when`, in the context's seconds. `voice` is a timbre's name, or "drums". */
  note(voice, pitch, velocity, when, seconds) {
    const strength = 0.35 + velocity / 127;
    if (voice === "drums") return this.#drum(pitch, strength, when);
    const { level, attack, fade, sustain } = TIMBRES[voice], peak = level * strength;
    const frequency = 440 * 2 ** ((pitch - 69) / 12), release = when + Math.max(seconds - 0.03, attack);
    const tone = new OscillatorNode(this.context, { frequency, periodicWave: this.waves[voice] });
    this.#sound(tone, tone, when, release + 0.2)
      .setValueAtTime(0, when).linearRampToValueAtTime(peak, when + attack)
      .setTargetAtTime(peak * sustain, when + attack, fade).setTargetAtTime(0, release, 0.02);
  }

  #drum(key, strength, when) {
    const { tone, noise, level, decay } = KIT.find(({ keys }) => keys.includes(key)) ?? CLOSED_HAT;
    const strike = (source, output) =>
      this.#sound(source, output, when, when + 7 * decay).setValueAtTime(level * strength, when).setTargetAtTime(0, when, decay);
    if (tone) {
      const skin = new OscillatorNode(this.context);
      skin.frequency.setValueAtTime(2.2 * tone, when).setTargetAtTime(tone, when, 0.015);
      strike(skin, skin);
    }
    if (noise) {
      const hiss = new AudioBufferSourceNode(this.context, { buffer: this.noise, loop: true });
      strike(hiss, hiss.connect(new BiquadFilterNode(this.context, { type: "highpass", frequency: noise })));
    }
  }

  /** Runs a source for a while, and returns the gain that shapes its output. */
  #sound(source, output, start, stop) {
    const envelope = new GainNode(this.context, { gain: 0 });
    output.connect(envelope).connect(this.out);
    source.start(start);
    source.stop(stop);
    source.onended = () => envelope.disconnect();
    return envelope.gain;
  }

  /** Fades all that sounds, or is due to. */
  silence() {
    const old = this.out;
    old?.gain.setTargetAtTime(0, this.context.currentTime, 0.015);
    setTimeout(() => old?.disconnect(), 300);
    this.out = new GainNode(this.context, { gain: 0.8 / HEADROOM });
    this.out.connect(this.limiter);
  }
}
