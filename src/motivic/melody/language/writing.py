"""Writes a plan's gaps: draws more melodies than were asked for, and keeps the sound ones."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from motivic import arguments, remarks
from motivic.arrays import Ints
from motivic.concepts.symbols import PITCH, merge_rests
from motivic.errors import RequestError
from motivic.melody.decoding.decoder import DecoderState, Sampling, decode
from motivic.melody.language.biases import TrainingCopyPenalty
from motivic.melody.language.copies import hashes_of, passage_hashes
from motivic.melody.language.draft import Draft
from motivic.melody.language.faults import faults
from motivic.melody.language.features import Features, onsets_of
from motivic.melody.language.model import LanguageModel, load
from motivic.melody.language.plan import Plan
from motivic.melody.language.state import GuidedState, LanguageState, Prompt, Temperatures
from motivic.music import Tune
from motivic.render.notebook import Tunes
from motivic.runtime.folder import Folder

#: Beside given notes, and from nothing. Ranking by likelihood lowers both a little more.
TEMPERATURES, _UNPROMPTED = Temperatures(rhythm=0.8, pitch=0.95), Temperatures(0.95, 1)
#: Told a style, the model alone changes little, since the notes tell it more.
_STYLE_STRENGTH = 4
#: Each further round of drawing multiplies them by this, so that its melodies are new.
_WARMING = 1.12
_ROUNDS = 6
#: The rows of a batch share one cache, whose cost grows with their square.
_MOST_ROWS = 12
#: Past this many written bars, every melody has some fault, so none are drawn to spare.
_SHORT = 16
#: Two melodies that share more of their notes than this count as one.
_ALIKE = 0.8


class _Candidate(NamedTuple):
    """The fields are in the order by which candidates are ranked."""

    faults: int
    #: The negative log-likelihood a note.
    cost: float
    symbols: Ints
    notes: frozenset[tuple[int, int]]


class _Starter(NamedTuple):
    """Hands the decoder a state, which its caller can read afterwards."""

    state: DecoderState

    def start(self, conditioning: None) -> DecoderState:
        return self.state


def write(
    plan: Plan,
    n: int,
    seed: int | np.random.Generator | None,
    model: Folder = None,
    accept: Callable[[Ints], bool] = lambda symbols: True,
) -> list[Tune]:
    """`n` different tunes, the likeliest first. Symbols that `accept` refuses count as a fault."""
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    random = seed if isinstance(seed, np.random.Generator) else arguments.generator(seed)
    draft, language = plan.draft, load(model)
    arguments.check_size(n, draft.grid.beats)
    if not (draft.free & draft.grid.usable).any():
        raise RequestError("every note is locked or held over, so there is no room to write")
    given = frozenset(hashes_of(draft.tune.notes).tolist())
    no_copies = TrainingCopyPenalty(draft, language.copies, given)
    short = bool(draft.written.sum() <= _SHORT)

    candidates: list[_Candidate] = []
    missing = n
    for attempt in range(_ROUNDS):
        usual = TEMPERATURES if draft.kept else _UNPROMPTED
        temperatures = Temperatures(*(each * _WARMING**attempt for each in usual))
        count = missing + (missing // 2 + 2 * attempt + (missing < 4)) * short
        # A few bars seldom copy, and are quicker to draw again than to check at every slot.
        biases = [*plan.biases, *[no_copies] * (attempt > 0 or not short)]
        for rows in map(len, np.array_split(range(count), -(-count // _MOST_ROWS))):
            state = _state(language, plan, rows, temperatures)
            drawn = decode(_Starter(state), None, [plan.constraints], biases, Sampling(random))
            for symbols, likelihood in zip(merge_rests(drawn), state.log_likelihood, strict=True):
                if _copies(symbols, draft, language, given):
                    continue
                onsets = draft.new_onsets(symbols)
                notes = frozenset(zip(onsets.tolist(), symbols[onsets].tolist(), strict=True))
                found = (faults(symbols, draft) if short else 0) + (not accept(symbols))
                cost = -likelihood / max(len(onsets), 1)
                candidates.append(_Candidate(found, cost, symbols, notes))
        candidates.sort(key=lambda candidate: candidate[:2])
        chosen = _distinct(candidates, n, draft.replaced, _ALIKE)
        # One more round is spent on many faults, and the others only on too few melodies.
        missing = n - sum(attempt > 0 or not each.faults for each in chosen)
        if len(chosen) == n and missing <= n // 4:
            break
    else:
        chosen = _the_best_left(candidates, n, draft)
    return Tunes(draft.tunes(np.array([each.symbols for each in chosen])))


def _state(
    model: LanguageModel, plan: Plan, rows: int, temperatures: Temperatures
) -> LanguageState | GuidedState:
    draft = plan.draft
    low, high = (plan.constraints.symbols[[PITCH, -1]] - PITCH).tolist()

    def in_style(style: str | None) -> LanguageState:
        features = Features(draft.timeline, plan.phrases, style, draft.ahead)
        prompt = Prompt(features, draft.grid.symbols, plan.centre)
        return LanguageState(model, prompt, rows, low, high, temperatures)

    if plan.style is None:
        return in_style(None)
    return GuidedState(in_style(plan.style), in_style(None), _STYLE_STRENGTH)


def _copies(symbols: Ints, draft: Draft, model: LanguageModel, given: Collection[int]) -> bool:
    """Whether the melody has a passage of a training tune. A rule or a kept note may force one."""
    onsets = onsets_of(symbols)
    hashes = passage_hashes(symbols[onsets], draft.starts[onsets])
    return any(each not in given for each in hashes[model.copies.holds(hashes)].tolist())


def _distinct(
    ranked: list[_Candidate], n: int, old: frozenset[tuple[int, int]], most: float
) -> list[_Candidate]:
    """The first `n` that share at most `most` of their notes with each other, and aren't `old`."""
    chosen: list[_Candidate] = []
    for each in ranked:
        size = len(each.notes)
        alike = (2 * len(each.notes & o.notes) > most * (size + len(o.notes)) for o in chosen)
        if len(chosen) < n and each.notes != old and not any(alike):
            chosen.append(each)
    return chosen


def _the_best_left(ranked: list[_Candidate], n: int, draft: Draft) -> list[_Candidate]:
    """Where the constraints leave few melodies: all that differ at all, and then those again."""
    if not ranked:
        raise RequestError("every melody within these limits copies a known tune: widen them")
    chosen = _distinct(ranked, n, draft.replaced, 1 - 1e-9) or ranked[:1]
    if len(chosen) < n:
        remarks.warn(
            f"only {len(chosen)} of the {n} results differ: the limits leave little choice"
        )
    return [chosen[index % len(chosen)] for index in range(n)]
