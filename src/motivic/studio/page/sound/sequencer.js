// Hands a song's notes to a sound shortly before they are due, so the song can change as it plays.

import { TINY, holds, inForce } from "../state/time.js";

export class Sequencer {
  /**
   * A `passage` has a `song`, the `backing` events under it, the `span` that plays, and whether
   * that `loops`. It starts at the time `from` in the song, and `when` in seconds.
   */
  constructor(sound, passage, from, when) {
    Object.assign(this, { sound, when, place: from });
    this.swap(passage);
    this.#soundHeldNotes();
  }

  /** Goes on with another passage from the same place, or the same place in its loop. */
  swap({ song, backing, span, loops }) {
    const events = [...song.source.notes.map((note) => ["melody", ...note]), ...backing];
    Object.assign(this, { song, span, loops, events });
    if (holds(span, this.place) || (!loops && this.place >= span[0])) return;
    const length = span[1] - span[0];
    this.place = span[0] + ((((this.place - span[0]) % length) + length) % length);
  }

  /** The length of a quarter note at the place reached. */
  get seconds() {
    const { tempos } = this.song.source;
    return (60 * tempos[0][1]) / (this.song.tempo * inForce(tempos, this.place));
  }

  /** A chord that was struck before the place where playing starts is heard too. */
  #soundHeldNotes() {
    for (const [voice, pitch, start, length, velocity] of this.events) {
      const left = Math.min(start + length, this.span[1]) - this.place;
      const isHeld = start < this.place - TINY && left > 0.2 && (voice === "chords" || voice === "bass");
      if (isHeld) this.sound.note(voice, pitch, velocity, this.when, left * this.seconds);
    }
  }

  /** Schedules all that starts before a time in seconds. `when` is the time of `place`. */
  until(time) {
    while (this.when < time - TINY && !this.ended) {
      const { seconds, place } = this, [first, end] = this.span;
      const change = this.song.source.tempos.find(([at]) => at > place + TINY)?.[0] ?? Infinity;
      const stop = Math.max(Math.min(place + (time - this.when) / seconds, end, change), place);
      for (const [voice, pitch, start, length, velocity] of this.events) {
        if (start < place - TINY || start >= stop - TINY) continue;
        this.sound.note(voice, pitch, velocity, this.when + (start - place) * seconds, Math.min(length, end - start) * seconds);
      }
      this.when += (stop - place) * seconds;
      this.place = stop;
      if (stop < end - TINY) continue;
      this.ended = !this.loops;
      if (this.ended) return;
      this.place = first;
      this.#soundHeldNotes();
    }
  }

  /** The place in the song that is heard at a time. */
  placeAt(time) {
    const place = this.place - (this.when - time) / this.seconds, [start, end] = this.span;
    return place < start && this.loops ? place + end - start : place;
  }
}
