"""Chords like this one, chords to follow these, and chords to stand in for one."""

from typing import NamedTuple

import numpy as np

from motivic import arguments
from motivic.arrays import Floats, Ints
from motivic.chords import inputs
from motivic.chords.inputs import ChordLike, ChordsLike
from motivic.chords.language.context import window_between
from motivic.chords.language.model import ChordModel
from motivic.chords.language.vocabulary import Vocabulary
from motivic.chords.progression import Progression
from motivic.errors import RequestError
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD
from motivic.harmony.naming import name
from motivic.harmony.spelling import find_key, spelled
from motivic.music import Chord, Key, value_at
from motivic.runtime.folder import Folder

#: How much a substitute gains, in nats, by being as like the chord as it can be.
SIMILARITY_WEIGHT = 4.0
#: A similar chord loses this much for each nat by which it is in fewer songs than `_USUAL`.
_RARE, _USUAL = 0.12, 0.1
#: And this much for a slash, unless the chord that was asked about has one.
_SLASH = 0.2
#: The chords on each side from which a key is judged.
_NEARBY = 8
#: What a similar chord loses for each better result on the same root.
_SAME_ROOT = 0.09


class Suggestion(NamedTuple):
    chord: Chord
    score: float

    def __repr__(self) -> str:
        return f"({self.chord}, {self.score:.3f})"


def similar(
    chord: ChordLike,
    n: int = 10,
    *,
    key: str | Key | None = None,
    inversions: bool = False,
    model: Folder = None,
) -> list[Suggestion]:
    """The chords that are used most like this one, best first.

    A score is the cosine of the embeddings. So that the list is not all decorations of one
    chord, it is lowered for rare chords, for slashes, and for each better result on the same root.

    >>> len(similar("G7"))
    10

    Args:
        key: The key to spell the results in. By default it is judged from the query.
        inversions: List chords with the same notes over another bass apart.
        model: A folder from `train_chords`, instead of the shipped model.
    """
    query, chord_model = inputs.chord(chord), ChordModel.open(model)
    if (chord_id := chord_ids.of_chord(query)) == NO_CHORD:
        raise RequestError("N.C. has no notes, so no chord is like it")
    bass, spelling = chord_id % 12, find_key([query]) if key is None else Key.parse(key)
    rarity = np.log(_USUAL / chord_model.vocabulary.commonness).clip(0)
    scores = _cosines(chord_model, chord_id, bass) - _RARE * rarity
    if query.bass is None:
        scores -= _SLASH * (chord_model.vocabulary.roots != chord_model.vocabulary.ids % 12)
    return _ranked(
        scores,
        chord_model.vocabulary,
        bass=bass,
        excluded=np.array([chord_id]),
        key=spelling,
        n=n,
        inversions=inversions,
        normalize=False,
    )


def following(
    chords: ChordsLike,
    n: int = 5,
    *,
    key: str | Key | None = None,
    style: str | None = None,
    inversions: bool = False,
    model: Folder = None,
) -> list[Suggestion]:
    """The likeliest chords to come next, each with its probability, best first.

    >>> following(["C", "Am", "Dm", "G7"])[0].chord
    Chord('C', start=0)

    `style` is `"pop"`, `"standards"` or `"classical"`. The other options are those of `similar`.
    """
    progression, chord_model = inputs.progression(chords), ChordModel.open(model)
    ids = chord_ids.changes(progression.ids)
    known = chord_model.vocabulary.changes(ids)
    sides = window_between(known, ids[:0])
    (probabilities,), (bass,) = chord_model.probabilities(*sides, style)
    spelling = key_at(progression, len(progression) - 1, key)
    return _ranked(
        probabilities,
        chord_model.vocabulary,
        bass=bass,
        excluded=np.array([ids[-1], known[-1]]),
        key=spelling,
        n=n,
        inversions=inversions,
        normalize=True,
    )


def substitute(
    chords: ChordsLike,
    index: int,
    n: int = 5,
    *,
    key: str | Key | None = None,
    style: str | None = None,
    inversions: bool = False,
    model: Folder = None,
) -> list[Suggestion]:
    """Other chords for the one at `index`, from 0, best first. Their scores are shares of 1.

    A substitute fits the chords on both sides, and is like the chord that it replaces. For N.C.,
    only the fit counts. The options are those of `next`.
    """
    progression, chord_model = inputs.progression(chords), ChordModel.open(model)
    count, ids = len(progression), progression.ids
    index = arguments.whole("index", index, -count, count - 1) % count
    scores, bass = substitute_scores(chord_model, ids, index, style)
    spelling = key_at(progression, index, key)
    return _ranked(
        scores,
        chord_model.vocabulary,
        bass=bass,
        excluded=ids[[index]],
        key=spelling,
        n=n,
        inversions=inversions,
        normalize=True,
    )


def substitute_scores(
    model: ChordModel,
    ids: Ints,
    index: int,
    style: str | None = None,
    similarity_weight: float = SIMILARITY_WEIGHT,
) -> tuple[Floats, int]:
    """Each entry's score in place of one chord, and the bass to which they are relative."""
    before, after = (model.vocabulary.changes(side) for side in (ids[:index], ids[index + 1 :]))
    fits, bass = model.vocabulary.commonness, ids[index] % 12
    model.style_number(style)  # A wrong style is refused even where the network isn't run.
    if len(before) or len(after):
        (fits,), (bass,) = model.probabilities(*window_between(before, after), style)
    return fits * np.exp(similarity_weight * _cosines(model, ids[index], bass)), int(bass)


def key_at(progression: Progression, index: int, key: str | Key | None = None) -> Key:
    """The key that was asked for, or the file's, or else that of the chords nearby."""
    if key is not None:
        return Key.parse(key)
    if progression.keys:
        return value_at(progression.keys, progression[index].start)
    return find_key(progression[max(index - _NEARBY, 0) : index + _NEARBY])


def _cosines(model: ChordModel, chord_id: int, bass: int) -> Floats:
    return model.vectors @ model.embed(chord_ids.transposed(np.array([chord_id]), -bass))[0]


def _ranked(
    scores: Floats,
    vocabulary: Vocabulary,
    *,
    bass: int,
    excluded: Ints,
    key: Key,
    n: int,
    inversions: bool,
    normalize: bool,
) -> list[Suggestion]:
    """The `n` best entries, which are relative to `bass`, but for the chords in `excluded`.

    Unless `inversions` are wanted, chords with the same notes are one result, named as the best
    of them. With `normalize`, their scores add up, and all are shares of what is left.
    """
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    own = chord_ids.transposed(excluded, -bass)
    # Turning a chord such as dim7 onto itself changes only its name, so it is no inversion.
    plain, own_plain = vocabulary.notes, chord_ids.notes(own)
    kinds = np.where(vocabulary.symmetric | (not inversions), -plain, vocabulary.ids)
    allowed = (
        (kinds != -own_plain[:, None]).all(0)
        & (vocabulary.ids != own[:, None]).all(0)
        & ((scores > 0) | (not normalize))
    )
    order = np.flatnonzero(allowed)
    order = order[np.argsort(-scores[order], kind="stable")]
    _, firsts, groups = np.unique(kinds[order], return_index=True, return_inverse=True)
    totals = scores[order[firsts]]
    if normalize:
        totals = np.bincount(groups, scores[order]) / scores[order].sum()
    else:
        turn = np.argsort(firsts)
        roots = vocabulary.roots[order[firsts[turn]], None] == np.arange(12)
        totals[turn] -= _SAME_ROOT * (roots.cumsum(0)[roots] - 1)
    top = np.lexsort((firsts, -totals))[:n]
    found = chord_ids.transposed(vocabulary.ids[order[firsts[top]]], bass)
    return [
        Suggestion(spelled(name(chord_id), key), total)
        for chord_id, total in zip(found.tolist(), totals[top].tolist(), strict=True)
    ]
