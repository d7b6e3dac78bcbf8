"""Chord tools: embeddings, suggestions, search and voicings. docs/reference.md is their guide.

A chord is a symbol such as `"F#m7b5"`, or MIDI pitches. Several chords are a list of those, a
text such as `"C Am | F G7"`, a `Tune`, or the path of a file.
"""

from typing import TYPE_CHECKING

from motivic import lazy

if TYPE_CHECKING:
    from motivic.chords.embeddings.projection import ChordMap
    from motivic.chords.embeddings.projection import chord_map as map
    from motivic.chords.embeddings.vectors import embed, export_vectors
    from motivic.chords.progression import Progression
    from motivic.chords.reading import read
    from motivic.chords.retrieval.ranking import Match, search
    from motivic.chords.sequences import sample, score
    from motivic.chords.suggest import Suggestion, similar, substitute
    from motivic.chords.suggest import following as next
    from motivic.chords.writing import voicings, write

__all__ = [
    "ChordMap",
    "Match",
    "Progression",
    "Suggestion",
    "embed",
    "export_vectors",
    "map",
    "next",
    "read",
    "sample",
    "score",
    "search",
    "similar",
    "substitute",
    "voicings",
    "write",
]

__getattr__ = lazy.exports(
    __name__,
    {
        "ChordMap": "embeddings.projection",
        "Match": "retrieval.ranking",
        "Progression": "progression",
        "Suggestion": "suggest",
        "embed": "embeddings.vectors",
        "export_vectors": "embeddings.vectors",
        "map": "embeddings.projection:chord_map",
        "next": "suggest:following",
        "read": "reading",
        "sample": "sequences",
        "score": "sequences",
        "search": "retrieval.ranking",
        "similar": "suggest",
        "substitute": "suggest",
        "voicings": "writing",
        "write": "writing",
    },
)


def __dir__() -> list[str]:
    return __all__
