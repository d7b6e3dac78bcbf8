"""Ranks a folder's songs by how like a query their harmony is."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motivic import arguments
from motivic.chords import inputs
from motivic.chords.inputs import ChordsLike
from motivic.chords.language.model import ChordModel
from motivic.chords.retrieval.alignment import Collection, with_pitch_classes
from motivic.chords.retrieval.songs import Song, Songs, read_songs
from motivic.io.files import PathLike, stamp
from motivic.library.files import files_under
from motivic.library.reading import top_of, warn_of
from motivic.runtime.folder import Folder

MOST_RESULTS = 1_000_000


class Match(NamedTuple):
    path: Path
    #: The tune's place in an ABC book of several, from 1. Otherwise None.
    part: int | None
    title: str
    #: 1 for the same chords in the same bars.
    score: float
    #: The semitones from the query up to this song, from -5 to 6.
    shift: int


class Ranking(NamedTuple):
    matches: list[Match]
    #: Why each file that was left out was.
    skipped: Mapping[str, str]


def search(
    query: ChordsLike, folder: PathLike, n: int = 10, *, model: Folder = None
) -> list[Match]:
    """The songs under a folder whose harmony is most like the query's, in any key, best first.

    The query's own file is left out. A warning counts the files that could not be read.
    """
    matches, skipped = rank(query, folder, n, model=model)
    warn_of(skipped)
    return matches


def rank(
    query: ChordsLike, folder: PathLike, n: int, *, model: Folder = None, quiet: bool = True
) -> Ranking:
    n = arguments.whole("n", n, 1, MOST_RESULTS)
    query_song, chord_model = Song.of(inputs.progression(query)), ChordModel.open(model)
    root, (top,) = top_of(folder)
    stamps = tuple((os.fspath(path), stamp(path)) for path in files_under(top))
    (songs, skipped), collection = _read(top.absolute(), stamps, chord_model, quiet)
    scores, shifts = collection.align(query_song)

    own, matches = inputs.file_of(query), []
    for index in np.argsort(-scores, kind="stable").tolist():
        song = songs[index]
        path = root / song.file
        if not (own and (song.number or 1) == (own[1] or 1) and path.samefile(own[0])):
            shift = (int(shifts[index]) + 5) % 12 - 5
            matches.append(Match(path, song.number, song.title, float(scores[index]), shift))
        if len(matches) == n:
            break
    return Ranking(matches, skipped)


@lru_cache(maxsize=2)
def _read(top: Path, stamps: object, model: ChordModel, quiet: bool) -> tuple[Songs, Collection]:
    """`stamps` are part of the cache's key, so that a changed file has the folder read again."""
    found = read_songs(top, quiet=quiet)
    return found, Collection(found.songs, with_pitch_classes(model.embed))
