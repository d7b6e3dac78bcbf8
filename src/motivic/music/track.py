"""The tracks that play beside a melody."""

from dataclasses import dataclass

from motivic.music.note import Note


@dataclass(frozen=True, slots=True)
class Track:
    """One instrument's notes, which may overlap."""

    notes: tuple[Note, ...]
    name: str = ""
    program: int = 0
    is_drum: bool = False
