"""Typed lyrics as lines of syllables."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motivic.errors import RequestError
from motivic.melody.lyrics.text.english import Stress
from motivic.melody.lyrics.text.lines import LONGEST_LINE, read_lines


def hyphenated(lyrics):
    lines = ("".join(s.text + " -"[s.hyphen] for s in line) for line in read_lines(lyrics))
    return " / ".join(line.strip() for line in lines)


def stressed(lyrics):
    return [s.text for line in read_lines(lyrics) for s in line if s.stress == Stress.STRONG]


@pytest.mark.parametrize(
    "expected",
    [
        "Some-thing’s burn-ing, “ev-ery-bod-y” knows — I did-n't lie...",
        "Peo-ple, lit-tle li-on, qui-et riv-er, fly-ing a-way (to-geth-er)",
        "Fire and de-sire, our hour, a flow-er, your eyes",
        "'Tis o'er, heav'n, ev-'ry lov-in' rock 'n' roll & O-K",
        "cre-ate an i-de-a with-out an-y-one",
        "the un-friend-ed Zor-blat is doom-scroll-ing in a bless-èd ca-fé",
        "Я вас лю-бил, мой край",
    ],
)
def test_words_are_divided_and_keep_their_spelling(expected):
    assert hyphenated(expected.replace("-", "")) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("the fi-re in ev-er-y heart", "the fi-re in ev-er-y heart"),
        ("twenty-one on a merry-go-round", "twen-ty-one on a mer-ry-go-round"),
        ("beau- ti -- ful day", "beau-ti-ful day"),
        ("Freu-de, schö-ner Göt-ter-fun-ken", "Freu-de, schö-ner Göt-ter-fun-ken"),
        ("Au clair de la lu-ne, mon a-mi", "Au clair de la lu-ne, mon a-mi"),
        (
            "月亮，「你好」\nきょうは\n사랑해 baby",  # noqa: RUF001
            "月 亮， 「你 好」 / きょ う は / 사 랑 해 ba-by",  # noqa: RUF001
        ),
        ("24/7 in the '80s", "twen-ty four sev-en in the 'eigh-ties"),
        ("1,000 miles on the 2nd", "one thou-sand miles on the sec-ond"),
        ("\ufeff[Verse]\r\n1. [C]Go\u00a0home\r\n\r\nChorus:\r\n\tnow ", "Go home / now"),
    ],
)
def test_lyrics_as_people_type_them(typed, expected):
    assert hyphenated(typed) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("And I’ll remember you tomorrow", ["mem", "mor"]),
        ("I record the record", ["cord", "rec"]),
        ("a be-gin-ning", ["gin"]),
        ("the glorpification", ["ca"]),
        ("co-ra-zón que DUE-le", ["zón", "DUE"]),
        ("Toch-ter aus E-ly-si-um", []),
    ],
)
def test_stress(typed, expected):
    assert stressed(typed) == expected


def test_a_long_line_is_cut_at_its_punctuation():
    lines = read_lines("we were running over every hill at dawn, and then " + "away " * 5)
    assert [line[-1].text for line in lines] == ["dawn,", "way"]
    assert max(map(len, read_lines("la-" * 200 + "la"))) <= LONGEST_LINE


@pytest.mark.parametrize(
    ("lyrics", "message"),
    [
        ("", "no words"),
        ("[Intro]\n...", "no words"),
        (["a line"], "must be text"),
        ("la " * 7000, "20,000 characters"),
        ("la\n" * 501, "500 lines"),
        ("la" * 40, "too long for a word"),
        ("zwölf grü-ne Äp-fel für 3 Kin-der", "write 3 in words"),
    ],
    ids=range(7),
)
def test_bad_lyrics_are_refused(lyrics, message):
    with pytest.raises(RequestError, match=message):
        read_lines(lyrics)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.text("aeiouyslnthrwgIİéßя月ょ'’,( \n", max_size=30))
def test_no_letter_is_lost_or_added(text):
    lines = read_lines("la " + text)
    sung = [each.text for line in lines for each in line]
    assert re.sub(r"\W", "", "".join(sung)) == re.sub(r"\W", "", "la" + text)
    assert all(sung)
    assert not any(line[-1].hyphen for line in lines)


def test_only_punctuation_after_a_syllable_is_a_pause():
    (line,) = read_lines("." * 9000 + 'one two," ' + "(" * 9000 + "three")
    assert [each.pause for each in line] == [False, True, False]
