"""A whole piece from one or two motifs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from motivic import arguments
from motivic.chords.harmonization.harmonize import harmonize
from motivic.errors import RequestError
from motivic.form import grammar
from motivic.form.cadence import with_cadence
from motivic.form.joining import Placed, joined
from motivic.form.sections import SINGABLE, Maker
from motivic.harmony.accompaniment import accompanied
from motivic.melody.blending.alignment import check_meters
from motivic.melody.vae.model import Model
from motivic.melody.variation.request import PITCHES
from motivic.music import Key, Tune
from motivic.music.score import MAX_BARS
from motivic.music.tune import ZERO
from motivic.runtime.folder import Folder


def compose(
    motifs: Tune | Sequence[Tune] | Mapping[str, Tune],
    form: str = "A A' B A",
    *,
    key: str | Key | None = None,
    chords: bool | None = None,
    seed: int | None = None,
    model: Folder = None,
) -> Tune:
    """Make a piece in a form, whose first letter is the first motif and second the second, if any.

    A repeated letter repeats, a prime is a variation, and a new letter contrasts. A section may
    say how it is made: `B(keep=rhythm, from=A, amount=0.8)`. `piece.sections` marks them.
    For more motifs, or other letters, give them as `{"A": verse, "C": chorus}`.

    Args:
        key: The key that the first motif is in, if its file has it wrong.
        chords: Whether the piece has chords. By default it does if a motif does.

    >>> import motivic
    >>> piece = motivic.compose(motivic.read("examples/harbour.abc"), "A A' B A", seed=1)
    >>> [name for start, name in piece.sections]
    ['A', "A'", 'B', 'A']
    """
    named = motifs if isinstance(motifs, Mapping) else {}
    given = [*map(arguments.melody, named.values() or arguments.several(motifs))]
    arguments.whole("the number of motifs", len(given), 1, 52 if named else 2)
    if not all(isinstance(name, str) and re.fullmatch("[A-Za-z]", name) for name in named):
        raise RequestError("a motif is named by one letter")
    random = arguments.generator(seed)
    sections = grammar.parse(form, [*named] or len(given), [*Model.open(model).concepts, PITCHES])
    if (bars := len(sections) * max(len(tune.bars) for tune in given)) > MAX_BARS:
        raise RequestError(f"the piece could have {bars:,} bars: the limit is {MAX_BARS:,}")
    if key is not None:
        given[0] = replace(given[0], keys=((ZERO, Key.parse(key)),), key_estimated=False)
    letters = [*named] or [*dict.fromkeys(section.letter for section in sections)][: len(given)]
    names = [section.name for section in sections]
    for index, letter in enumerate(letters[1:], 1):
        check_meters(given[0], given[index], "join")
        given[index] = _beside(given[0], given[index], names, [letters[0], letter])
    if chords is None:
        chords = any(chord.root for tune in given for chord in tune.chords)

    maker = Maker(sections, dict(zip(letters, given, strict=True)), random, model)
    tunes = {section.name: maker.tune(section) for section in sections}
    for name, tune in tunes.items():
        if not chords:
            tunes[name] = replace(tune, chords=())
        elif not any(chord.root for chord in tune.chords):
            (tunes[name],) = harmonize(tune, n=1)
    placed = [Placed(each.name, tunes[each.name], maker.roots[each.name]) for each in sections]
    placed[-1] = placed[-1]._replace(tune=with_cadence(placed[-1].tune))
    piece = joined(placed)
    return accompanied(piece) if chords else piece


def _beside(first: Tune, second: Tune, names: list[str], letters: list[str]) -> Tune:
    """The second motif in the first's key signature, in the octave where they join best."""
    # A fifth is seven semitones.
    up = 7 * (first.key.fifths - second.key.fifths) % 12
    middles = [sum(note.pitch for note in t.notes) / len(t.notes) for t in (first, second)]
    joins = {pair for pair in pairwise(names) if {*pair} == {*letters}}

    def cost(shift: int) -> float:
        leaps = {
            (letters[0], letters[1]): second.notes[0].pitch + shift - first.notes[-1].pitch,
            (letters[1], letters[0]): first.notes[0].pitch - second.notes[-1].pitch - shift,
        }
        awkward = sum(leaps[join] not in SINGABLE for join in joins)
        return 6 * awkward + abs(middles[1] + shift - middles[0]) + 3 * bool(shift)

    return second.transposed(min(range(up - 60, 61, 12), key=cost))
