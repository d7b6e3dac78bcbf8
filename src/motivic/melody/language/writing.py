"""Writes a plan's gaps: draws more melodies than were asked for, and keeps the sound ones."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from motivic import arguments, remarks
from motivic.arrays import Ints
from motivic.concepts.symbols import PITCH, merge_rests
from motivic.errors import RequestError
from motivic.melody.decoding.decoder import DecoderState, Sampling, decode
from motivic.melody.language.biases import TrainingCopyPenalty
from motivic.melody.language.copies import hashes_of, passage_hashes
from motivic.melody.language.draft import Draft
from motivic.melody.language.faults import Faults
from motivic.melody.language.features import Features, Variant, onsets_of
from motivic.melody.language.model import LanguageModel, load
from motivic.melody.language.plan import Plan
from motivic.melody.language.selection import CONTRAST, Candidate, distinct, ranked
from motivic.melody.language.state import GuidedState, LanguageState, Prompt, Temperatures
from motivic.music import Tune
from motivic.render.notebook import Tunes
from motivic.runtime.folder import Folder

#: Beside given notes, and from nothing.
TEMPERATURES, _UNPROMPTED = Temperatures(rhythm=0.8, pitch=0.95), Temperatures(0.95, 0.95)
#: Told a style, the model alone changes little where given notes tell it more.
_STYLE_STRENGTH = 4
#: Each further round of drawing multiplies the temperatures by this, so that its melodies are new.
_WARMING = 1.12
_ROUNDS = 6
#: Past this many written bars, every melody has some fault, so none are drawn to spare.
_SHORT = 16
#: The rows of a batch share one cache, whose cost grows with their square: of short rows, and long.
_MOST_ROWS, _MOST_LONG_ROWS = 24, 8
#: Two melodies that share more of their notes than this count as one.
_ALIKE = 0.8


def write(
    plan: Plan,
    n: int,
    seed: int | np.random.Generator | None,
    model: Folder = None,
    accept: Callable[[Ints], bool] = lambda symbols: True,
) -> list[Tune]:
    """`n` different tunes, the best first. Symbols that `accept` refuses count as a fault."""
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    random = seed if isinstance(seed, np.random.Generator) else arguments.generator(seed)
    draft, language = plan.draft, load(model)
    arguments.check_size(n, draft.grid.beats)
    if not (draft.free & draft.grid.usable).any():
        raise RequestError("every note is locked or held over, so there is no room to write")
    given = frozenset(hashes_of(draft.tune.notes).tolist())
    no_copies = TrainingCopyPenalty(draft, language.copies, given)
    short, faults = bool(draft.written.sum() <= _SHORT), Faults(draft)
    # A continuation is the commonest request and must be quick, so it has the fewest to spare.
    spare = short * (1 if draft.kept and draft.written[-1] else 2)

    candidates: list[Candidate] = []
    missing = n
    for attempt in range(_ROUNDS):
        usual = TEMPERATURES if draft.kept else _UNPROMPTED
        temperatures = Temperatures(*(each * _WARMING**attempt for each in usual))
        count = missing + spare * min(max(missing, 4), _MOST_ROWS)
        # A few bars seldom copy, and are quicker to draw again than to check at every slot.
        biases = [*plan.biases, *[no_copies] * (attempt > 0 or not short)]
        batches = -(-count // (_MOST_ROWS if short else _MOST_LONG_ROWS))
        for rows in map(len, np.array_split(range(count), batches)):
            batch = _Batch(language, rows, temperatures)
            drawn = decode(batch, plan, [plan.constraints], biases, Sampling(random))
            for row, symbols in enumerate(merge_rests(drawn), 1):
                if not _copies(symbols, draft, language, given):
                    onsets = draft.new_onsets(symbols)
                    notes = frozenset(zip(onsets.tolist(), symbols[onsets].tolist(), strict=True))
                    found = (faults(symbols) if short else 0) + (not accept(symbols))
                    candidates.append(Candidate(symbols, notes, found, not row % CONTRAST))
        best_first = ranked(candidates, by_consensus=bool(draft.kept))
        chosen = distinct(best_first, n, draft.replaced, _ALIKE)
        if not (missing := n - len(chosen)):
            break
    else:
        chosen = _the_best_left(best_first, n, draft)
    return Tunes(draft.tunes(np.array([each.symbols for each in chosen])))


@dataclass(frozen=True)
class _Batch:
    """The model that the decoder starts, for some rows under a plan."""

    model: LanguageModel
    rows: int
    temperatures: Temperatures

    def start(self, plan: Plan) -> DecoderState:
        told = self._state(plan, plan.variants)
        if not (plan.variants[0].style and plan.draft.kept):
            return told
        plain = self._state(plan, [each._replace(style=None) for each in plan.variants])
        return GuidedState(told, plain, _STYLE_STRENGTH)

    def _state(self, plan: Plan, variants: Sequence[Variant]) -> LanguageState:
        draft = plan.draft
        low, high = (plan.constraints.symbols[[PITCH, -1]] - PITCH).tolist()
        features = Features(draft.timeline, plan.phrases, variants, draft.ahead)
        prompt = Prompt(features, draft.grid.symbols, plan.centre)
        return LanguageState(self.model, prompt, self.rows, low, high, self.temperatures)


def _copies(symbols: Ints, draft: Draft, model: LanguageModel, given: Collection[int]) -> bool:
    """Whether the melody has a passage of a training tune. A rule or a kept note may force one."""
    onsets = onsets_of(symbols)
    hashes = passage_hashes(symbols[onsets], draft.starts[onsets])
    return any(each not in given for each in hashes[model.copies.holds(hashes)].tolist())


def _the_best_left(best_first: list[Candidate], n: int, draft: Draft) -> list[Candidate]:
    """Where the constraints leave few melodies: all that differ at all, and then those again."""
    if not best_first:
        raise RequestError("every melody within these limits copies a known tune: widen them")
    chosen = distinct(best_first, n, draft.replaced, 1 - 1e-9) or best_first[:1]
    if len(chosen) < n:
        remarks.warn(
            f"only {len(chosen)} of the {n} results differ: the limits leave little choice"
        )
    return [chosen[index % len(chosen)] for index in range(n)]
