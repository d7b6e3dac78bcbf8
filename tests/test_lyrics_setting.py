"""`topline`, `extend` and `fill` with `lyrics`."""

import re
from importlib import import_module
from itertools import accumulate, combinations, pairwise
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from melodies import abc, is_melody, pitches

import motivic
from motivic import formats, remarks
from motivic.errors import RequestError
from motivic.melody.decoding.note_count import count_messages
from motivic.melody.lyrics.prosody import metrical_level
from motivic.melody.lyrics.text.english import Stress
from motivic.melody.lyrics.text.lines import read_lines

CHORDS = "C | Am | F | G7 | C | F | G7 | C"
VERSE = """I walked along the empty road
The rain was in my shoes
And every window that I passed
Was singing me the blues"""
SONG = abc(
    "C2 E2 G2 E2|F2 A2 G4|E2 G2 c2 G2|F2 E2 D4|F2 D2 B,2 D2|C8|\n"
    "w: Leave the lamp be-side the door, let it burn till morn-ing comes, and I will be home"
)


def words(tune):
    return "".join(each.text + " -"[each.hyphen] for each in tune.lyrics).strip()


def check(tune, lyrics, new=None):
    """Each syllable has a note of its own, and each line but the last ends in a rest."""
    lines, new = read_lines(lyrics), tune.lyrics if new is None else new
    assert is_melody(tune)
    assert [each[1:3] for each in new] == [each[:2] for line in lines for each in line]
    places = {note.start: index for index, note in enumerate(tune.notes)}
    indices = [places[each.start] for each in new]
    assert indices == sorted({*indices})
    for count in accumulate(map(len, lines[:-1])):
        notes = tune.notes[indices[count - 1] : indices[count] + 1]
        assert max(after.start - note.end for note, after in pairwise(notes)) >= 0.5


@pytest.fixture(scope="module")
def verses():
    return motivic.topline(CHORDS, lyrics=VERSE, seed=1)


def test_a_topline_has_a_note_a_syllable_and_a_line_every_two_bars(verses):
    assert len({tune.notes for tune in verses}) == 8
    for tune in verses:
        check(tune, VERSE)
        assert len(tune.notes) == len(tune.lyrics) == 28
        assert [tune.lyrics[i].start // 4 for i in (7, 13, 21, 27)] == [1, 3, 5, 7]
        assert (tune.notes[-1].pitch % 12, tune.notes[-1].end) == (0, 32)
    assert verses == motivic.topline(CHORDS, lyrics=VERSE, seed=1)


def test_stresses_fall_on_stronger_positions_and_weak_openings_are_pickups(verses):
    stresses = [each.stress for line in read_lines(VERSE) for each in line]
    agreed = []
    for tune in verses:
        levels = [metrical_level(tune.meter, each.start % 4) for each in tune.lyrics]
        pairs = zip(np.diff(stresses), np.diff(levels), strict=True)
        agreed += [a * b > 0 for a, b in pairs if abs(a) == Stress.STRONG - Stress.WEAK]
        assert tune.lyrics[0].start > 0
    assert fmean(agreed) > 0.85
    assert fmean(t.lyrics[i].start // 4 % 2 for t in verses for i in (8, 14, 22)) > 0.7


@pytest.mark.parametrize("format", ["abc", "musicxml"])
def test_the_words_are_written_and_read_back(verses, format, tmp_path):
    verses[0].write(path := tmp_path / f"song.{format}")
    assert motivic.read(path).lyrics == verses[0].lyrics


@pytest.mark.parametrize("meter", ["4/4", "3/4", "6/8", "7/8", "2/2", "3/16", "12/8", "9/2"])
def test_too_many_words_say_how_many_bars_they_need(meter):
    lyrics = VERSE + "\nAnd nobody ever remembered the name of the river"
    with pytest.raises(RequestError, match=r"the words need at least \d+ bars, not 2$") as error:
        motivic.topline("C | G", lyrics=lyrics, meter=meter)
    bars = int(re.search(r"\d+", str(error.value))[0])
    (tune,) = motivic.topline("C | G", lyrics=lyrics, meter=meter, bars=bars, n=1, seed=1)
    check(tune, lyrics)
    assert len(tune.bars) == bars
    with pytest.raises(RequestError, match=f"at least {bars} bars"):
        motivic.topline("C | G", lyrics=lyrics, meter=meter, bars=bars - 1)


@pytest.mark.parametrize(("lyrics", "bars"), [("Hallelujah", 8), ("Go", 4), ("Stay\nwith me", 16)])
def test_few_words_still_fill_their_bars(lyrics, bars):
    for tune in motivic.topline(CHORDS, lyrics=lyrics, bars=bars, n=2, seed=1):
        check(tune, lyrics)
        assert len(tune.bars) == bars
        assert len(tune.notes) > 1.5 * bars


def test_extend_keeps_the_tunes_own_words():
    for tune in motivic.extend(SONG, bars=8, lyrics=VERSE, n=2, seed=1):
        assert tune.notes[: len(SONG.notes)] == SONG.notes
        assert tune.lyrics[: len(SONG.lyrics)] == SONG.lyrics
        check(tune, VERSE, tune.lyrics[len(SONG.lyrics) :])


def test_fill_replaces_only_the_words_of_its_bars():
    for tune in motivic.fill(SONG, bars="3-4", lyrics="Keep the kettle warm", n=2, seed=1):
        assert words(tune) == (
            "Leave the lamp be-side the door, Keep the ket-tle warm and I will be home"
        )
        assert [n for n in tune.notes if not 8 <= n.start < 16] == [
            n for n in SONG.notes if not 8 <= n.start < 16
        ]
    (tune,) = motivic.fill(SONG, bars="2,5-6", lyrics="Oh no\nGo to sleep", n=1, seed=1)
    assert words(tune) == "Leave the lamp be Oh no let it burn till morn-ing comes, Go to sleep"


def test_a_locked_note_keeps_its_word():
    (tune,) = motivic.fill(SONG, bars="3-4", lock_notes=[7], lyrics="the fire go out", n=1, seed=1)
    assert SONG.notes[7] in tune.notes
    assert "door, let the fire go out and" in words(tune)


def test_a_repeated_bar_has_the_words_on_each_pass():
    song = abc("|:C2 E2 G2 E2|F2 A2 G4|E2 G2 c2 G2:|C8|")
    (tune,) = motivic.fill(song, bars="2-3", lyrics="Over the river", n=1, seed=1)
    assert words(tune) == "O-ver the riv-er O-ver the riv-er"
    assert [each.start + 12 for each in tune.lyrics[:5]] == [s.start for s in tune.lyrics[5:]]
    assert formats.render(tune, "abc").count(b"riv-") == 1


def test_key_range_and_controls_hold():
    def results(**options):
        tunes = motivic.extend(SONG, bars=8, lyrics=VERSE, **options)
        for tune in tunes:
            check(tune, VERSE, tune.lyrics[-28:])
        return [pitches(tune)[len(SONG.notes) :] for tune in tunes]

    for new in results(key="F", pitch_range="F4-F5", ending="closed", n=2, seed=1):
        assert {*new} <= {65, 67, 69, 70, 72, 74, 76, 77}
        assert new[-1] % 12 == 5
    (low,), (high,) = (results(register=r, ending="open", n=1, seed=1) for r in (-1, 1))
    assert fmean(low) + 2 < fmean(high)
    assert 0 not in (low[-1] % 12, high[-1] % 12)
    counts = [len(results(density=d, n=1, seed=1)[0]) for d in (-1, 0, 0.3, 0.7)]
    assert 28 == counts[0] == counts[1] < counts[2] < counts[3]


def test_any_lines_fit_any_bars_or_are_refused():
    random, tried = np.random.default_rng(0), 0
    vocabulary = "a the remember light, over you beautiful 月".split()
    for _ in range(12):
        lines = (
            random.choice(vocabulary, random.integers(1, 7)) for _ in range(random.integers(1, 4))
        )
        lyrics = "\n".join(map(" ".join, lines))
        bars = [*map(int, random.choice(range(1, 7), random.integers(2, 6), replace=False))]
        locks = [*map(int, random.integers(1, len(SONG.notes), 2))]
        try:
            with remarks.collect():
                (tune,) = motivic.fill(
                    SONG, bars=bars, lock_notes=locks, lyrics=lyrics, n=1, seed=1
                )
        except RequestError as error:
            assert "the words need" in str(error)
            continue
        tried += 1
        own = {each[:2] for each in SONG.lyrics}
        kept = {
            n.start for i, n in enumerate(SONG.notes) if i in locks or n.start // 4 + 1 not in bars
        }
        assert {each[:2] for each in tune.lyrics if each.start in kept} <= own
        check(tune, lyrics, [each for each in tune.lyrics if each.start not in kept])
    assert tried > 5


def test_the_backward_pass_sums_over_every_rhythm():
    random = np.random.default_rng(0)
    chances, weights = random.random(6), random.random((6, 3, 7))
    total = 0
    for slots in combinations(range(1, 6), 2):
        prior = np.prod([p if i in slots else 1 - p for i, p in enumerate(chances) if i])
        total += prior * weights[slots[0], 1, 1] * weights[slots[1], 0, slots[0] + 1]
    assert np.exp(count_messages(chances, 3, weights)[0, 3, 1]) == pytest.approx(total)


def test_the_recipe_scores_a_song_beside_its_new_settings(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "recipes")
    recipe, random = import_module("lyrics_results"), np.random.default_rng(0)
    assert recipe.is_english(SONG)
    rows = recipe.table([recipe.measure(SONG, random)], random)
    # "be-side" and "morn-ing" both have their stress on a downbeat.
    assert rows["The song itself"]["Pairs in words"] == rows["Motivic"]["Pairs in words"] == 2
    assert rows["The song itself"]["Stronger"] == 1
    assert rows["Motivic"]["Stronger"] > rows["Random placement"]["Stronger"]
