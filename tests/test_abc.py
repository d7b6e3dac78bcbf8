"""Reading ABC."""

from fractions import Fraction as F
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motivic
from motivic.errors import ReadError
from motivic.formats import abc
from motivic.music import Meter

FAULTS = Path(__file__).parent / "faults"
CLEAN = 'X:1\nT:Bourrée\nM:3/4\nL:1/4\nK:G\n"G"GAB|c\'2F|\n"D"E3|]\n'
BOOK = b"""L:1/4
M:2/4

X:7
T:Lark
K:C
CD|

X:9
T:Duet
V:S name="Soprano"
V:A name="Alto"
K:C
[V:S] ef|
w: la la
[V:A] GA|
"""


def read(body, header="M:4/4\nL:1/4\nK:C"):
    return abc.parse(f"X:1\n{header}\n{body}\n".encode())


def pitches(score, part=0):
    return [note.pitch for note in score.parts[part].track.notes]


def times(score):
    return [(note.start, note.duration) for note in score.parts[0].track.notes]


@pytest.mark.parametrize(
    ("key", "body", "expected"),
    [
        ("C", "C, C c c' _B ^^F __E", [48, 60, 72, 84, 70, 67, 62]),
        ("C", "^F F f =F|F", [66, 66, 77, 65, 65]),
        ("C", "{^f}g f", [79, 78]),
        ("C\n%%propagate-accidentals pitch", "^F f", [66, 78]),
        ("C\n%%propagate-accidentals not", "^F F", [66, 65]),
        ("C", "^F4-|F2 F2", [66, 65]),
        ("F#m", "FGCD", [66, 68, 61, 62]),
        ("Bb Lydian", "BE", [70, 64]),
        ("D =c", "Fc", [66, 72]),
        ("D exp _b", "FB", [65, 70]),
        ("HP", "fcg", [78, 73, 79]),
        ("none", "F", [65]),
        ("G clef=treble-8", "F", [54]),
        ("G bass octave=-2", "F", [42]),
        ("G", "F[K:clef=bass]F[K:F]FB", [66, 66, 65, 70]),
        ("C transpose=-2", "C", [58]),
        ("C", "!trill!C +fermata+D ~E uF .G (AB) y", [60, 62, 64, 65, 67, 69, 71]),
        ("C", "[CE]2 +D2F2+", [60, 64, 62, 65]),
        ("C", 'C "50% slower" D % E', [60, 62]),
    ],
)
def test_pitches(key, body, expected):
    assert pitches(read(body, f"M:4/4\nL:1/4\nK:{key}")) == expected


@pytest.mark.parametrize(
    ("body", "lengths"),
    [
        ("C2 C/ C// C3/4 C3/", [2, F(1, 2), F(1, 4), F(3, 4), F(3, 2)]),
        ("C>>D E<F", [F(7, 4), F(1, 4), F(1, 2), F(3, 2)]),
        ("(3CDE F", [F(2, 3)] * 3 + [1]),
        ("(3:2:2C2D E", [F(4, 3), F(2, 3), 1]),
        ("(5CDEFG", [F(2, 5)] * 5),
        ("(3C>DE", [1, F(1, 3), F(2, 3)]),
        ("(3:2:5C(3D/E/F/G", [F(2, 3), F(2, 9), F(2, 9), F(2, 9), F(2, 3)]),
        ("C[L:1/8]C", [1, F(1, 2)]),
        ("[C-E]C", [2, 1]),
        ("C-D", [1, 1]),
    ],
)
def test_lengths(body, lengths):
    assert [length for _, length in times(read(body))] == lengths


def test_the_default_length_follows_the_meter():
    assert times(read("C", "M:2/4\nK:C")) == [(0, F(1, 4))]
    assert times(read("C", "M:3/4\nK:C")) == [(0, F(1, 2))]


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("C::D:|E", "CCDDE"),
        ("C:|D:|", "CCDD"),
        ("C||D:|", "CDD"),
        ("|:C||D:|", "CDCD"),
        ("|:C|D", "CD"),
        ("|::C::|", "CCC"),
        ("|:C[1,3D:|[2E:|[4F|]", "CDCECDCF"),
        ("|:C|1-3D:|4E|F", "CDCDCDCEF"),
        ("|:C|1D:|E", "CDCE"),
        ("|:C:|2D", "CCD"),
        ("|:C|1D|2E|F", "CDCEF"),
        ("|:C|1D:|2E|F|G:|", "CDCEFGFG"),
        ("|:C|1D:|2E|:F|1G:|2A|]", "CDCEFGFA"),
        ("|:C!fine!:|D!D.C.!|]", "CCDC"),
        ('|:C|1D:|2E"Fine"||F"_D.C. al Fine"|]', "CDCEFCE"),
        ("C|SD|E!dacoda!|F!D.S.!|OG|]", "CDEFDEG"),
        ("C|DO|E!D.C.alcoda!|OF|]", "CDECDF"),
        ("C|1D!D.C.!|2E|]", "CDCE"),
        ("C|D!D.S.!|]", "CD"),
    ],
)
def test_playing_order(body, played):
    names = {60: "C", 62: "D", 64: "E", 65: "F", 67: "G", 69: "A"}
    assert "".join(names[p] for p in pitches(read(body, "M:4/4\nL:1/1\nK:C"))) == played


def test_part_order():
    score = read("P:A\nC4:|\nP:B\nD4|", "M:4/4\nL:1/4\nP:(AB)2B\nK:C")
    assert pitches(score) == [60, 60, 62, 60, 60, 62, 62]


def test_a_tie_reaches_each_ending():
    assert times(read("|:C4-|1C4:|2C2D2|]")) == [(0, 8), (8, 6), (14, 2)]


def test_a_repeat_restores_key_and_tempo():
    score = read("|:F4|[K:G][Q:1/2=50]F4:|", "M:4/4\nL:1/4\nQ:1/4=80\nK:C")
    assert [(t, fifths) for t, (fifths, _) in score.signatures] == [(0, 0), (4, 1), (8, 0), (12, 1)]
    assert score.tempos == [(0, 80), (4, 100), (8, 80), (12, 100)]


def test_a_closing_bar_and_a_pickup_make_one_bar():
    score = read("G|C4|D3:|\nE|F3|\nG|C4|]")
    assert [start for start, _ in times(score)] == [3, 4, 8, 11, 12, 16, 19, 20, 23, 24]
    assert score.meters == [(0, Meter())]


def test_an_irregular_bar_changes_the_meter():
    score = read("C4|D3|E4|F9/2|G4|")
    assert [(t, str(meter)) for t, meter in score.meters] == [
        (0, "4/4"),
        (4, "3/4"),
        (7, "4/4"),
        (11, "9/8"),
        (F(31, 2), "4/4"),
    ]
    assert "2 bars do not fit" in score.remarks[0]


def test_free_meter_follows_the_barlines():
    score = read("G|CDE|FGA|B3|", "M:none\nL:1/4\nK:C")
    assert (score.meters, times(score)[0]) == ([(0, Meter(3, 4))], (2, 1))


def test_bars_of_rest_and_overlays():
    score = read("Z2|C4 & E2F2|D4|")
    assert times(score) == [(8, 4), (12, 4)]
    assert [(n.pitch, n.start) for n in score.parts[1].track.notes] == [(64, 8), (65, 10)]


def test_voices_line_up_even_with_other_barlines():
    score = read("V:1\n|:c4|d4:|\nV:2\nC4 D4|")
    assert [(n.pitch, n.start) for n in score.parts[1].track.notes] == [
        (60, 0),
        (62, 4),
        (60, 8),
        (62, 12),
    ]


@pytest.mark.parametrize(
    ("field", "tempo"),
    [("1/4=90", 90), ('"Slow" 3/8=40', 60), ("1/4 1/8=40", 60), ("100", 100), ("C2=50", 100)],
)
def test_tempo(field, tempo):
    assert read("C", f"L:1/4\nQ:{field}\nK:C").tempos == [(0, tempo)]


def test_chords_instrument_and_dynamics():
    score = read('%%MIDI program 73\n!p!"Am"C "^Em"D "slow"E !ff!"G(Em)"F"C"|G4|')
    assert [(c.start, str(c)) for c in score.chords] == [(0, "Am"), (3, "G"), (4, "C")]
    track = score.parts[0].track
    assert (track.program, [n.velocity for n in track.notes]) == (73, [49, 49, 49, 112, 112])


def test_transposition_moves_key_and_chords():
    score = read('"D"D', "K:D transpose=-2")
    assert (score.signatures, str(score.chords[0])) == ([(0, (0, "major"))], "C")


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\n\n").encode(),
        CLEAN.replace("\n", " \n  ").encode(),
        CLEAN.replace(":", ": ").encode(),
        CLEAN.replace("X:1\n", "").encode(),
        CLEAN.replace("é", "\\'e").encode(),
        CLEAN.replace("é", "&eacute;").encode(),
        CLEAN.replace('"G"', "“G”").replace("'", "’").encode(),
        "".join(f"> {line}\n" for line in CLEAN.splitlines()).encode(),
        ("Ann wrote:\n" + "".join(f">> {line}\n" for line in CLEAN.splitlines())).encode(),
        CLEAN.replace("K:G", "K:\n+:G").encode(),
        f"A bad cabbage\n\n{CLEAN}\nFrom my aunt.\nNote: take it slowly.\n".encode(),
        *(CLEAN.encode(name) for name in ("latin-1", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
    ],
)
def test_files_as_people_save_them(data):
    assert abc.parse(data) == abc.parse(CLEAN.encode())
    assert abc.parse(data).title == "Bourrée"


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("さくらさくら", "cp932"), ("Калинка", "cp1251"), ("Sí Mór", "cp437"), ("茉莉花" * 40, "gbk")],
)
def test_notes_read_in_any_legacy_encoding(title, encoding):
    data = CLEAN.replace("Bourrée", title).encode(encoding)
    assert abc.parse(data).parts == abc.parse(CLEAN.encode()).parts


@pytest.mark.parametrize("title", ["Bass™", "★ Reel ★", "Air in B♭"])
def test_signs_in_a_title_are_read_as_utf8(title):
    assert abc.parse(f"X:1\nT:{title}\nK:C\nCDEF|\n".encode()).title == title


def test_a_title_in_a_declared_encoding():
    text = "%%abc-charset windows-1251\n" + CLEAN.replace("Bourrée", "Калинка")
    assert {abc.parse(text.encode(name)).title for name in ("cp1251", "utf-8")} == {"Калинка"}


def test_a_field_goes_on_after_a_plus():
    assert motivic.read(FAULTS / "continued-field.abc").notes[0].pitch == 48
    score = read("V:1\n+:transpose=2\nC", "T:The long\n% a comment\n+:road\nL:1/4\nK:C")
    assert (score.title, pitches(score)) == ("The long road", [62])


def test_a_symbol_line_gives_chords():
    chords = motivic.read(FAULTS / "symbol-line.abc").chords
    assert [(c.start, str(c)) for c in chords] == [(0, "C"), (2, "F"), (4, "G7"), (7, "C")]


def test_a_symbol_line_gives_dynamics_and_signs_beside_lyrics():
    score = read('CzDE|!f!F4|G4|\nw:a b\ns:* "G"!p! |\n+:!fine! | !D.C.!\nw:x y')
    assert (score.chords[0].start, str(score.chords[0])) == (2, "G")
    assert pitches(score) == [60, 62, 64, 65, 67, 60, 62, 64, 65]
    assert [note.velocity for note in score.parts[0].track.notes[:5]] == [80, 49, 49, 96, 96]
    assert [each.text for each in score.parts[0].lyrics] == ["a", "b", "x", "y"]


def test_bar_numbers_are_the_written_ones():
    tune = motivic.read(FAULTS / "written-bar-numbers.abc")
    varied = motivic.vary(tune, bars="3-4", n=1, amount=0.9, seed=1)[0]
    last_line = abc.render(varied).decode().splitlines()[-1]
    assert last_line.startswith("|: CDEF | GAGE :| ")
    assert not last_line.endswith("cBAG | FEDC |]")


def test_credits():
    fields = "C:J. Doe\nC:Words: A. Poet\nC:arr. B. Bow\nZ:Me\nS:An old book\nK:C"
    data = f"%%abc-copyright 1900\nZ:Someone else\n\nX:1\n{fields}\nC|".encode()
    assert abc.parse(data).credits == (
        ("composer", "J. Doe"),
        ("lyricist", "A. Poet"),
        ("arranger", "B. Bow"),
        ("encoder", "Me"),
        ("source", "An old book"),
        ("rights", "1900"),
    )


def test_bar_repeat_signs_are_played():
    score = read('"C"C2D2|/|E4| // |F4|')
    assert pitches(score) == [60, 62, 60, 62, 64, 60, 62, 64, 65]


def test_barlines_follow_the_voice_with_the_words():
    score = read("V:1\nc4 c|c4|\nV:2\nE4|F4|\nw:la la")
    assert [note.start for note in score.parts[1].track.notes] == [0, 4]


@pytest.mark.parametrize(
    ("body", "remark"),
    [
        ('CD2E|]"', "a stray sign after the last barline was ignored"),
        ("CD2E|] 1", "a stray sign after the last barline was ignored"),
        ("CD2E|| W:Taken from page 5", "a field after the music was read as one"),
        ("CD2E|$ w:a b c", "a field after the music was read as one"),
        ("C^/D2E|", "a microtonal accidental was ignored"),
        ("m:Q = GA\nCD2E|", "a macro that is no ornament was not played"),
        ("%%abc-include other.abh\nCD2E|", "an included file was not read"),
    ],
)
def test_slips_are_read_with_a_remark(body, remark):
    score = read(body)
    assert (pitches(score), score.remarks) == ([60, 62, 64], [f"line 5: {remark}"])


def test_old_signs():
    score = read("trCDtrE|FGA|B3|", "M:C|3\nL:1/4\nK:C")
    assert (len(pitches(score)), score.meters) == (7, [(0, Meter(3, 4))])


def test_a_tune_may_start_on_the_last_line_of_another():
    book = b"X:1\nK:C\nCD|] X:2\nK:C\nEF|]\n\nI:linebreak $\nX:3\nT:Last\nK:C\nG|]"
    assert [pitches(abc.parse(tune)) for tune in abc.split(book)] == [[60, 62], [64, 65], [67]]


def test_after_a_blank_line_only_music_with_barlines_is_read():
    assert pitches(read("C3|]\n\nuD \\\n|E4|\n\nA faded face")) == [60, 62, 64]


def test_words_among_the_music_are_skipped_with_a_remark():
    score = read("CDEF|\nPlay this twice\nG4|")
    assert pitches(score) == [60, 62, 64, 65, 67]
    assert score.remarks == ["line 6 was taken for text and skipped"]


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (None, 60),
        (1, 60),
        ("2", 76),
        (9, 76),
        ("X:7", 60),
        ("duet", 76),
        ("2:2", 67),
        ("Duet:A", 67),
    ],
)
def test_choosing_a_tune(part, expected):
    assert pitches(abc.parse(BOOK, part))[0] == expected


def test_choosing_a_voice():
    duet = abc.split(BOOK)[1]
    both = abc.parse(duet).parts
    assert [(p.track.name, p.has_lyrics) for p in both] == [("Soprano", True), ("Alto", False)]
    for part in (2, "A", "alto"):
        assert abc.parse(duet, part).parts == both[1:]
    with pytest.raises(ReadError, match="the voices are S Soprano, A Alto"):
        abc.parse(duet, "tenor")


def test_a_book_says_what_it_holds():
    assert "2 tunes" in abc.parse(BOOK).remarks[0]
    with pytest.raises(ReadError, match="the tunes are 1 Lark, 2 Duet"):
        abc.parse(BOOK, 3)


def test_split_keeps_the_file_header():
    assert [abc.parse(tune) for tune in abc.split(BOOK)] == [abc.parse(BOOK, n) for n in (1, 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not an ABC tune"),
        ("A bad cabbage faced a deaf bee.\n", "not an ABC tune"),
        ("| name | age |\n|---|---|\n| Ada | 36 |\n", "not an ABC tune"),
        ("X:1\nT:Cut\nM:4/4\n", "no K: line"),
        ("X:1\nT:Cut\nM:4/4\nK:C\n", "no notes"),
        ("X:1\nK:C\nDear friend, we meet at noon.\n", "no notes"),
        ("X:1\nK:C\nz4|z4|", "only rests"),
        ("X:1\nK:C clef=perc\nCC|", "only percussion"),
        ("X:1\nK:J\nC", "line 2: 'J' is not a key"),
        ("X:1\nM:4/0\nK:C\nC", "line 2: '4/0' is not a meter"),
        ("X:1\nL:1/0\nK:C\nC", "line 2: '1/0' is not a note length"),
        ("X:1\nK:C\nCD|[CE", "line 3: .* never closed"),
        ('X:1\nK:C\nCD|"Am', "line 3: .* never closed"),
        ("X:1\nK:C\nCD F#G|", "line 3: .* write \\^F"),
        ("X:1\nK:C\nC0|", "line 3: '0' is not a usable length"),
        ("X:1\nK:C\nc''''''|", "line 3: .* too high"),
        ("X:1\nK:C\nC99999999999|", "limit"),
        ("X:1\nK:C\nZ999999|C", "limit"),
        ("X:1\nP:((A99)99)99\nK:C\nP:A\nC|", "limit"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(ReadError, match=cause):
        abc.parse(text.encode())


SYMBOLS = [
    *"CDEgabz xZ^_=,'/2370|:[](){}<>-&\"!+%\\\nSO",
    *("|:", ":|", "|1", "[2", "(3", "!D.C.!", "!D.S.!", "!fine!", '"Am"', "[K:F]", "[M:5/8]"),
    *(
        "\ns:",
        "\n+:",
        "\nw:",
        "\nV:2\n",
        "\nV:1\n",
        "\nP:A\n",
        "\nP:B\n",
        "\nK:",
        "\nM:",
        "\nL:",
        "\nQ:",
        "[Q:1/4=60]",
    ),
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.sampled_from(["K:D", "P:ABA\nM:3/4\nK:C"]), st.lists(st.sampled_from(SYMBOLS), max_size=40)
)
def test_any_symbols_are_read_or_refused(header, symbols):
    try:
        score = read("".join(symbols), header)
    except ReadError as error:
        assert len(str(error).splitlines()) == 1
    else:
        notes = [note for part in score.parts for note in part.track.notes]
        assert notes or score.chords
        assert all(note.start >= 0 and note.duration > 0 for note in notes)
