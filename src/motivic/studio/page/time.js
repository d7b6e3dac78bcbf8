// Bars and spans of a tune. A note is [pitch, start, length, velocity], in quarter notes.

export const TINY = 1e-6;

export const withSigns = (name) => name.replace(/(?<=[A-G0-9(])b|b(?=[0-9])/g, "♭").replaceAll("#", "♯");
const endOf = (tune) => (tune.notes.length ? tune.notes.at(-1)[1] + tune.notes.at(-1)[2] : 0);
export const barAt = (bars, time) => bars.findLast(({ start }) => start <= time + TINY);
/** A tune of more quarter notes than this is too long to take in at a glance, or to wait through. */
export const isLong = (tune) => endOf(tune) > 72;
export function usualMeter(tune) {
  const meters = Map.groupBy(barsOf(tune), ({ meter }) => meter);
  return [...meters].reduce((most, each) => (each[1].length > most[1].length ? each : most))[0];
}
export const firstBar = (tune) => (tune.pickup ? 0 : 1);
export const inForce = (changes, time) => changes.findLast(([start]) => start <= time + TINY)[1];

/** A sum of times as the server would write it, so that the two compare equal. */
export function exact(time) {
  const near = Math.round(time * 20160) / 20160;
  return Math.abs(near - time) < 1e-9 ? near : time;
}

function barFrom(start, meter) {
  const [count, unit] = meter.split("/").map(Number);
  return { start, end: exact(start + (4 * count) / unit), meter };
}

/** The bars up to the last note's end, and some more. */
export function barsOf(tune, { spare = 0, fewest = 1 } = {}) {
  const bars = [], end = endOf(tune);
  for (let start = 0; start < end - TINY || spare-- > 0 || bars.length < fewest; start = bars.at(-1).end) {
    bars.push(barFrom(start, inForce(tune.meters, start)));
  }
  return bars;
}

/** Where playing starts, and the whole bars after which it comes round again. */
export function spanOf(tune) {
  const bars = barsOf(tune), end = bars.at(-1).end;
  if (!tune.pickup || !tune.notes.length) return { start: 0, length: end };
  const start = Math.floor(tune.notes[0][1]), short = end - bars[0].end;
  return { start, length: tune.notes.at(-1)[1] < start + short - TINY ? short : end };
}
