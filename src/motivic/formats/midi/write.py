"""Writing a tune as MIDI: an edit of the file that it came from, or else a new file."""

from motivic.formats.midi.create import new_file
from motivic.music import Tune
from motivic.remarks import warn


def render(tune: Tune) -> bytes:
    """The bytes of a Standard MIDI File."""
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
