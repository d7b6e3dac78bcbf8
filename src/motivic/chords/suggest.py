"""Chords like this one, chords to follow these, and chords to stand in for one."""

import numpy as np

from motivic import arguments
from motivic.arrays import Floats, Ints
from motivic.chords import inputs
from motivic.chords.answers import Suggestion, best
from motivic.chords.inputs import ChordLike, ChordsLike
from motivic.chords.language.context import window_between
from motivic.chords.language.model import ChordModel
from motivic.chords.progression import Progression
from motivic.errors import RequestError
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD
from motivic.harmony.spelling import find_key
from motivic.music import Key, value_at
from motivic.runtime.folder import Folder

#: How much a substitute gains, in nats, by being as like the chord as it can be.
SIMILARITY_WEIGHT = 4.0
#: A similar chord loses this much for each nat by which it is in fewer songs than `_USUAL`.
_RARE, _USUAL = 0.12, 0.1
#: And this much for a slash, unless the chord that was asked about has one.
_SLASH = 0.2
#: The chords on each side from which a key is judged.
_NEARBY = 8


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
    chord, it is lowered for rare chords, for slashes, and for each better answer on the same root.

    >>> len(similar("G7"))
    10

    Args:
        key: The key to spell the answers in. By default it is judged from the question.
        inversions: List chords with the same notes over another bass apart.
        model: A folder from `train_chords`, instead of the shipped model.
    """
    asked, opened = inputs.chord(chord), ChordModel.open(model)
    if (sound := chord_ids.of_chord(asked)) == NO_CHORD:
        raise RequestError("N.C. has no notes, so no chord is like it")
    bass, spelling = sound % 12, find_key([asked]) if key is None else Key.parse(key)
    rarity = np.log(_USUAL / opened.vocabulary.commonness).clip(0)
    scores = _cosines(opened, sound, bass) - _RARE * rarity
    if asked.bass is None:
        scores -= _SLASH * (opened.vocabulary.roots != opened.vocabulary.ids % 12)
    return best(
        scores,
        opened.vocabulary,
        bass=bass,
        asked=np.array([sound]),
        key=spelling,
        n=n,
        inversions=inversions,
        chances=False,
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
    progression, opened = inputs.progression(chords), ChordModel.open(model)
    heard = chord_ids.changes(progression.ids)
    known = opened.vocabulary.changes(heard)
    sides = window_between(known, heard[:0])
    (chances,), (bass,) = opened.probabilities(*sides, style)
    spelling = key_at(progression, len(progression) - 1, key)
    return best(
        chances,
        opened.vocabulary,
        bass=bass,
        asked=np.array([heard[-1], known[-1]]),
        key=spelling,
        n=n,
        inversions=inversions,
        chances=True,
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
    progression, opened = inputs.progression(chords), ChordModel.open(model)
    count, heard = len(progression), progression.ids
    index = arguments.whole("index", index, -count, count - 1) % count
    scores, bass = substitute_scores(opened, heard, index, style)
    spelling = key_at(progression, index, key)
    return best(
        scores,
        opened.vocabulary,
        bass=bass,
        asked=heard[[index]],
        key=spelling,
        n=n,
        inversions=inversions,
        chances=True,
    )


def substitute_scores(
    model: ChordModel,
    heard: Ints,
    index: int,
    style: str | None = None,
    similarity_weight: float = SIMILARITY_WEIGHT,
) -> tuple[Floats, int]:
    """How good each entry is in place of one sound, and the bass from which they are seen."""
    before, after = (model.vocabulary.changes(side) for side in (heard[:index], heard[index + 1 :]))
    fits, bass = model.vocabulary.commonness, heard[index] % 12
    model.style_number(style)  # A wrong style is refused even where the network isn't asked.
    if len(before) or len(after):
        (fits,), (bass,) = model.probabilities(*window_between(before, after), style)
    return fits * np.exp(similarity_weight * _cosines(model, heard[index], bass)), int(bass)


def key_at(progression: Progression, index: int, key: str | Key | None = None) -> Key:
    """The key that was asked for, or the file's, or else that of the chords nearby."""
    if key is not None:
        return Key.parse(key)
    if progression.keys:
        return value_at(progression.keys, progression[index].start)
    return find_key(progression[max(index - _NEARBY, 0) : index + _NEARBY])


def _cosines(model: ChordModel, sound: int, bass: int) -> Floats:
    return model.vectors @ model.embed(chord_ids.transposed(np.array([sound]), -bass))[0]
