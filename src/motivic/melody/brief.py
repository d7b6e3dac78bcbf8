"""What every variation of a tune must and should do, worked out before any is made."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from motivic.arguments import FREE, Bars, bar_indices, pitch_span
from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import CHORD, SCALE, TONIC, beat_conditioning
from motivic.concepts.repeats import Repeats, beat_contents, beat_onsets
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS, sounding_pitches
from motivic.errors import RequestError
from motivic.melody import locks
from motivic.melody import wishes as ranks
from motivic.melody.source import Source
from motivic.melody.wishes import Wishes, near_range
from motivic.music import Key, Tune
from motivic.music.note import parse_pitch


@dataclass(frozen=True)
class Options:
    """The options of `vary` that say where and within what bounds."""

    bars: Bars | None = None
    key: str | Key | None = None
    pitch_range: str | Sequence[int | str] | None = None
    end: str | int | None = None
    lock_bars: Bars | None = None
    lock_notes: locks.Notes | None = None
    #: Whether the pitches all stay, in a new rhythm.
    retimes: bool = False
    #: Whether the whole tune may move up or down, as a variation of its own.
    transposes: bool = False
    #: The pitches that suit the first note and the last, where the tune is part of a longer one.
    edges: tuple[Set[int], Set[int]] | None = None


class Brief:
    """The wishes, cues and repeats for varying one source. `moves` says if the concept does."""

    def __init__(self, source: Source, concept: Concept, moves: bool, options: Options) -> None:
        self.source, self.concept, self.moves = source, concept, moves
        grid = source.grid
        chosen = np.ones(grid.beats, bool)
        if options.bars is not None:
            chosen = np.isin(grid.bar, bar_indices(options.bars, source.tune))
            if not chosen[source.onsets // SLOTS].any():
                raise RequestError(f"no note starts in bars {options.bars}")
        self.retimes, in_scope = options.retimes, chosen
        if options.lock_bars is not None:
            chosen = chosen & ~np.isin(grid.bar, bar_indices(options.lock_bars, source.tune))
        #: (notes,) Which notes the user has locked, by themselves or by their bars.
        self._held = locks.locked_notes(options.lock_notes, source)
        self._held |= (in_scope & ~chosen)[source.onsets // SLOTS]
        sounds = ~source.resting
        #: (notes,) Which notes stay whole: those too, and any that sounds outside the chosen bars.
        self._staying = self._held | (
            np.bincount(source.note, (~chosen).repeat(SLOTS) & sounds) > 0
        )
        if (self._held | ~chosen[source.onsets // SLOTS]).all():
            raise RequestError("every note is locked, so none is left to vary")
        #: (beats,) Which beats vary.
        self.chosen = chosen
        contents = beat_contents(grid)
        for beat in (~chosen).nonzero()[0].tolist():
            contents[beat] = beat
        self.repeats = Repeats.find(grid, contents, beat_onsets(grid))
        #: The tune that gives the variations all but their notes.
        self.template: Tune = source.tune
        self.cues: Floats = source.cues
        self._asked: dict[str, Bools] = {}

        self._end = end = None if options.end in (None, FREE) else parse_pitch(options.end)
        span = self._span(options.pitch_range, end)
        in_play = [*span, source.low, source.high, source.low if end is None else end]
        self.wishes = Wishes(grid.usable, min(in_play), max(in_play))
        self.wishes.in_range(*span)
        self.wishes.in_register(source, source.view)
        self._wish_key(options.key)
        if ranged := options.pitch_range not in (None, FREE):
            self._check_range(span, in_scope)
            within = (span[0] <= self.wishes.pitches) & (self.wishes.pitches <= span[1])
            self.wishes.only_pitches(within, ranks.MUST)
        if end is not None and (self._held[-1] or self.retimes) and end != source.pitches[-1]:
            last = locks.describe(source, -1)
            raise RequestError(f"the last note, {last}, is to stay, so it can't be {options.end}")
        if options.end != FREE:
            self._wish_ending(end)
        if not options.transposes:
            self._wish_repeats()
        if options.edges:
            self._wish_edges(*options.edges)
        self._wish_timing()
        if (
            ranged
            and not moves
            and (slot := locks.dead_end(concept, source, self.wishes)) is not None
        ):
            kept = concept.name + " and the locked notes" * bool(self._held.any())
            where = f"in bar {locks.bar_number(source, slot)}"
            raise RequestError(
                f"the {kept} can't stay within the range {self._named(span)}, {where}"
            )

    def unmet(self, symbols: Ints) -> list[str]:
        """The options that the user gave and that some row of `symbols` goes against."""
        made = np.arange(symbols.shape[1]), self.wishes.symbols.searchsorted(symbols)
        unmet = [name for name, wanted in self._asked.items() if not wanted[made].all()]
        if self._end is not None and (sounding_pitches(symbols)[:, -1] != PITCH + self._end).any():
            unmet.append("last pitch")
        return unmet

    def _span(
        self, pitch_range: str | Sequence[int | str] | None, end: int | None
    ) -> tuple[int, int]:
        source = self.source
        if pitch_range not in (None, FREE):
            return pitch_span(pitch_range)
        # The range stretches as far as the ending moves, so that a contour can still reach it.
        shift = 0 if end is None else end - int(source.pitches[-1])
        low, high = source.low + min(shift, 0), source.high + max(shift, 0)
        return (
            near_range(low, high)
            if pitch_range is None
            else (max(low - 12, 0), min(high + 12, 127))
        )

    def _check_range(self, span: tuple[int, int], in_scope: Bools) -> None:
        """Refuse a range that leaves out a note that must stay, or the ending asked for."""
        source, within = self.source, f"outside the range {self._named(span)}"
        heard = np.bincount(source.note, np.repeat(in_scope, SLOTS) & ~source.resting) > 0
        outside = (source.pitches < span[0]) | (source.pitches > span[1])
        for index in np.flatnonzero(heard & outside & (self._staying | self.retimes))[:1]:
            why = "is one of the kept pitches" if self.retimes else "is tied to a bar that stays"
            why = "is locked" if self._held[index] else why
            raise RequestError(f"{locks.describe(source, index)} {why}, but lies {within}")
        if self._end is not None and not span[0] <= self._end <= span[1]:
            raise RequestError(
                f"the last pitch asked for, {self._named([self._end])}, lies {within}"
            )

    def _named(self, pitches: Sequence[int]) -> str:
        return "-".join(map(self.source.tune.key.pitch_name, pitches))

    def _ask(self, name: str, pitches: Bools) -> None:
        """Note a wish about pitches, so that a user can be told if it had to give way."""
        wanted = np.ones(self.wishes.weights.shape, bool)
        wanted[np.repeat(self.chosen, SLOTS), PITCH:] = pitches
        self._asked[name] = wanted

    def _wish_key(self, key: str | Key | None) -> None:
        source = self.source
        if key is None:
            self.wishes.in_key(source.palette)
            return
        self.cues = self.cues.copy()
        if key == FREE:
            self.cues[:, SCALE.start : TONIC.stop] = 0
            return
        key = Key.parse(key)
        keys = ((source.tune.keys[0][0], key),)
        palette = np.isin(np.arange(12), list(key.scale))
        harmony = slice(SCALE.start, TONIC.stop)
        # A key that suits the notes as well as the tune's own corrects it, and keeps the chords.
        classes = source.pitches % 12
        suits = (
            palette[classes].sum()
            >= source.cues[source.onsets // SLOTS, SCALE.start + classes].sum()
        )
        self.cues[self.chosen, harmony] = beat_conditioning(source.grid, keys)[self.chosen, harmony]
        self.cues[self.chosen, CHORD] *= suits
        if self.chosen.all():
            self.template = replace(source.tune, keys=keys, key_estimated=False)
            if not suits:  # They would clash with the new key.
                drums = tuple(track for track in source.tune.accompaniment if track.is_drum)
                self.template = replace(self.template, chords=(), accompaniment=drums)
        self.wishes.in_key(palette)
        self._ask("key", palette[self.wishes.pitches % 12])

    def _wish_ending(self, end: int | None) -> None:
        """End on the pitch asked for, in key or not, or else on the source's.

        If the key or range asked for rules that out, end on it in another octave, or on the tonic.
        """
        source, wishes = self.source, self.wishes
        last = source.onsets[-1]
        if end is None:
            own, pitches = source.pitches[-1], wishes.pitches
            tonic = self.cues[last // SLOTS, TONIC][pitches % 12] > 0
            allowed = wishes.weights[last, PITCH:] > ranks.ENDING
            endings = (pitches == own, pitches % 12 == own % 12, tonic)
            wanted = next((ending for ending in endings if (ending & allowed).any()), allowed)
            wishes.only_pitches(wanted, ranks.ENDING, slice(last, None))
        else:
            wishes.end_on(end, last, ranks.KEY)
            wishes.weights[last, PITCH:][wishes.pitches == end] = 1
        if self.moves:  # The last note stays where it is, and stays the last.
            wishes.weights[last, :PITCH] = ranks.MUST
            wishes.weights[last + 1 :, PITCH:] = ranks.MUST

    def _wish_edges(self, first: Set[int], last: Set[int]) -> None:
        onsets, wishes = self.source.onsets, self.wishes
        for slot, wanted in ((onsets[0], first), (onsets[-1], last)):
            wishes.only_pitches(
                np.isin(wishes.pitches, [*wanted]), ranks.JOINS, slice(slot, slot + 1)
            )
            if self.moves:
                wishes.weights[slot, :PITCH] = ranks.MUST
        if self.moves:
            wishes.weights[onsets[-1] + 1 :, PITCH:] = ranks.MUST

    def _wish_repeats(self) -> None:
        repeats, source, wishes = self.repeats, self.source, self.wishes
        if not repeats.runs:
            return
        if self.concept.known.remembers and not self.moves:
            # The step into a phrase differs at each return, so the phrase keeps its first note.
            wishes.fix(repeats.openings(source.symbols), source.symbols, ranks.REPEATS)
        if self.moves:  # No note is newly tied into a phrase or out of it.
            edges = [slot for run in repeats.runs for slot in run]
            edges += [repeats.slots[end - 1] + 1 for _, end in repeats.runs]
            struck = [slot for slot in edges if source.symbols[slot : slot + 1].any()]
            wishes.weights[struck, HOLD] = ranks.MUST
        # Where a phrase returns over other chords, its notes on the beat must suit both.
        tones = self.cues[:, CHORD] > 0
        differs = (tones != tones[repeats.origin]).any(1) & tones.any(1)
        if differs.any():
            slots = np.flatnonzero(differs) * SLOTS
            common = (tones & tones[repeats.origin])[differs][:, wishes.pitches % 12]
            own = wishes.pitches == source.pitches[source.note[slots], None]
            wishes.only_pitches(common | own, ranks.CHORDS, slots)

    def _wish_timing(self) -> None:
        """Lock what is not to vary, and say where notes and rests may start."""
        source, wishes, repeats = self.source, self.wishes, self.repeats
        symbols, resting = source.symbols, source.resting
        locked = (~self.chosen).repeat(SLOTS) | (self._staying[source.note] & ~resting)
        locked |= symbols != symbols[repeats.slots]
        if self.moves:  # The wait before the first note stays, and so do empty bars.
            bar = np.repeat(source.grid.bar, SLOTS)
            locked |= (np.bincount(bar, ~resting) == 0)[bar]
            locked[: source.onsets[0]] = True
        elif not self.concept.known.has_rhythm:
            # The rests are kept by hand: each one, the note after it, and no new ones.
            wishes.weights[:, REST] = ranks.MUST
            wishes.weights[np.roll(resting, 1) & ~resting, HOLD] = ranks.MUST
            locked |= resting
        onsets_move = self.moves or not self.concept.known.has_rhythm
        if onsets_move:
            wishes.weights[source.too_fine, REST:] = ranks.MUST

        wishes.weights = repeats.shared(wishes.weights, np.minimum)
        locked = repeats.shared(locked, np.logical_or)
        if self.moves:
            # A varied note must stop where a locked silence starts.
            symbols = np.where(locked & ~np.roll(locked, 1) & resting, REST, symbols)
        wishes.lock(locked, symbols)
        #: (slots,) Which slots stay as they are.
        self.locked = locked
        #: (slots,) The slot that each slot of a variation may be copied from.
        self.copies = np.where(locked, np.arange(len(locked)), repeats.slots)
        if onsets_move and locked.any():
            # A locked note must not be held on into what follows it.
            freed = np.roll(locked & ~resting, 1) & ~locked & (symbols != HOLD)
            wishes.weights[repeats.shared(freed, np.logical_or), HOLD] = ranks.MUST
