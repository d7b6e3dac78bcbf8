"""Chord charts as people really write them."""

from pathlib import Path

import pytest

from motivic import Chord, Key, MotivicWarning, chords, remarks
from motivic.chords import reading
from motivic.chords.inputs import typed_progression
from motivic.errors import RequestError

FAULTS = Path(__file__).parent / "faults"


def read(text):
    return reading.parse(text.encode())


def timed(text):
    return " ".join(f"{chord}@{float(chord.start):g}" for chord in read(text))


@pytest.mark.parametrize(
    ("file", "expected", "remarked"),
    [
        ("bracketed-seventh.txt", "C G7 Am7", []),
        ("chorus-directive.cho", "C G F C Am G F C", []),
        ("dots-and-slashes.txt", "C G Am F C G", []),
        ("five-plus.txt", "C Caug F G", []),
        ("german-h.cho", "D Bm B7/F# Em", []),
        ("grid-percent.cho", "C C G", []),
        ("harte-inversions.lab", "N.C. E A/C# E/B B/A", []),
        ("lower-case-minor.cho", "C Am Dm7 G", []),
        ("one-odd-mark.cho", "C G7 F", ["'add9' in line 1", "'G7!' in line 1"]),
        ("roman-numerals.cho", "C Am F G7", []),
        ("words-among-chords.txt", "C G Am F", ["'riff' in line 3"]),
    ],
)
def test_files_that_were_misread(file, expected, remarked):
    with remarks.collect() as said:
        found = chords.read(FAULTS / file)
    assert str(found) == expected
    assert len(said) == len(found.remarks) == len(remarked)
    assert all(words in remark for words, remark in zip(remarked, said, strict=True))


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        *[("G(7)", "G7"), ("Am(7)", "Am7"), ("Cmaj(7)", "Cmaj7"), ("Bdim(7)", "Bdim7")],
        *[("G(7,9)", "G9"), ("G(7/b9)", "G7b9"), ("Dsus4(7)", "D7sus4"), ("Dsus(7)", "D7sus4")],
        *[("Dsus47", "D7sus4"), ("Cm(7M)", "Cm(maj7)"), ("Cm#7", "Cm(maj7)"), ("C(9)", "Cadd9")],
        *[("C5+", "Caug"), ("C(5+)", "Caug"), ("G7/5+", "G7#5"), ("G75+", "G7#5"), ("C5", "C5")],
        *[("Bm7/5-", "Bm7b5"), ("Bm7(5b)", "Bm7b5"), ("Bm5-", "Bdim"), ("G7(9-)", "G7b9")],
        *[("G9+", "G9#5"), ("A/3", "A/C#"), ("Am/b3", "Am/C"), ("G7/5", "G7/D"), ("C7/9", "C9")],
        *[("C:maj(7)", "Cmaj7"), ("C:min7/b7", "Cm7/Bb"), ("C:dim7/bb7", "Cdim7/Bbb")],
    ],
)
def test_other_ways_to_write_a_symbol(symbol, name):
    assert str(Chord.parse(symbol)) == name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Lower case
        ("C  a  d7  G\nla la\nf#  bb  e/G  asus4", "C Am Dm7 G F#m Bbm Em/G Asus4"),
        ("c g am f", "C G Am F"),
        ("C G\nla la\na e\nla la\nd\nla la", "C G Am Em Dm"),
        ("Down by the lane    C a\nHome again\td G7", "C Am Dm G7"),
        # German names
        (
            "D h e A\nla la\nH7 Fis fis Es As D/Fis Asus4 G/H",
            "D Bm Em A B7 F# F#m Eb Ab D/F# Asus4 G/B",
        ),
        ("| F | Bb | H7 | B |", "F Bb B7 B"),
        ("Hm\nla la\nG\nHm hm\nHo ho", "Bm G"),
        # Roman numerals
        ("Key: D\n| I | vi7 | ii V7 | Imaj7 |", "D Bm7 Em A7 Dmaj7"),
        ("Key: G\nI   bVII  IV  iv\nI am here\nV7/V  viio7  I/3 V/vi", "G F C Cm A7 F#dim7 G/B B"),
        ("{key: Am}\n[i]la [VI]la [bVII]la [iiø7]la [V7]la", "Am F G Bm7b5 E7"),
        ("Key of F\nI-vi-IV-V", "F Dm Bb C"),
        ("{key: C}\n[I]la [V]la\n{key: D}\n[I]la [V]la", "C G D A"),
        ("[I]\nC G\nla\n[II]\nAm F\nI\nla", "C G Am F"),
        # Nashville numbers
        ("Key: G\n|1 |4 |5/7 |6m |\n| 2- 57 | b7 | 4maj7 |", "G C D/F# Em Am D7 F Cmaj7"),
        ("Key: Eb\nVerse 1\n1 4 5 1\nla la\nChorus: 6m 4 5sus", "Eb Ab Bb Eb Cm Ab Bbsus4"),
        ("{key: A}\n[1]la [4]la [5⁷]la", "A D E7"),
        ("1 2 3 4\nC G Am F\nla la\nC G F C\nC G", "C G Am F C G F C C G"),
        # Solfège
        ("Do   Sol7  Lam\nLa la la\nFa  Do/Mi  Sib  Fadd9", "C G7 Am F C/E Bb Fadd9"),
        ("[Do]la [Rem]la [Sol]la", "C Dm G"),
        ("Do7 | Do | Do | Do\nFa | Lam", "C7 C C C F Am"),
        ("| C | Do7 | G |", "C Ddim7 G"),
        # Dots, slashes and dashes
        ("C… G.. N.C. F.", "C G N.C. F"),
        ("C/G/Am/F\nC//G//", "C G Am F C G"),
        ("G--- C--- D---", "G C D"),
        # ChordPro
        ("{soc: A}\n[C]a\n{eoc}\n{soc: B}\n[G]a\n{eoc}\n{chorus: A}\n{chorus}", "C G C G"),
        ("{start_of_chorus}\n[C]a [F]b\n{end_of_chorus}\n[G]c\n{c: Repeat chorus}", "C F G C F"),
        ("{soc} [C]la\n{eoc}\n{define: G base-fret 1 frets 3 2 0 0 0 3}\n[G]la", "C G"),
        ("[C]la\n{transpose: 2}\n[C]la [Am]la", "C D Bm"),
        ("{start_of_abc}\nC D E F\n{end_of_abc}\n[G]la", "G"),
        ("[Verse 1] [C]la [G D]la [x2]", "C G D C G D"),
        ("[C] [G] [Am]\n[A] [D]la", "C G Am A D"),
        # Pages of tablature sites
        ("[Chorus]\n[tab][ch]C[/ch]  [ch]G[/ch]\nla la[/tab]", "C G"),
        ("[Chorus]\nC G\nla\n[Verse]\nAm\nla\n[Chorus]\n\n[Outro]\nF", "C G Am C G F"),
        ("Chorus:\nC G\nVerse:\nAm\n(Repeat Chorus)\nChorus x2", "C G Am C G C G C G"),
        ("G   - 320003\n1. C G\n% %\n*A | F |", "C G G G F"),
        ("Down by the (C)mill (G7)lane", "C G7"),
        ("Standard tuning E A D G B E\nIntro chords: G D\nC", "G D C"),
        ("C\nA boat is here\nAm I a fool\nI am\nA a a\nGo go\nAs I go\nG", "C G"),
        # Lines that start as ABC's fields do
        ("T: Lane\nK: G\nM: 3/4\n| G | C | D7 | G |", "G C D7 G"),
        ("C   G\nL: Down the lane\nAm  F\nK: Home again", "C G Am F"),
        ("K: [C]Down the [G]lane\nL: [Am]Home", "C G Am"),
        ("L: 1/4\n| C | G7 | Am |", "C G7 Am"),
        ("K: C G Am F\nL: Dm G", "C G Am F Dm G"),
    ],
)
def test_a_chart_is_read_without_remarks(text, expected):
    assert (str(read(text)), read(text).remarks) == (expected, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C / / / G / Am /", "C@0 G@4 Am@6"),
        ("C//// G// Am// F//// C////", "C@0 G@4 Am@6 F@8 C@12"),
        ("| C/// G/ | F.G. |", "C@0 G@3 F@4 G@6"),
        ("| C . G . | % . . . | ./. | x |", "C@0 G@2 C@4 G@6 C@8 G@10 C@12 G@14"),
        ("| C . | G . | %% . | . . | F |", "C@0 G@4 C@8 G@12 F@16"),
        ("| C % | G |", "C@0 G@4"),
        ("{sog}\nA || C . G~Am . | F . . . |. slowly\n{eog}", "C@0 G@2 Am@2.5 F@4"),
        ("| [C] [G] | [F] |", "C@0 G@2 F@4"),
        ("𝄆 C | G 𝄇", "C@0 G@4 C@8 G@12"),
        ("| C | Gmja7 | stop | F |", "C@0 F@12"),
        ("7.3e-2\tA, intro, | A:min | C:maj |", "Am@0 C@4"),
        (
            "0.0\t2.0\tC\n2.0\t3.0\tG/5\n3.0\t4.0\tX\n4.0\t8.0\tA/2\n8 10 F",
            "C@0 G/D@4 N.C.@6 A/B@8 F@16",
        ),
    ],
)
def test_chords_have_their_times(text, expected):
    assert timed(text) == expected


@pytest.mark.parametrize(
    ("text", "expected", "remark"),
    [
        ("G C\nD Cmja7", "G C D", "'Cmja7' in line 2"),
        ("A [C]boat [Xm]sails", "C", "'Xm' in line 1"),
        ("[C]Hello\n[Xm]la", "C", "'[Xm]la' in line 2"),
        ("C G7? F'", "C G7 F", "'G7?' in line 1"),
        ("C\nG riff\nD7    let it ring for a while", "C G D7", "'riff' in line 2"),
        (
            "C\nthen go from F to G as you like",
            "C",
            "'then go from F to G as you lik...' in line 2",
        ),
        ("C G\nD.C. al Fine", "C G", "'D.C. al Fine' in line 2"),
        ("| F | B | H7 |", "F Bb B7", "B is read as B flat"),
        ("C am f G", "C Am F G", "'f' is read as major"),
        ("| I | IV | V |", "C F G", "read in C major"),
        ("| i | iv | V |", "Cm Fm G", "read in C minor"),
        ("C G Am F C G Am F\nI IV V", "C G Am F C G Am F", "'I IV V' in line 2"),
        ("[C]la\n{chorus}", "C", "'chorus' in line 2"),
        ("[C]la\n{new_song}\n[G]la", "C", "only the first song"),
    ],
)
def test_what_is_odd_gets_a_remark(text, expected, remark):
    found = read(text)
    assert str(found) == expected
    assert remark in " ".join(found.remarks)


def test_fields_give_the_title_keys_meter_and_tempo():
    found = read("{t:Lane}\n{meta: key G}\n{time 6/8}\n{tempo: 72}\n[G]a\nKey: A (capo 2)\n[A]b")
    assert (found.title, str(found.meters[0][1]), found.tempos) == ("Lane", "6/8", ((0, 72),))
    assert found.keys == ((0, Key(1)), (3, Key(3)))


def test_a_remark_reaches_the_user_and_typed_chords_are_strict():
    with pytest.warns(MotivicWarning, match="words-among-chords.txt: .*'riff' in line 3$"):
        chords.next(FAULTS / "words-among-chords.txt")
    with pytest.raises(RequestError, match="'riff' is not a chord"):
        chords.next("C riff G")
    assert chords.next("D h e A7") == chords.next("D Bm Em A7")


def test_typed_chords_are_never_a_file():
    with pytest.raises(RequestError, match="is not a chord"):
        typed_progression(str(FAULTS / "five-plus.txt"))


def test_search_finds_a_chart_with_a_line_like_abc(tmp_path):
    (tmp_path / "lane.txt").write_text("K: G\n\n| G | Em |\n\n| Am | D7 |")
    (match,) = chords.search("C Am Dm G7", tmp_path)
    assert match.score == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "ending",
    [
        "| F |\n[D.S. al Coda]",
        "| F |\n{c: D.S. al Coda}",
        "| F |\nD. C. al Fine",
        "| F |\nD.C al Coda",
        "| F |\nDC al Fine",
        "| F |\n(To Coda)",
        "| F |, D.C.",
        "{sog}\n| F | D.C.\n{eog}",
        "[F]la la (Da Capo)",
    ],
)
def test_a_jump_gets_a_remark_wherever_it_stands(ending):
    found = read(f"Title: Washington D.C.\n| C | G |\n{ending}")
    assert str(found) == "C G F"
    assert [remark[:22] for remark in found.remarks] == ["jumps are not followed"]
    assert "line 1" not in found.remarks[0]
