"""A new ABC file: its credits, melismas and other parts."""

from dataclasses import replace
from fractions import Fraction as F

from motivic import formats, remarks
from motivic.music import Note, Track


def read(body):
    tune = formats.parse(f"X:1\nM:4/4\nL:1/8\nK:C\n{body}".encode())
    return replace(tune, source=None)


def written(tune):
    with remarks.collect() as said:
        data = formats.render(tune, "abc")
    return data.decode().splitlines(), formats.parse(data), said


def test_credits_read_back():
    roles = ("composer", "lyricist", "arranger", "translator", "encoder", "source", "rights")
    credits = (*((role, f"A 50% {role}") for role in roles), ("composer", "arr. Anon."))
    lines, back, _ = written(replace(read("C8|"), credits=credits))
    assert back.credits == credits
    assert "C:Words: A 50\\% lyricist" in lines


def test_melismas_have_lines_and_hyphens():
    tune = read("CDEF G2 z A|B8|\nw:sing * glo- * ry * on")
    lines, back, _ = written(tune)
    assert lines[-2:] == ["CDEF G2 z A | B8 |]", "w:sing _ glo--ry * on"]
    assert back.lyrics == tune.lyrics


def test_other_parts_become_voices_and_drums_are_named():
    piano = tuple(Note(pitch, F(start), F(2)) for start in (0, 2) for pitch in (79, 84))
    bass = (Note(48, F(0), F(4)),)
    tracks = (
        Track(piano, 'Piano "A"', 1),
        Track(bass, "Bass", 32),
        Track((Note(36, F(0), F(1)),), is_drum=True),
    )
    tune = replace(read("C8|"), accompaniment=tracks, program=73)
    lines, back, said = written(tune)
    assert lines[-3:] == ["[V:1] C8 |]", "[V:2] [gc']4 [gc']4 |]", "[V:3] C,8 |]"]
    assert (back.notes, back.program) == (tune.notes, 73)
    assert back.accompaniment == tracks[:2]
    assert said == ["left out of the ABC file: the drums"]
