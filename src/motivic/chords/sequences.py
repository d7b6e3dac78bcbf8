"""Scoring a progression with the chord model, and sampling new ones."""

import numpy as np

from motivic import arguments
from motivic.chords import inputs
from motivic.chords.inputs import ChordsLike
from motivic.chords.language.model import ChordModel
from motivic.chords.language.reranking import HISTORY
from motivic.chords.progression import Progression
from motivic.chords.suggest import key_at
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD
from motivic.harmony.naming import name
from motivic.harmony.spelling import spelled, tonic_chord
from motivic.music import Key
from motivic.music.score import MAX_BARS
from motivic.runtime.folder import Folder


def score(chords: ChordsLike, *, style: str | None = None, model: Folder = None) -> list[float]:
    """How surprising each chord is after those before it: its negative log-probability, in nats.

    The first chord, N.C., and a chord that only goes on get 0.
    """
    ids, chord_model = inputs.progression(chords).ids, ChordModel.open(model)
    places = np.flatnonzero(ids != NO_CHORD)
    entries = chord_model.vocabulary.entries(ids[places])
    nlls = np.zeros(len(ids))
    changed = places[1:][np.diff(entries) != 0]
    chord_model.style_number(style)  # A wrong style is refused even where the network isn't asked.
    nlls[changed] = chord_model.nll(chord_model.vocabulary.changes(ids), style=style)[0]
    return [float(surprise) for surprise in nlls]


def sample(
    start: ChordsLike | None = None,
    length: int = 8,
    *,
    key: str | Key | None = None,
    style: str | None = None,
    temperature: float = 0.8,
    seed: int | None = None,
    model: Folder = None,
) -> Progression:
    """A progression that goes on from `start` for `length` more chords, a bar each.

    Without `start` it has `length` chords in all, from the tonic of `key`, or of C major.
    A lower `temperature` gives likelier chords.
    """
    length = arguments.whole("length", length, 1, MAX_BARS)
    temperature = max(arguments.share("temperature", temperature, 10), 1e-3)
    chord_model, random = ChordModel.open(model), arguments.generator(seed)
    chord_model.style_number(style)  # As in `score`.
    if start is None:
        start, length = [tonic_chord(Key.parse(key or "C"))], length - 1
    opening = inputs.progression(start)
    spelling = key_at(opening, len(opening) - 1, key)
    changes, added = chord_model.vocabulary.changes(opening.ids), []
    for _ in range(length):
        (probabilities,) = chord_model.next_probabilities(changes, np.array([len(changes)]), style)
        with np.errstate(divide="ignore"):
            entry = (
                np.log(probabilities) / temperature + random.gumbel(size=len(probabilities))
            ).argmax()
        chord_id = chord_ids.transposed(chord_model.vocabulary.ids[entry], changes[-1] % 12)
        changes = np.append(changes[-HISTORY:], chord_id)
        added.append(spelled(name(int(chord_id)), spelling))
    return opening.followed_by(added).in_key(key)
