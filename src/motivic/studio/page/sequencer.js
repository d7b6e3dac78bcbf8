// Hands a tune's notes to a sound shortly before they are due, so the tune can change as it plays.

import { TINY, inForce, spanOf } from "./time.js";
import { backingOf } from "./tunes.js";

function eventsOf(tune) {
  const events = tune.notes.map((note) => ["melody", ...note]);
  const tracks = tune.accompaniment.filter((track) => !track.is_drum);
  for (const track of tracks) for (const note of track.notes) events.push(["tracks", ...note]);
  for (const note of tune.chordNotes ?? []) events.push(["chords", ...note]);
  return events;
}

export class Sequencer {
  /**
   * `tune` comes from `playable`. `settings` has the opening tempo, the backing, and whether to
   * loop. It may change at any time.
   */
  constructor(sound, settings, tune, when, { span = spanOf(tune), from = span.start } = {}) {
    Object.assign(this, { sound, settings, tune, when, span, events: eventsOf(tune), place: Math.max(from, span.start) });
  }

  /** Goes on with another tune from the same place in the bar. */
  swap(tune) {
    const span = spanOf(tune), into = (this.place - span.start) % span.length;
    const place = span.start + (into < 0 ? into + span.length : into);
    Object.assign(this, { tune, span, place, events: eventsOf(tune) });
  }

  /** The length of a quarter note at the place reached. */
  get seconds() {
    const { tempos } = this.tune;
    return (60 * tempos[0][1]) / (this.settings.tempo * inForce(tempos, this.place));
  }

  /** Schedules all that starts before a time in seconds. `when` is the time of `place`. */
  until(time) {
    while (this.when < time - TINY && !this.ended) {
      const { start, length } = this.span, { seconds } = this, backing = backingOf(this.tune, this.settings.backing);
      const change = this.tune.tempos.find(([at]) => at > this.place + TINY)?.[0] ?? Infinity;
      const stop = Math.min(this.place + (time - this.when) / seconds, start + length, change);
      for (const [kind, pitch, on, duration, velocity] of this.events) {
        if (on < this.place - TINY || on >= stop - TINY) continue;
        if (kind !== "melody" && kind !== backing) continue;
        const when = this.when + (on - this.place) * seconds;
        this.sound.note(kind === "melody" ? kind : "backing", pitch, velocity, when, duration * seconds);
      }
      this.when += (stop - this.place) * seconds;
      this.place = stop;
      if (stop < start + length - TINY) continue;
      if (this.settings.loop) this.place = start;
      else this.ended = true;
    }
  }

  /** The place in the tune that is heard at a time. */
  placeAt(time) {
    const place = this.place - (this.when - time) / this.seconds;
    return place < this.span.start && this.settings.loop ? place + this.span.length : place;
  }
}
