"""Writing a tune as MIDI: an edit of the file that it came from, or else a new file."""

from dataclasses import replace

from motivic.formats.midi.create import new_file
from motivic.music import Tune
from motivic.remarks import warn


def render(tune: Tune) -> bytes:
    """The bytes of a Standard MIDI File."""
    if left_out := _left_out(tune):
        warn(f"left out of the MIDI file: {'; '.join(left_out)}")
    if tune.source is None or tune.source.format != "mid":
        return new_file(tune)
    from motivic.formats.midi.edit.apply import edited_file
    from motivic.formats.midi.edit.patch import NotAnEdit

    try:
        return edited_file(tune, tune.source)
    except NotAnEdit as reason:
        warn(
            f"{reason}, so the MIDI file is written anew, without the melody's played timing and "
            "bends or the file's other texts"
        )
        return new_file(tune)


def _left_out(tune: Tune) -> list[str]:
    """What MIDI has no place for. A score's repeats are played, so they are not lost."""
    lost = []
    if len({syllable.verse for syllable in tune.lyrics}) > 1:
        lost.append("the lyrics after the first verse")
    if tune.source and tune.source.format != "mid":
        from motivic.formats.musicxml.write import lost_marks

        lost += lost_marks(replace(tune, measures=()))
    return lost
