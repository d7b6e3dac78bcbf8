"""A tune that was read from ABC is written as that text, with only its changes."""

import runpy
import shutil
from collections import Counter
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import pytest

from motivic import formats, remarks
from motivic.music import Chord, Key, Meter, Note, Syllable, Track

HEADER = "X:1\nT:Air\nM:4/4\nL:1/8\nK:C\n"


def read(body, header=HEADER, **options):
    return formats.parse((header + body).encode(), **options)


def written(tune):
    """The file's text and the remarks on it, once it is known to read back as the tune."""
    with remarks.collect() as said:
        data = formats.render(tune, "abc")
    back = formats.parse(data, **tune.source.options)
    assert [note[:3] for note in back.notes] == [note[:3] for note in tune.notes]
    assert [(c.start, c.pitch_classes) for c in back.chords] == [
        (c.start, c.pitch_classes) for c in tune.chords
    ]
    assert back.lyrics == tune.lyrics
    return data.decode(), said


def body_of(tune, header=HEADER):
    text, said = written(tune)
    assert said == []
    assert text.startswith(header)
    return text.removeprefix(header)


def with_melody(before, after, header=HEADER):
    return read(before, header).with_notes(read(after, header).notes)


@pytest.mark.parametrize(
    ("before", "melody", "after"),
    [
        # New pitches keep everything around their letters.
        ('"C"!p!{a}(.C>D) (3EFG ~A4|', "c>d (3efg b4|", '"C"!p!{a}(.c>d) (3efg ~b4|'),
        ("C2D2 E2F2 | G8 |] % end", "C2D2E2A2|G8|", "C2D2 E2A2 | G8 |] % end"),
        ("|:C8|1D8:|2E8|]", "|:G8|1D8:|2c8|]", "|:G8|1D8:|2c8|]"),
        # Accidentals reach the rest of the bar, grace notes, overlays and other octaves.
        ("^F2 G2 F2 F2|", "E2 G2 ^F2 F2|", "E2 G2 ^F2 F2|"),
        ("E2 G2 f4|", "^F2 G2 f4|", "^F2 G2 =f4|"),
        ("E2 {F}G2 f4|", "^F2 G2 f4|", "^F2 {=F}G2 f4|"),
        ("e4 g4 & F8|", "^f4 g4|", "^f4 g4 & =F8|"),
        ("^F8-|F4 F4|", "G8|^F4 =F4|", "G8|^F4 =F4|"),
        ("G8|G4 F4|", "^F8-|F4 =F4|", "^F8-|^F4 =F4|"),
        # A tie that led nowhere must not reach a new note, and otherwise stays.
        ("C8-|D8|", "C8|C8|", "C8|C8|"),
        ("C2-D2 E4|", "C2 D2 G4|", "C2-D2 G4|"),
        # New rhythms.
        ("CDEF GABc|", "C2EF GABc|", "C2 EF GABc|"),
        ("C2D2E2F2|GABc d4|", "CDEF E2F2|GABc d4|", "CDEFE2F2|GABc d4|"),
        ("A>B c2 d4|", "A2 c>d d4|", "A2 c>d d4|"),
        ("A>B cd/e/ d4|", "A>B c>e d4|", "A>B c>e d4|"),
        ("A3/2B/2 c2 d4|", "A2 c>d d4|", "A2 c3/2d/2 d4|"),
        ("(3ABc d2 e4|", "AB (3def e4|", "AB (3def e4|"),
        ("(AB) (cd) e4|", "A2 c/d/e e4|", "A2 (c/d/e) e4|"),
        ('"C"C4 "G"D4|', "C6 D2|", '"C"C4- "G"C2 D2|'),
        ("C4 [L:1/4]D2|", "C6 D2|", "C4- [L:1/4]C D|"),
        ("C2 D2\\\nE4|", "C2 D4 E2|", "C2 D2-\\\nD2 E2|"),
        ("G|C8|D6 E|]", "G/A/|C8|D4 E3|]", "G/A/|C8|D4 E3|]"),
        ("C4 z4,|D8|", "C4 E4|D8|", "C4 E4|D8|"),
        ("C8 D8|", "(3C4C4C4 (3D4D4D4|", "(3C4 C4 C4 (3D4 D4 D4|"),
        # Double stops.
        ("[CE]4 [D2F2] G2|", "G4 A2 G2|", "[CG]4 [D2A2] G2|"),
        ("[CE]4 G4|", "E2 F2 G4|", "[C-E]2 [CF]2 G4|"),
        ("[C4E4] G4|", "E2 z2 G4|", "[C2E2] z2 G4|"),
        # Bars that were empty or abbreviated.
        ("C8|z8|E8|", "C8|D4 F4|E8|", "C8|D4 F4|E8|"),
        ("C8|Z4|E8|", "C8|Z2|D8|Z|E8|", "C8|Z2|D8|Z|E8|"),
        ("C4 D4|/|E8|", "G4 D4|C4 D4|E8|", "G4 D4|C4 D4|E8|"),
        ("C8|D8|E8|", "C8|", "C8|z8|z8|"),
        # New bars at the end.
        ("C8 | D8 |]\n", "C8|D8|E4 F4|G8|", "C8 | D8 |\nE4 F4 | G8 |]\n"),
        ("|:C8|D8:|\n% end\n", "|:C8|D8:|E8|", "|:C8|D8:|\nE8|]\n% end\n"),
        ("G2|C8|D6|]", "G2|C8|D6 z2|E8|", "G2|C8|D6 z2|\nE8|]"),
        ("G2|C8|D6|]", "G2|C8|D6 G2|E8|", "G2|C8|D6 G2|\nE8|]"),
        ("G2|C8|D6|]", "G2|C8|D8|", "G2|C8|D8|]"),
        ("G2|C8|D6:|", "G2|C8|D6 G2|C8|D6 A2|E8|", "G2|C8|D6:|\nA2|E8|]"),
        ("C8|D8", "C8|D8|E8|", "C8|D8|\nE8|"),
        # Words and symbols under the notes.
        ("C4 D4|E8|\nw:one two three", "C2E2 D4|E8|", "C2 E2 D4|E8|\nw:one _ two three"),
        ("C2D2 E4|F8|\nw:a_ b|c", "C4 E4|F8|", "C4 E4|F8|\nw:a b|c"),
        ("C4 D4|E8|\nw:caf\\'e-s ici", "C2 G2 D4|E8|", "C2 G2 D4|E8|\nw:caf\\'e--s ici"),
        ('C4 D4|E8|\ns:* * "G"', "C2 E2 D4|E8|", 'C2 E2 D4|E8|\ns:* * * "G"'),
    ],
)
def test_only_the_new_notes_are_typed(before, melody, after):
    assert body_of(with_melody(before, melody)) == after


def test_new_notes_are_spaced_as_the_file_spaces_its_own():
    header = HEADER.replace("4/4", "6/8")
    jig = with_melody("c2d efe|d2B GAB|", "c2d e2f|dcB G3|", header)
    assert body_of(jig, header) == "c2d e2f|dcB G3|"
    song = with_melody("C D E F G A B c|C8|", "C D E F G A B c|CDEF G4|")
    assert body_of(song) == "C D E F G A B c|C D E F G4|"


def test_a_transposing_voice_keeps_its_written_key():
    header = HEADER.replace("K:C", "K:D clef=treble-8 transpose=-2")
    tune = with_melody("D4 F4|", "D4 ^G2 A2|", header)
    assert body_of(replace(tune, chords=(Chord.parse("C"),)), header) == '"D"D4 ^G2 A2|'


def test_a_word_under_a_dotted_tie_is_not_lost():
    tune = with_melody("C6.- C2|D8|\nw:one two three", "C4 E4|D8|")
    assert formats.render(tune, "abc").decode() == HEADER + "C4 E4|D8|\nw:one two three"


def test_a_note_below_its_double_stop_replaces_it():
    text, said = written(with_melody("[CE]8|", "A,8|"))
    assert text.endswith("\nA,8|")
    assert said == ["left out of the ABC file: some lower notes of double stops"]


def test_an_ornament_that_loses_its_note_is_named():
    text, said = written(with_melody("!f!!trill!C4 D4|", "z4 D4|"))
    assert text.endswith("\n!f!z4 D4|")
    assert said == ["left out of the ABC file: the ornaments of notes that are gone"]


DUET = 'X:1\nM:2/4\nL:1/4\nV:S name="Soprano"\nV:A name="Alto"\nK:G\n'
VOICES = '[V:S] "G"de | d2 |]\nw:la la lo\n[V:A] {A}GF | G2 |]\n'


@pytest.mark.parametrize("options", [{"tempo": 90}, {"meter": "3/4"}, {"downbeat": 0.5}])
def test_a_tune_that_was_read_on_another_grid(options):
    tune = read("(C4 D4)|E2F2 G4|A8|]", **options)
    first = tune.notes[0]
    halves = (Note(67, first.start + first.duration * k / 2, first.duration / 2) for k in (0, 1))
    assert body_of(tune.with_notes((*halves, *tune.notes[1:]))).endswith("D4)|E2F2 G4|A8|]")


def test_a_tune_without_notes_leaves_rests():
    tune = replace(read('"C"C8|D8|]'), notes=())
    assert formats.render(tune, "abc").decode() == HEADER + '"C"z8|z8|]'


def test_other_voices_stay_and_rest_under_new_bars():
    tune = read(VOICES, DUET)
    notes = (tune.notes[0]._replace(pitch=71), *tune.notes[1:], Note(79, F(4), F(2)))
    assert body_of(tune.with_notes(notes), DUET) == (
        '[V:S] "G"Be | d2 |\nw:la la lo\n[V:A] {A}GF | G2 |\n[V:S] g2 |]\n[V:A] Z |]\n'
    )


def test_new_pitches_in_another_voice():
    tune = read(VOICES, DUET)
    alto = tune.accompaniment[0]
    notes = (alto.notes[0], alto.notes[1]._replace(pitch=65), alto.notes[2])
    tune = replace(tune, accompaniment=(replace(alto, notes=notes),))
    assert body_of(tune, DUET) == VOICES.replace("GF", "G=F")


def test_every_voice_follows_a_change_of_mode():
    tune = read(VOICES, DUET).in_key("Em")
    text, said = written(tune)
    assert (said, "K:Em" in text, "{F}E" in text) == ([], True, True)
    assert formats.parse(text.encode()).accompaniment == tune.accompaniment


def test_the_voice_that_was_asked_for_is_edited():
    alto = read(VOICES, DUET, part="Alto")
    tune = alto.with_notes((alto.notes[0]._replace(pitch=62), *alto.notes[1:]))
    assert body_of(tune, DUET) == VOICES.replace("{A}G", "{A}D")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
@pytest.mark.parametrize("margin", ["", "> "])
def test_a_book_keeps_its_other_tunes_and_its_bytes(ending, encoding, margin):
    def book(last):
        lines = ["% Airs", "L:1/4", "", "X:1", "T:Bourrée", "K:C", "CDEF|", "", "X:2", "K:C", *last]
        return "".join(margin + line + ending for line in [*lines, "", "Fin"]).encode(encoding)

    tune = formats.parse(book(["GABc|]"]), part=2)
    assert formats.render(tune, "abc") == book(["GABc|]"])
    notes = (Note(60, F(0), F(1)), *tune.notes[1:], Note(62, F(4), F(4)))
    assert formats.render(tune.with_notes(notes), "abc") == book(["CABc|", "D4|]"])


def test_lines_that_e_mail_has_damaged_are_mended_only_where_they_are_edited():
    before = "=3DF4 G4|A4 B\n4|c8|\n=3DF8|"
    assert body_of(with_melody(before, "F4 E4|A4 B4|c8|F8|")) == "=F4 E4|A4 B4\n|c8|\n=3DF8|"


def test_text_that_the_encoding_lacks_is_escaped():
    tune = formats.parse("X:1\nT:Bourrée\nK:C\nCD|".encode("latin-1"))
    data = formats.render(replace(tune, title="Dvořák"), "abc")
    assert data == "X:1\nT:Dvo\\u0159ák\nK:C\nCD|".encode("latin-1")


@pytest.mark.parametrize(
    ("before", "chords", "after"),
    [
        ('"C" C4 "G7" D4|', {0: "Am", 4 / 2: "G7"}, '"Am" C4 "G7" D4|'),
        ('"C""^slow"C4 "G"D4|', {0: "C"}, '"C""^slow"C4 D4|'),
        ("C8|z8|D8|", {0: "C", 2: "F", 6: "G"}, '"C"C4- "F"C4|z4 "G"z4|D8|'),
        ('C4 D4|\ns:"C" "G"', {0: "F"}, 'C4 D4|\ns:"F" *'),
    ],
)
def test_chord_symbols(before, chords, after):
    tune = replace(read(before), chords=tuple(Chord.parse(c, t) for t, c in chords.items()))
    assert body_of(tune) == after


def test_new_words():
    tune = read("C4 D4|\nE8|")
    words = (Syllable(F(0), "sun", True), Syllable(F(2), "set"), Syllable(F(4), "oh", False, 2))
    assert body_of(replace(tune, lyrics=words)) == "C4 D4|\nw:sun-set\nE8|\nw:\nw:oh"


def test_title_credits_tempo_and_instrument():
    tune = read("C8|D8|", 'X:1\nT:Air % old\n+:in C\nC:Anon.\nZ:Me\nQ:"Slow" 1/4=60\nK:C\n')
    credits = (("encoder", "Me"), ("lyricist", "A. Poet"))
    tempos = ((F(0), 80.0), (F(4), 40.0))
    text, said = written(replace(tune, title="50%", credits=credits, tempos=tempos, program=73))
    assert (text, said) == (
        'X:1\nT:50\\% % old\nC:Words: A. Poet\nZ:Me\nQ:"Slow" 1/4=80\nK:C\n'
        "%%MIDI program 73\nC8|[Q:1/4=40]D8|",
        [],
    )


def test_new_velocities_become_dynamics():
    tune = read("!p!C4 D4|E8|")
    notes = [note._replace(velocity=v) for note, v in zip(tune.notes, (80, 96, 96), strict=True)]
    assert body_of(replace(tune, notes=notes)) == "C4 !f!D4|E8|"


def test_a_transposed_tune_moves_every_voice_grace_note_and_chord():
    text, said = written(read(VOICES, DUET).transposed(3))
    assert (text, said) == (
        DUET.replace("K:G", "K:Bb") + '[V:S] "Bb"fg | f2 |]\nw:la la lo\n[V:A] {c}BA | B2 |]\n',
        [],
    )


@pytest.mark.parametrize(
    ("key", "body", "semitones", "new_key", "after"),
    [
        ("E Dorian bass", '"Em/G"E2 =c2 ^D4|', -2, "D Dorian bass", '"Dm/F"D2 _B2 ^C4|'),
        ("C", "C8|[K:G]F8|", 2, "D", "D8|[K:A]G8|"),
        ("C", "{D}C8|", 12, "C", "{d}c8|"),
        ("D exp _b", "D4 B4|", 2, "Em", "E4 c4|"),
    ],
)
def test_transposing(key, body, semitones, new_key, after):
    tune = read(body, HEADER.replace("K:C", f"K:{key}")).transposed(semitones)
    assert body_of(tune, HEADER.replace("K:C", f"K:{new_key}")) == after


def test_another_mode_or_signature():
    tune, minor = read("C2 {A}E2 B4|"), ((F(0), Key(-3, "minor")),)
    header = HEADER.replace("K:C", "K:Cm")
    assert body_of(replace(tune, keys=minor), header) == "C2 {=A}=E2 =B4|"
    lowered = replace(tune, keys=minor, notes=read("C2 _E2 B4|").notes)
    assert body_of(lowered, header) == "C2 {A}E2 =B4|"


def test_repeats_are_written_out_if_their_passes_differ():
    before = "|:(C4 D4)|1!trill!E8:|2[K:G]F8|]\nw:a b c\nw:d e * f\nW:More words\n"
    tune = read(before)
    text, said = written(tune.with_notes((Note(67, F(0), F(2)), *tune.notes[1:])))
    assert text.removeprefix(HEADER) == (
        "(G4 D4)||!trill!E8||\nw:a b c\n(C4 D4)||\nw:d e\n[K:G]F8|]\nw:f\nW:More words\n"
    )
    assert said == ["the repeats are written out, since bar 1 has other notes when it is repeated"]


def test_bars_after_a_fine():
    text, said = written(with_melody("C8!fine!|D8!D.C.!|]", "C8|D8|C8|E8|"))
    assert text.removeprefix(HEADER) == "C8|D8||\nC8|\nE8|]"
    assert "after the Fine" in said[0]


def test_a_new_meter_is_written_afresh_within_the_book():
    book = "X:1\nK:C\nC|\n\nX:2\nT:Air\nN:Slowly\nM:4/4\nK:C\n(C4 D4)|\nW:Words\n\nX:3\nK:C\nD|\n"
    tune = replace(formats.parse(book.encode(), part=2), meters=((F(0), Meter(2, 4)),))
    text, said = written(tune)
    music = "M:2/4\nL:1/8\nQ:1/4=120\nK:C\nC4 | D4 |]\n"
    assert text == book.replace("M:4/4\nK:C\n(C4 D4)|\n", music)
    assert "afresh" in said[0]
    assert "the meter has changed" in said[0]


def test_a_part_that_is_added_is_named():
    tune = replace(read("C8|"), accompaniment=(Track((Note(48, F(0), F(4)),), "Cello"),))
    assert written(tune) == (
        HEADER + "C8|",
        ["left out of the ABC file: the changes to the other parts"],
    )


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs abcmidi")
def test_abc2midi_finds_no_other_difference_in_the_examples():
    root = Path(__file__).parent.parent
    counts = Counter()
    check = runpy.run_path(str(root / "recipes/edited_abc.py"))["check"]
    with remarks.collect():
        faults = [f for path in root.glob("examples/*.abc") for f in check(path, 1, counts)]
    assert faults == []
    assert counts["Of those, it plays the new notes and no other difference"] == counts["Tunes"] > 0


def test_new_notes_in_a_new_key_are_spelled_from_that_key():
    moved = formats.parse(b"X:1\nL:1/4\nK:C\nCGAG|FEDC|\n").in_key("Cm")
    pitches = {1: 68, 2: 70}
    notes = [n._replace(pitch=pitches.get(i, n.pitch)) for i, n in enumerate(moved.notes)]
    assert formats.render(moved.with_notes(tuple(notes)), "abc").endswith(b"K:Cm\nCABG|FEDC|\n")


@pytest.mark.parametrize(
    ("body", "starts"),
    [("|:C8|D8:|\n", [0, 4, 12]), ("|:C8|D8:|\n", [4, 8, 12]), ("C8-|:C4 D4:|\n", [0, 6, 8, 10])],
)
def test_words_that_a_repeated_bar_cannot_hold_have_it_written_out(body, starts):
    lyrics = tuple(Syllable(F(start), f"s{start}") for start in starts)
    assert "other words" in written(replace(read(body), lyrics=lyrics))[1][0]


def test_a_verse_under_two_lines_stays_there_when_it_has_fewer_notes():
    tune = with_melody("C4 D4|\nE4 F4|\nw:one _ two three\n", "C8|\nE4 F4|\n")
    assert body_of(tune) == "C8|\nE4 F4|\nw:one two three *\n"


def test_new_words_do_not_join_a_tune_to_one_that_has_no_number():
    tune = replace(read("C8|\n\nT:Next\nK:G\nG8|\n"), lyrics=(Syllable(F(0), "la"),))
    assert body_of(tune) == "C8|\nw:la\n\nT:Next\nK:G\nG8|\n"


@pytest.mark.parametrize("body", ["C8|\n/|D8|\n", 'C8|"G"/|D8|\n', "C8|[P:B]/|D8|\n"])
def test_a_bar_repeat_sign_is_played_wherever_its_bar_starts(body):
    tune = read(body)
    assert [note.pitch for note in tune.notes] == [60, 60, 62]
    written(tune.with_notes(read("C8|E4 F4|D8|\n").notes))


def test_chord_symbols_with_escaped_accidentals_are_transposed():
    tune = read('V:1\n"C"c8|\nV:2\n"B\\b7/F\\#"C,8|\n').transposed(2)
    assert '"C7/G#"D,8' in written(tune)[0]


@pytest.mark.parametrize(
    ("body", "notes"),
    [
        ("C8|Z2 D2|E8|\n", [(60, 0, 4), (62, 8, 2), (64, 13, 4)]),
        ("D3/2|E8|\n", [(60, F(13, 4), F(1, 6)), (62, F(41, 12), F(7, 12)), (64, 4, 4)]),
    ],
)
def test_new_notes_keep_their_times_in_an_odd_bar(body, notes):
    written(
        read(body).with_notes(tuple(Note(p, F(start), F(length)) for p, start, length in notes))
    )
