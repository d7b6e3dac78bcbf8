// Bars and spans of a tune. Times are in quarter notes. A note is [pitch, start, length, velocity],
// and a span is [start, end].

export const TINY = 1e-6;
/** Later than any song ends. */
export const FOREVER = 1e6;

export const within = (value, low, high) => Math.min(Math.max(value, low), high);
export const inForce = (changes, time) => changes.findLast(([start]) => start <= time + TINY)[1];

/** A sum of times as the server would write it, so that the two compare equal. */
export function exact(time) {
  const near = Math.round(time * 20160) / 20160;
  return Math.abs(near - time) < 1e-9 ? near : time;
}

export const extent = ([, start, length]) => [start, exact(start + length)];
export const holds = ([start, end], time) => start <= time + TINY && time < end - TINY;
export const overlap = (a, b) => a[0] < b[1] - TINY && b[0] < a[1] - TINY;
export const overlapsAny = (span, spans) => spans.some((each) => overlap(each, span));
export const notesIn = (notes, span) => notes.filter((note) => overlap(extent(note), span));

/** Some spans in order, with those that touch made one. */
export function union(spans) {
  const found = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = found.at(-1);
    if (last && start <= last[1] + TINY) last[1] = Math.max(last[1], end);
    else found.push([start, end]);
  }
  return found;
}

/** All the time that is in none of some spans. */
export function outside(spans) {
  const inside = union(spans);
  return [...inside, [FOREVER]].map(([start], index) => [inside[index - 1]?.[1] ?? 0, start]).filter(([a, b]) => a < b);
}

export const melodyEnd = ({ notes }) => (notes.length ? extent(notes.at(-1))[1] : 0);

/** Where the last note, the last chord or the band ends. A band may ring a little past its last bar. */
export function songEnd(tune) {
  const chord = tune.chords.findLast(({ pitches }) => pitches.length);
  return Math.max(melodyEnd(tune), chord ? chord.start + 2 * TINY : 0, tune.band_end - 0.5);
}

export function meterLength(meter) {
  const [count, unit] = meter.split("/").map(Number);
  return (4 * count) / unit;
}

/**
 * The bars up to `end`, and `spare` more, each as { span, number, meter }. They are the score's
 * own as far as it goes, so a repeated bar keeps its number. A pickup is bar 0.
 */
export function barsOf(tune, { end = songEnd(tune), spare = 0 } = {}) {
  const { measures, meters } = tune, bars = [];
  let barline = 0, highest = tune.pickup ? -1 : 0;
  for (let start = 0; start < end - TINY || spare-- > 0 || !bars.length; start = bars.at(-1).span[1]) {
    const measure = measures[bars.length], isLast = bars.length >= measures.length - 1;
    while (barline <= start + TINY) barline = exact(barline + meterLength(inForce(meters, barline)));
    const number = measure?.[2] ?? highest + 1;
    highest = bars.length ? Math.max(highest, number) : number;
    // The score's last measure may be short, and the rest of its bar goes with it.
    bars.push({ span: [start, isLast ? Math.max(barline, measure?.[1] ?? 0) : measure[1]], number, meter: inForce(meters, start) });
  }
  return bars;
}

export const barAt = (bars, time) => bars.findLast(({ span }) => span[0] <= time + TINY) ?? bars[0];
export const spanOf = (bars) => [bars[0].span[0], bars.at(-1).span[1]];
export const barsIn = (tune, span) => barsOf(tune, { end: span[1] }).filter((bar) => overlap(bar.span, span));

/** The spans of the bars in a span, and of every other pass through those bars of the score. */
export function passesOf(tune, span) {
  const numbers = new Set(barsIn(tune, span).map((bar) => bar.number));
  const bars = barsOf(tune, { end: Math.max(songEnd(tune), span[1]) });
  return union(bars.filter((bar) => numbers.has(bar.number)).map((bar) => bar.span));
}

/** Such as "bars 5–8". */
export function nameOfBars(tune, span) {
  const numbers = barsIn(tune, span).map((bar) => bar.number), [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  if (!high) return "the pickup";
  return low === high ? `bar ${low}` : `bars ${low}–${high}`;
}

/** The span that loops a whole tune in time. A pickup takes the place of the last bar's end. */
export function loopOf(tune) {
  const end = spanOf(barsOf(tune))[1];
  if (!tune.pickup || !tune.notes.length) return [0, end];
  const bar = meterLength(tune.meters[0][1]), start = Math.floor(tune.notes[0][1]);
  const short = start + Math.ceil(end / bar - 1 - TINY) * bar;
  return [start, tune.notes.at(-1)[1] < short - TINY ? short : short + bar];
}

export function usualMeter(tune) {
  const meters = Map.groupBy(barsOf(tune), ({ meter }) => meter);
  return [...meters].reduce((most, each) => (each[1].length > most[1].length ? each : most))[0];
}
