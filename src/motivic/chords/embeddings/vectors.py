"""Chords as vectors, one at a time or as a word2vec file."""

from motivic.arrays import Floats
from motivic.chords import inputs
from motivic.chords.inputs import ChordLike, ChordsLike
from motivic.chords.language.model import ChordModel
from motivic.harmony.naming import name
from motivic.harmony.spelling import spelled
from motivic.io.files import PathLike, expanded, save
from motivic.music import Key
from motivic.runtime.folder import Folder


def embed(chords: ChordLike | ChordsLike, *, model: Folder = None) -> Floats:
    """A chord's unit vector, or for several chords a row for each. N.C. gets zeros.

    Only the bass and the pitch classes count, so any chord has a vector.

    >>> bool((embed("Cmaj7") == embed([48, 64, 67, 71])).all())
    True
    >>> embed(["C", "G7", "N.C."]).shape
    (3, 48)
    """
    one, ids = inputs.ids_of(chords)
    vectors = ChordModel.open(model).embed(ids)
    return vectors[0] if one else vectors


def export_vectors(path: PathLike, *, model: Folder = None, force: bool = False) -> int:
    """Write the vocabulary's embeddings in word2vec's text format, and return how many there are.

    A chord whose root has two usual names is listed under both, as `F#m` and `Gbm`.
    """
    chord_model = ChordModel.open(model)
    rows = {}
    for chord_id, vector in zip(
        chord_model.vocabulary.ids.tolist(), chord_model.vectors, strict=True
    ):
        numbers = " ".join(f"{number:.5f}" for number in vector.tolist())
        for key in (Key(), Key(-4), Key(6)):
            rows[str(spelled(name(chord_id), key))] = numbers
    lines = [
        f"{len(rows)} {chord_model.vectors.shape[1]}",
        *(f"{w} {row}" for w, row in rows.items()),
    ]
    save("\n".join([*lines, ""]).encode(), expanded(path), force=force)
    return len(rows)
