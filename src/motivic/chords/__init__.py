"""Chord tools: embeddings, suggestions, search and voicings. docs/chords.md is their guide.

A chord is a symbol such as `"F#m7b5"`, or MIDI pitches. Several chords are a list of those, a
text such as `"C Am | F G7"`, a `Tune`, or the path of a file.
"""

from motivic.chords.answers import Suggestion
from motivic.chords.atlas import ChordMap
from motivic.chords.atlas import chord_map as map
from motivic.chords.embedding import embed, export_vectors
from motivic.chords.progression import Progression
from motivic.chords.ranking import Match, search
from motivic.chords.reading import read
from motivic.chords.suggest import following as next
from motivic.chords.suggest import similar, substitute
from motivic.chords.voicing import voicings, write
from motivic.chords.whole import sample, score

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
