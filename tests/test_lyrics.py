from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motivic
from motivic.formats import parse, render
from motivic.music import Syllable
from motivic.music.lyrics import melismas


def abc(body):
    return parse(f"X:1\nM:4/4\nL:1/4\nK:C\n{body}".encode())


def sung(tune):
    return " ".join(
        f"{s.text}{'-' * s.hyphen}@{float(s.start):g}" + f"v{s.verse}" * (s.verse > 1)
        for s in tune.lyrics
    )


SONG = abc(
    "C D E G|A G/F/ E2|F F E D|C4|\nw:Lan-terns on the qui-et_ quay, light us home a-gain\nw:Two"
)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("C D z E F|\nw:a-b * c", "a-@0 b@1 c@4"),
        ("C D E F|G4|\nw:a - b | c", "a-@0 b@2 c@4"),
        ("C D E F|\nw:of~the x\\-ray caf\\'e ma\\~na", "of the@0 x-ray@1 café@2 maña@3"),
        ("G2- G {d}[EG]|\nw:hold_ on", "hold@0 on@3"),
        ("C4|\nD2 E2|\nw:late words", "late@4 words@6"),
        ("C2 D2|\\\nE4|\nw:one line\n+:on", "one@0 line@2 on@4"),
        ("C2 D2|\nE2 F2|\nw:all at the end", "all@0 at@2 the@4 end@6"),
        ("C2 D2|\nw:one two\nw:un deux", "one@0 un@0v2 two@2 deux@2v2"),
        ("|:C4|1 D4:|2 E4|\nw:first end\nw:again * done", "first@0 end@4 again@8 done@12"),
        ("C4|D4|E2 F2|\nw:a | | b c", "a@0 b@8 c@10"),
        ("G|C2 D2|\nw:| a b", "a@4 b@6"),
        ("|C2 D2|z4|E4|\nw:| a | | b", "a@0 b@8"),
        ("|:C4:|\nw:twice", "twice@0 twice@4"),
        ("C4|\nw:more words than notes", "more@0"),
    ],
)
def test_abc_words_lie_under_their_notes(body, expected):
    assert sung(abc(body)) == expected


def test_musicxml_words_are_read_from_the_sung_part():
    text = render(SONG, "musicxml").decode().replace('number="2"><syl', 'number="part1verse2"><syl')
    text = text.replace("<text>the</text>", "<text>th'</text><elision/><text>e</text>")
    assert sung(parse(text.encode())) == sung(SONG).replace("the@", "th' e@")
    assert "<syllabic>begin</syllabic><text>Lan" in text
    assert "<syllabic>end</syllabic><text>terns" in text


@pytest.mark.parametrize("format", ["abc", "musicxml"])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text('a é詞-_*|~\\%&;<"', min_size=1), st.booleans()), max_size=13))
def test_any_words_stay_text_and_read_back(format, words):
    lyrics = tuple(
        Syllable(note.start, " ".join(text.split()), hyphen)
        for note, (text, hyphen) in zip(SONG.notes, words, strict=False)
        if text.strip()
    )
    back = parse(render(replace(SONG, lyrics=lyrics), format))
    assert (back.lyrics, back.notes) == (lyrics, SONG.notes)


@pytest.mark.parametrize("format", ["abc", "musicxml"])
@pytest.mark.parametrize("keep", ["rhythm", "contour", "pitches"])
def test_each_note_keeps_its_syllable(keep, format):
    def by_note(tune):
        starts = [note.start for note in tune.notes]
        return [(starts.index(each.start), *each[1:]) for each in tune.lyrics]

    for variation in motivic.vary(SONG, keep=keep, amount=1, seed=0):
        assert by_note(parse(render(variation, format))) == by_note(SONG)


def test_no_word_is_lost_to_a_new_rhythm():
    def words(tune):
        return "".join(s.text + " " * (not s.hyphen) for s in tune.lyrics if s.verse == 1)

    for each in motivic.vary(SONG, concept="rhythm", amount=1, bars="2-3", seed=0):
        assert sung(each).startswith("Lan-@0 Two@0v2 terns@1 on@2 the@3")
        assert words(each) == words(SONG)
        assert {s.start for s in each.lyrics} <= {note.start for note in each.notes}


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ("G2 A2|", "lanterns@0 on it@2"),
        ("G/A/ B3/2 c/ d/e/|", "lan-@0 terns@1 on@2.5 it@3"),
        ("z2 G/A/B/c/|", "lan-@2 terns@2.5 on@3 it@3.5"),
    ],
)
def test_syllables_go_to_the_nearest_new_notes(notes, expected):
    assert sung(abc("C D E F|\nw:lan-terns on it").with_notes(abc(notes).notes)) == expected


def test_a_syllable_is_held_until_the_next_or_a_rest():
    tune = abc("C D E F|G A z B|c4|\nw:a _ _ b c _ * d\nw:x")
    assert [*melismas(tune.notes, tune.lyrics)] == [
        (1, range(3)),
        (2, range(3)),
        (1, range(4, 6)),
    ]


def test_a_cadence_drops_no_word():
    tune = abc("C E G E|E D E G|\nw:a b c d I love you so")
    assert sung(motivic.compose(tune, "A A")).endswith("I@12 love@13 you@14 so@15")


def test_words_move_with_a_new_downbeat_and_stay_text_in_a_picture():
    moved = parse(render(SONG, "abc"), downbeat=0.5)
    assert moved.lyrics[0].start == moved.notes[0].start == 3
    hostile = replace(SONG, lyrics=(Syllable(Fraction(0), "<script>"),), sections=((0, "<b>"),))
    picture = ElementTree.fromstring(render(hostile, "svg"))
    assert {"<script>", "<b>"} <= {each.text for each in picture.iter()}
    assert not any(each.tag.endswith(("}script", "}b")) for each in picture.iter())
