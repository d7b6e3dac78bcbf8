"""A whole piece from one or two motifs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from motivic import arguments, remarks
from motivic.chords.harmonization.harmonize import harmonize
from motivic.errors import RequestError
from motivic.form import grammar
from motivic.form.band import with_chord_tracks
from motivic.form.cadence import with_cadence
from motivic.form.joining import Placed, joined
from motivic.form.sections import SectionWriter
from motivic.harmony.accompaniment import own_tracks
from motivic.harmony.recognition import recognize
from motivic.melody.blending.meters import check_meters
from motivic.melody.vae.model import Model
from motivic.melody.variation.request import PITCHES
from motivic.music import Key, Tune
from motivic.music.score import MAX_BARS
from motivic.music.track import pitched
from motivic.music.tune import ZERO
from motivic.runtime.folder import Folder

#: A second motif whose mean pitch is more semitones than this from the first's is in another
#: instrument's register. Any nearer, it stays in its own octave.
_FAR = 18


def compose(
    motifs: Tune | Sequence[Tune] | Mapping[str, Tune],
    form: str = "A A' B A",
    *,
    key: str | Key | None = None,
    chords: bool | None = None,
    seed: int | None = None,
    model: Folder = None,
) -> Tune:
    """Make a piece in a form, whose first name is the first motif and second the second, if any.

    A section is named by a letter or by a word such as `Verse`, `Chorus` or `Bridge`. A repeated
    name repeats, a prime is a variation, and a new name is new material. A section may say more:
    `Chorus(bars=8)` or `B(keep=rhythm, from=A, amount=0.8)`. `piece.sections` marks them. For more
    motifs, or other names, give them as `{"Verse": verse, "Bridge": bridge}`.

    Args:
        key: The key that the first motif is in, if its file has it wrong.
        chords: Whether the piece has chords. By default it does if a motif has chords or a band.

    >>> import motivic
    >>> piece = motivic.compose(motivic.read("examples/harbour.abc"), "A A' B A", seed=1)
    >>> [name for start, name in piece.sections]
    ['A', "A'", 'B', 'A']
    """
    named = motifs if isinstance(motifs, Mapping) else {}
    given = [*map(arguments.melody, named.values() or arguments.several(motifs))]
    arguments.whole("the number of motifs", len(given), 1, 52 if named else 2)
    random, concepts = arguments.generator(seed), [*Model.open(model).concepts, PITCHES]
    sections, names = grammar.parse(form, [*map(grammar.motif_name, named)] or len(given), concepts)
    longest = max(len(tune.bars) for tune in given)
    if (bars := sum(max(each.bars or 0, longest) for each in sections)) > MAX_BARS:
        raise RequestError(f"the piece could have {bars:,} bars: the limit is {MAX_BARS:,}")

    given = [replace(tune, accompaniment=own_tracks(tune), source=None) for tune in given]
    if key is not None:
        given[0] = replace(
            given[0], keys=((ZERO, Key.parse(key)), *given[0].keys[1:]), key_estimated=False
        )
    for index in range(1, len(given)):
        check_meters(given[0], given[index], "join")
        given[index] = _beside(given[0], given[index])
    if chords is None:
        chords = any(_has_chords(tune) or pitched(tune.accompaniment) for tune in given)

    writer = SectionWriter(sections, dict(zip(names, given, strict=True)), random, model)
    made = {section.name: writer.write(section) for section in sections}
    made = {name: _with_chords(section, wanted=chords) for name, section in made.items()}
    *placed, last = (made[section.name] for section in sections)
    piece = joined([*placed, last._replace(tune=with_cadence(last.tune))], given[0])
    return with_chord_tracks(piece) if chords else piece


def _has_chords(tune: Tune) -> bool:
    return any(chord.root for chord in tune.chords)


def _with_chords(section: Placed, *, wanted: bool) -> Placed:
    """A section with its own chords, those that its band plays, new ones, or none."""
    tune = section.tune
    chords = tune.chords if wanted else ()
    if wanted and not _has_chords(tune):
        chords = tuple(recognize(tune)[0]) if pitched(tune.accompaniment) else ()
        with remarks.collect():
            chords = chords or harmonize(tune, n=1)[0].chords
    return section._replace(tune=replace(tune, chords=chords))


def _beside(first: Tune, second: Tune) -> Tune:
    """The second motif moved to the first's key signature, by a tritone at most."""
    shift = (7 * (first.key.fifths - second.key.fifths) + 5) % 12 - 5  # A fifth is 7 semitones.
    low, high = (fmean(note.pitch for note in tune.notes) for tune in (first, second))
    if abs(gap := high + shift - low) > _FAR:
        shift -= 12 * round(gap / 12)
    return second.transposed(shift) if shift else second
