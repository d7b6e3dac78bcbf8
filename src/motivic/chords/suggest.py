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
#: A chord that has the tritone of another is at least so like it, as the two resolve alike.
_SAME_TRITONE = 0.7
#: In standards, a dominant seventh lends this share of its fit to its tritone substitute.
_TRITONE_SHARE = 0.1
#: A substitute keeps this share of its score for each better one on the same root.
_SAME_ROOT_SHARE = 0.2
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
    own = chord_ids.transposed(np.array([chord_id]), -bass)
    entries, _ = _distinct(scores, chord_model.vocabulary, own, inversions=inversions)
    lowered = scores[entries] - _SAME_ROOT * _better_on_root(chord_model.vocabulary.roots[entries])
    return _best(
        chord_ids.transposed(chord_model.vocabulary.ids[entries], bass), lowered, spelling, n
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
    (probabilities,) = chord_model.next_probabilities(known, np.array([len(known)]), style)
    bass = known[-1] % 12
    spelling = key_at(progression, len(progression) - 1, key)
    own = chord_ids.transposed(np.array([ids[-1], known[-1]]), -bass)
    entries, totals = _distinct(probabilities, chord_model.vocabulary, own, inversions=inversions)
    found = chord_ids.transposed(chord_model.vocabulary.ids[entries], bass)[totals > 0]
    return _best(found, totals[totals > 0] / totals.sum(), spelling, n)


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
    only the fit counts. So that they are real alternatives, each is lowered for the better ones
    on its root, and any first five have at least three roots. The options are those of `next`.

    >>> "Db7" in [str(chord) for chord, _ in substitute("Dm7 G7 Cmaj7", 1, style="standards")]
    True
    """
    progression, chord_model = inputs.progression(chords), ChordModel.open(model)
    count, ids = len(progression), progression.ids
    index = arguments.whole("index", index, -count, count - 1) % count
    found, shares = substitutes(chord_model, ids, index, style, inversions=inversions)
    return _best(found, shares, key_at(progression, index, key), n)


def substitutes(
    model: ChordModel,
    ids: Ints,
    index: int,
    style: str | None = None,
    *,
    inversions: bool = False,
    similarity_weight: float = SIMILARITY_WEIGHT,
    varied: bool = True,
) -> tuple[Ints, Floats]:
    """The ids of the chords that could replace one of `ids`, and their shares of 1."""
    vocabulary = model.vocabulary
    before, after = (vocabulary.changes(side) for side in (ids[:index], ids[index + 1 :]))
    fits, bass = vocabulary.commonness, ids[index] % 12
    model.style_number(style)  # A wrong style is refused even where the network isn't run.
    if len(before) or len(after):
        (fits,), (bass,) = model.probabilities(*window_between(before, after), style)
    if style == "standards":
        lent = fits[chord_ids.transposed(np.arange(len(fits)), 6)]
        fits = fits + _TRITONE_SHARE * lent * (vocabulary.dominants & (fits > 0))
    own = chord_ids.transposed(ids[[index]], -bass)
    shares_tritone = _tritones(vocabulary.notes) & _tritones(chord_ids.notes(own)) > 0
    cosines = _cosines(model, ids[index], bass)
    likeness = np.where(shares_tritone, np.maximum(cosines, _SAME_TRITONE), cosines)
    scores = fits * np.exp(similarity_weight * likeness)

    entries, totals = _distinct(scores, vocabulary, own, inversions=inversions)
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    entries, totals = entries[order], totals[order]
    if varied:
        better = _better_on_root(vocabulary.roots[entries])
        # No root's third chord comes before the best of three roots.
        limit = totals[better == 0][:3][-1]
        totals = np.where(better > 1, np.minimum(totals, limit), totals) * _SAME_ROOT_SHARE**better
    return chord_ids.transposed(vocabulary.ids[entries], bass), totals / totals.sum()


def key_at(progression: Progression, index: int, key: str | Key | None = None) -> Key:
    """The key that was asked for, or the file's, or else that of the chords nearby."""
    if key is not None:
        return Key.parse(key)
    if progression.keys:
        return value_at(progression.keys, progression[index].start)
    return find_key(progression[max(index - _NEARBY, 0) : index + _NEARBY])


def _cosines(model: ChordModel, chord_id: int, bass: int) -> Floats:
    return model.vectors @ model.embed(chord_ids.transposed(np.array([chord_id]), -bass))[0]


def _tritones(notes: Ints) -> Ints:
    """From twelve bits for pitch classes, six bits for the tritones among them."""
    return notes & notes >> 6


def _distinct(
    scores: Floats, vocabulary: Vocabulary, excluded: Ints, *, inversions: bool
) -> tuple[Ints, Floats]:
    """The entries in order of score, but for the chord ids in `excluded`, and their totals.

    Unless `inversions` are wanted, chords with the same notes are one: the best of them stands
    for all, and its total is the sum of their scores.
    """
    # Turning a chord such as dim7 onto itself changes only its name, so it is no inversion.
    kinds = np.where(vocabulary.symmetric | (not inversions), -vocabulary.notes, vocabulary.ids)
    same = (kinds == -chord_ids.notes(excluded)[:, None]) | (vocabulary.ids == excluded[:, None])
    order = np.flatnonzero(~same.any(0))
    order = order[np.argsort(-scores[order], kind="stable")]
    _, firsts, groups = np.unique(kinds[order], return_index=True, return_inverse=True)
    turn = np.argsort(firsts)
    return order[firsts[turn]], np.bincount(groups, scores[order]).astype(np.float64)[turn]


def _better_on_root(roots: Ints) -> Ints:
    """For roots in order, how many earlier ones are the same."""
    one_hot = roots[:, None] == np.arange(12)
    return np.asarray(one_hot.cumsum(0)[one_hot] - 1)


def _best(ids: Ints, scores: Floats, key: Key, n: int) -> list[Suggestion]:
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    top = np.argsort(-scores, kind="stable")[:n]
    return [
        Suggestion(spelled(name(chord_id), key), score)
        for chord_id, score in zip(ids[top].tolist(), scores[top].tolist(), strict=True)
    ]
