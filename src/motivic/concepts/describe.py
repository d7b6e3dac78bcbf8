"""A tune's concept sequences as text, bar by bar."""

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np

from motivic.arrays import Ints
from motivic.concepts.concept import Concept
from motivic.concepts.grid import Grid
from motivic.concepts.named import CONCEPTS
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.music import Tune, value_at


def describe(tune: Tune, others: Iterable[Concept] = ()) -> dict[str, list[str]]:
    """For the chords, the notes and each concept, one string a bar.

    A concept has one word a beat, and one sign a slot: `_` holds, `r` rests, `x` starts a note,
    and `+`, `-` and `=` start one that is higher, lower or the same. The skeleton's signs are
    pitch names. `others` are shown too, with commas between labels of more than one sign.
    """
    grid = Grid.of(tune.bars, tune.notes)
    starts = [bar.start for bar in tune.bars]
    concepts = CONCEPTS | {concept.name: concept for concept in others}
    described = {name: [""] * len(starts) for name in ("chords", "notes", *concepts)}

    def add(name: str, bar: int, word: str) -> None:
        described[name][bar] = f"{described[name][bar]} {word}".lstrip()

    def signs(names: tuple[str, ...], beat: Ints, bar: int) -> str:
        key = value_at(tune.keys, starts[bar])
        named = names or ("_", "r")
        return ("," * (max(map(len, named)) > 1)).join(
            named[s] if s < len(named) else key.pitch_name(s - PITCH) for s in beat.tolist()
        )

    for chord in tune.chords:
        add("chords", bisect_right(starts, chord.start) - 1, str(chord))
    for note in tune.notes:
        name = value_at(tune.keys, note.start).pitch_name(note.pitch)
        add("notes", bisect_right(starts, note.start) - 1, f"{name}:{note.duration}")
    for name, concept in concepts.items():
        beats = np.reshape(concept.for_key(tune.key).extract(grid.symbols), (-1, SLOTS))
        for beat, bar in zip(beats, grid.bar.tolist(), strict=True):
            add(
                name,
                bar,
                signs(() if concept.known.names_pitches else concept.label_names, beat, bar),
            )
    return described
