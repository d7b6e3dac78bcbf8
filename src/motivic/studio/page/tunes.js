// What plays under a tune, and forms of a tune to send or to keep.

/** A tune without its other tracks, its MIDI messages and its file, which can be most of its size. */
export const bare = (tune) => ({ ...tune, accompaniment: [], events: [], file: null });

export const hasTracks = (tune) => tune.accompaniment.some((track) => !track.is_drum);

/** What is heard under a tune: "tracks", "chords" or "none". */
export const backingOf = (tune, chosen) => (chosen === "tracks" && !hasTracks(tune) ? "chords" : chosen);

/** The tune with another opening tempo, and its later ones in proportion. */
export function atTempo(tune, tempo) {
  const own = tune.tempos[0][1];
  if (Math.round(own) === Math.round(tempo)) return tune;
  return { ...tune, tempos: tune.tempos.map(([start, each]) => [start, Math.min(Math.max((each * tempo) / own, 1), 10_000)]) };
}
