import json
from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motivic
from motivic.concepts.named import CONCEPTS
from motivic.errors import RequestError
from motivic.evaluation.melody.likeness import note_f1
from motivic.form import grammar
from motivic.music import Event, Note, Track

HARBOUR = motivic.read(Path(__file__).parent.parent / "examples" / "harbour.abc")


def abc(music, header="M:4/4\nL:1/8\nK:C"):
    return motivic.formats.parse(f"X:1\n{header}\n{music}".encode())


OPEN = abc("C3 D E2 G2|A2 GE D4|E2 FG A2 c2|B2 AG G4|")
CLOSED = abc("E2 EF G2 c2|B3 A G4|A2 GF E2 D2|C8|")


def parts(piece):
    starts = [bar.start for bar in piece.bars]
    edges = [*(starts.index(start) for start, _ in piece.sections), len(starts)]
    return [piece.excerpt(*span) for span in pairwise(edges)]


@pytest.mark.parametrize("seed", range(5))
def test_a_letter_repeats_a_prime_varies_and_a_new_letter_contrasts(seed):
    piece = motivic.compose(CLOSED, "A A' B B A' A", seed=seed)
    assert piece.sections == (*zip(range(0, 96, 16), "A A' B B A' A".split(), strict=True),)
    a, varied, b, b_again, varied_again, a_again = parts(piece)
    assert a.notes == a_again.notes == CLOSED.notes
    assert (varied.notes, b.notes) == (varied_again.notes, b_again.notes)
    assert CONCEPTS["rhythm"].of(varied) == CONCEPTS["rhythm"].of(a) != CONCEPTS["rhythm"].of(b)
    assert note_f1(a, b) < 0.3 < note_f1(a, varied) < 1
    assert piece == motivic.compose(CLOSED, "A A' B B A' A", seed=seed)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("key", ["C", "F#m", "Eb"])
def test_joins_are_singable_and_the_piece_ends_on_a_cadence(seed, key):
    (motif,) = motivic.sample(n=1, bars=5, key=key, meter=("4/4", "6/8")[seed % 2], seed=seed)
    piece = motivic.compose(motif.excerpt(0, 3), "A B A' C A''", seed=seed)
    for before, after in pairwise(parts(piece)):
        assert abs(after.notes[0].pitch - before.notes[-1].pitch) in (0, 1, 2, 3, 4, 5, 7)
    assert piece.notes[-1].pitch % 12 == motif.key.tonic.pitch_class
    assert piece.notes[-1].duration >= 1
    assert all(a.end <= b.start for a, b in pairwise(piece.notes))


def test_a_last_repeat_changes_only_its_ending():
    first, last = parts(motivic.compose(OPEN, "A A", chords=True))
    assert (first.notes, last.notes[:-2]) == (OPEN.notes, OPEN.notes[:-2])
    assert [note.pitch for note in last.notes[-2:]] in ([71, 72], [74, 72], [67, 72])
    assert [str(chord) for chord in last.chords[-2:]] == ["G7", "C"]
    running = motivic.compose(abc("CDEF GABc|dcBA GFED|"), "A")
    assert running.notes[-1][:3] in ((60, 6, 2), (72, 6, 2))


def test_a_piece_ends_in_the_key_that_it_has_come_to():
    motif = abc('"C"C2 E2 G2 E2|[K:E]"B7"F2 A2 B2 A2|"E"G2 F2 E4|')
    last = parts(motivic.compose(motif, "A A"))[1]
    assert (last.notes, last.chords) == (motif.notes, motif.chords)


def test_a_closing_bar_of_rest_stays_and_a_motif_of_two_notes_can_be_varied():
    piece = motivic.compose(abc("C2 E2 G2 E2|F2 A2 G4|D2 E2 F2 G2|z8|"), "A A' A")
    assert [start for start, _ in piece.sections] == [0, 16, 32]
    first, varied, _ = parts(motivic.compose(abc("G6 E2|" * 4), "A A'' A", seed=1))
    assert first.notes != varied.notes


def test_a_section_says_what_it_keeps_from_which_and_how_far_it_moves():
    form = "A B C(keep=contour, from=B, amount=1) A'(pitches) A''(rhythm 0.1) D(rhythm, A, 1) A"
    a, b, c, retimed, near, far, _ = parts(motivic.compose(CLOSED, form, seed=0))
    assert CONCEPTS["contour"].of(c) == CONCEPTS["contour"].of(b)
    assert [n.pitch for n in retimed.notes] == [n.pitch for n in a.notes]
    assert CONCEPTS["rhythm"].of(far) == CONCEPTS["rhythm"].of(a)
    assert 1 > note_f1(a, near) > 0.7 > 0.4 > note_f1(a, far)


def test_a_second_motif_is_the_second_letter_in_the_first_ones_key():
    piece = motivic.compose([CLOSED, OPEN.transposed(26)], "A B B' A", seed=0)
    assert parts(piece)[1].notes == OPEN.notes
    assert len(piece.keys) == 1
    named = parts(motivic.compose({"A": CLOSED, "C": OPEN}, "A B C A", seed=0))
    assert (named[0].notes, named[2].notes) == (CLOSED.notes, OPEN.notes)
    with pytest.raises(RequestError, match="can't join 4/4 with 3/4"):
        motivic.compose([CLOSED, abc("C2 E2 G2|c6|", "M:3/4\nL:1/8\nK:C")])


def test_pickups_share_the_bar_before_and_chords_go_on_throughout():
    piece = motivic.compose(HARBOUR, seed=0)
    assert [start for start, _ in piece.sections] == [4, 36, 68, 100]
    assert {note._replace(start=note.start + 96) for note in HARBOUR.notes} <= set(piece.notes)
    assert all(part.chords[0].start == 0 for part in parts(piece))
    assert len(piece.accompaniment) == 2
    assert not motivic.compose(HARBOUR, chords=False).chords
    crowded = motivic.compose(abc("G2|c2 B2 A2 G2|F2 E2 D2 C2|"), "A A")
    assert len(crowded.notes) == 18


@pytest.mark.parametrize(
    ("ending", "mark"),
    [
        ("abc", b"[P:A']"),
        ("musicxml", b"<rehearsal>A&#x27;<"),
        ("mid", b"\x06\x02A'"),
        ("svg", b"A'<"),
    ],
)
def test_the_command_writes_one_score_with_its_sections_marked(run, ending, mark):
    CLOSED.write("motif.mid")
    done = json.loads(
        run("compose", "motif.mid", "-o", f"out/song.{ending}", "--seed", 1, "--json")
    )
    assert [(each["name"], each["bar"]) for each in done["sections"]][1:3] == [("A'", 5), ("B", 9)]
    assert mark in Path(done["file"]).read_bytes()
    if ending != "svg":
        assert motivic.read(done["file"]).notes == motivic.compose(CLOSED, seed=1).notes
    assert "already exists" in run("compose", "motif.mid", "-o", done["file"], status=1)


def test_the_command_names_its_file_after_the_motif(run):
    CLOSED.write("motif.abc")
    assert "motif-piece.abc" in run("compose", "motif.abc")
    assert "motif-piece-2.abc" in run("compose", "motif.abc")
    assert "out/motif-piece.mid" in run("compose", "motif.abc", "-o", "out", "--format", "mid")


@pytest.mark.parametrize("form", ["AA'BA''", "A A’ B A”", "A, A', B, A\u2033", "A-A'-B-A\" "])
def test_a_form_is_read_as_people_type_it(form):
    assert [each.name for each in grammar.parse(form, 1, [])[0]] == ["A", "A'", "B", "A''"]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("A A2 B", "character 4, A A>>2<< B: a section is a letter"),
        ("A B(keep=rythm) A", ">>rythm<<.*contour, rhythm"),
        ("A B(kep=rhythm)", ">>kep<<.*keep, from and amount"),
        ("A B(from=C) C", ">>C<<.*no section of that name"),
        ("A A'(amount=3)", ">>3<<.*from 0 to 1"),
        ("A B(rhythm A", r">>\(<<.*never closed"),
        ("A B' B", ">>B'<<.*no B before it"),
        ("A(rhythm) B", "A is your motif"),
        ("A B B(rhythm)", "B repeats as it first was"),
        ("Verse Solo", ">>Solo<<.*one letter, or by Intro, Verse"),
        ("A B(bars=0)", ">>0<<.*from 1 to"),
        ("A B(role=solo)", ">>solo<<.*verse, chorus"),
        ("Intro Outro", "a Verse or a Chorus for each motif"),
        ("", "empty"),
        ("A" * 201, "more than 200"),
    ],
)
def test_a_mistake_in_the_form_is_pointed_at(form, cause):
    with pytest.raises(RequestError, match=cause):
        motivic.compose(CLOSED, form)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"AB'(), =.\n1", "keep", "from", "rhythm", "0.5", "bars", "Verse"]))
)
def test_any_form_is_read_or_refused_in_one_line(pieces):
    try:
        assert grammar.parse("".join(pieces), 1, ["rhythm"])
    except RequestError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("music", ["C8|", "z6 CD|", "C2 z2 c''4|"])
def test_a_tiny_or_odd_motif_makes_a_piece_or_says_why_not(music):
    try:
        piece = motivic.compose(abc(music), seed=0)
    except RequestError as error:
        assert "too short" in str(error)
    else:
        assert motivic.formats.parse(motivic.formats.render(piece, "abc")).notes == piece.notes


FAULTS = Path(__file__).parent / "faults"
VERSE, CHORUS = (motivic.read(FAULTS / f"{name}.abc") for name in ("verse", "chorus"))


def pitches(tune):
    return [note.pitch for note in tune.notes]


@pytest.mark.parametrize("seed", range(3))
def test_sections_have_their_own_lengths_and_a_chorus_lifts_and_has_a_hook(seed):
    piece = motivic.compose(VERSE, "Verse Chorus(bars=8) verse Bridge(bars=4) Chorus", seed=seed)
    assert [(start / 4, name) for start, name in piece.sections] == [
        (0, "Verse"),
        (8, "Chorus"),
        (16, "Verse"),
        (24, "Bridge"),
        (28, "Chorus"),
    ]
    verse, chorus, verse_again, *_ = parts(piece)
    assert verse.notes == verse_again.notes == VERSE.notes
    assert 1 < fmean(pitches(chorus)) - fmean(pitches(verse)) < 6
    assert pitches(chorus.excerpt(0, 2)) == pitches(chorus.excerpt(4, 6))


def test_a_motif_is_continued_or_cut_to_its_sections_length():
    longer = parts(motivic.compose(HARBOUR.excerpt(1, 3), "Verse(bars=6) Chorus(bars=2)", seed=1))[
        0
    ]
    assert len(longer.bars) == 6
    assert longer.excerpt(0, 2).notes == HARBOUR.excerpt(1, 3).notes
    assert longer.chords[:2] == HARBOUR.excerpt(1, 3).chords
    assert longer.chords[-1].start >= 8
    assert parts(motivic.compose(CLOSED, "A(bars=2) B", seed=1))[0].notes == CLOSED.notes[:8]


@pytest.mark.parametrize("form", ["A B A", "Verse Pre-chorus(bars=2) Chorus Verse"])
def test_a_users_own_chorus_stays_in_its_octave(form):
    piece = motivic.compose([VERSE, CHORUS], form, seed=1)
    assert pitches(parts(piece)[-2]) == pitches(CHORUS)


def band_song():
    """Two bars of introduction, and then `CLOSED`, which a flute doubles, over a bass and drums."""
    melody = tuple(note._replace(start=note.start + 8) for note in CLOSED.notes)
    flute = Track(tuple(note._replace(pitch=note.pitch + 12) for note in melody), "Flute", 73)
    bass = Track(
        tuple(Note(36 + 7 * (bar % 2), F(4 * bar), F(4)) for bar in range(6)), "Upright", 32
    )
    drums = Track(tuple(Note(36, F(beat), F(1, 4)) for beat in range(24)), "Kit", is_drum=True)
    return replace(
        CLOSED, notes=melody, accompaniment=(flute, bass, drums), source=None, measures=()
    )


def test_a_silent_introduction_comes_once_and_the_band_plays_on():
    piece = motivic.compose(band_song(), "A A' B A", seed=1)
    assert [start for start, _ in piece.sections] == [8, 24, 40, 56]
    tracks = {track.name: track.notes for track in piece.accompaniment}
    assert [note.start for note in tracks["Kit"]] == [*range(72)]
    assert [note.start for note in tracks["Upright"]] == [*range(0, 40, 4), *range(56, 72, 4)]
    doubled = [(note.pitch - 12, note.start) for note in tracks["Flute"] if note.start < 39]
    assert doubled == [note[:2] for note in piece.notes if note.start < 39]
    assert {note.start // 16 for note in tracks["Bass"]} == {2, 3}
    assert all(40 <= note.start < 56 for note in tracks["Chords"])


def test_a_doubling_track_follows_a_variation_into_another_format():
    song = motivic.read(FAULTS / "doubled-melody.mid")
    (variation,) = motivic.vary(song, n=1, seed=1)
    with motivic.remarks.collect():
        score = motivic.formats.parse_score(motivic.formats.render(variation, "musicxml"), None)[0]
    lines = [[note.pitch % 12 for note in part.track.notes] for part in score.parts]
    assert lines.count([pitch % 12 for pitch in pitches(variation)]) == 2


def test_a_cut_section_takes_its_band_along_and_lifts_the_pedal():
    down, up = b"\xb0\x40\x7f", b"\xb0\x40\x00"
    song = replace(band_song(), events=(Event(F(8), down), Event(F(23), up)))
    flute, bass, kit = song.accompaniment
    early = tuple(note._replace(start=max(note.start - F(1, 50), 0)) for note in bass.notes)
    song = replace(song, accompaniment=(flute, replace(bass, notes=early), kit))
    piece = motivic.compose(song, "A(bars=2) A", seed=1)
    upright = next(track for track in piece.accompaniment if track.name == "Upright")
    assert [round(note.start) for note in upright.notes] == [0, 4, 8, 12, 16, 20]
    assert piece.events == ((8, down), (16, up), (16, down), (24, up))


def test_a_section_that_is_cut_at_a_bar_of_rest_keeps_that_bar():
    piece = motivic.compose(abc("C4 E4|G8|z8|E8|"), "A(bars=3) A' A", seed=1)
    assert [start for start, _ in piece.sections] == [0, 12, 24]


@pytest.mark.parametrize("seed", range(1, 21))
def test_no_section_hiccups(seed):
    motif = abc('"C"z G GA c2 AG|"Am"E3 D- D C3|')
    piece = motivic.compose(motif, "A B A", chords=False, seed=seed)
    assert not any(0 < b.start - a.end < 0.5 for a, b in pairwise(piece.notes))
