// The pad between two tunes, and the paper's grid of blends.

import { call, newest } from "./api.js";
import { card, offer, ownTunes, showCards } from "./cards.js";
import { $, attempt, h, refill } from "./dom.js";
import { examples } from "./examples.js";
import { isPlaying, play } from "./player.js";
import { rangeOf, roll } from "./roll.js";
import { bring, change, watch, work } from "./store.js";
import { whenShown } from "./tabs.js";
import { usualMeter } from "./time.js";
import { bare } from "./tunes.js";

const pad = $("pad");
/** Raw updates where the browser has them, since it holds an ordinary move back until the next frame. */
const ON_MOVE = "onpointerrawupdate" in pad ? "onpointerrawupdate" : "onpointermove";
/** What is being blended, and how it is drawn. A reply about any other pair is stale. */
let pair = null;
let at = work().blend.at, blended = null, wantsSound = false;

function ends({ source, blend, kept }) {
  const a = blend.a ?? source, meter = usualMeter(a);
  const suits = (tune) => usualMeter(tune) === meter && String(tune.notes) !== String(a.notes);
  return [a, blend.b ?? examples.find((tune) => tune.title !== a.title && suits(tune)) ?? kept.find(suits) ?? a];
}

const choose = (changes, options) => change({ blend: { ...work().blend, ...changes } }, options);

const fetchBlend = newest(async () => {
  const own = pair, place = at;
  const tune = await attempt("blend-error", () => call("blend/at", { ...own.request, at: place }));
  if (own !== pair) return;
  blended = tune;
  if (!tune) return showCards("blended", []);
  const caption = place.map((share, axis) => `${Math.round(100 * share)}% ${axis ? "down" : "across"}`).join(", ");
  const actions = { Use: () => bring(tune, { tempo: work().tempo }) };
  showCards("blended", [card("blend", tune, caption, { drawing: own.drawing, actions })]);
  if (wantsSound) sound();
});

function sound() {
  wantsSound = !blended;
  if (!blended || isPlaying("blend")) return;
  $("loop").checked = true;
  play("blend", blended);
}

function move(place) {
  at = place.map((share) => Math.round(100 * Math.min(Math.max(share, 0), 1)) / 100);
  Object.assign($("puck").style, { left: `${100 * at[0]}%`, top: `${100 * at[1]}%` });
  fetchBlend();
}

const settle = () => choose({ at }, { undoable: false });

const fetchGrid = newest(() => attempt("blend-error", async () => {
  const own = pair, grid = await call("blend", own.request);
  if (own !== pair) return;
  refill($("grid"), grid.flatMap((tunes, row) => tunes.map((tune, column) => {
    const onclick = () => (sound(), move([column / 4, row / 4]), settle());
    return h("button", { "aria-label": `Row ${row + 1}, column ${column + 1}`, onclick }, roll(tune, own.drawing));
  })));
}));

const begin = whenShown("blend", () => {
  const project = work(), [a, b] = ends(project), { concept, seed } = project.blend;
  const choices = [...ownTunes(project), ...examples.map((tune) => [`${tune.title} (example)`, tune])];
  offer($("blend-a"), choices, a, (tune) => choose({ a: tune === project.source ? null : tune }));
  offer($("blend-b"), choices, b, (tune) => choose({ b: tune }));
  $("blend-concept").value = concept;
  $("corner-a").textContent = a.title || "Untitled";
  $("corner-b").textContent = b.title || "Untitled";
  $("across").textContent = `${$("blend-concept").selectedOptions[0].text.toLowerCase()} →`;
  $("blend-remarks").textContent = a === b ? `Bring or keep another tune in ${usualMeter(a)} to blend this one with.` : "";
  pair = { request: { a: bare(a), b: bare(b), concept, seed, match_key: true }, drawing: { range: rangeOf([a, b], 5) } };
  blended = null;
  wantsSound = false;
  $("grid").replaceChildren();
  move(project.blend.at);
  fetchGrid();
});

pad.onpointerdown = (down) => {
  const drag = ({ clientX, clientY }) => {
    const box = pad.getBoundingClientRect();
    move([(clientX - box.left) / box.width, (clientY - box.top) / box.height]);
  };
  pad.setPointerCapture(down.pointerId);
  pad[ON_MOVE] = drag;
  pad.onlostpointercapture = () => ((pad[ON_MOVE] = null), settle());
  sound();
  drag(down);
};
pad.onkeydown = (event) => {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  move(at.map((share, axis) => share + 0.05 * step[axis]));
  settle();
};
$("blend-concept").onchange = ({ target }) => choose({ concept: target.value });
$("reblend").onclick = () => choose({ seed: work().blend.seed + 1 });
watch((p) => [...ends(p), p.source, p.kept, p.blend.concept, p.blend.seed], begin);
