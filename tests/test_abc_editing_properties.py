"""Random ABC tunes with random edits: each is an edit, reads back, and changes nothing else."""

import random
import re
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise

import pytest

from motivic import formats, remarks
from motivic.errors import ReadError
from motivic.music import Chord, Note

#: The ways to fill two eighths, where each N is a note.
BEATS = ["N2", "NN", "N>N", "N<N", "(3NNN", "N/N/N", "(NN)", "zN", "z2", "N-N", "[C,N]2", "{N}N2"]
MARKS = ["", "", "", "", '"Am"', '"G7"', "!trill!", ".", '"^slow"', "!f!"]
BARLINES = re.compile(r"(:?\|[]:12]?)")


def random_bar(rng, beats):
    def note(_):
        return rng.choice(["", "", "", "", "^", "_", "="]) + rng.choice("FGABcdefg")

    text = " ".join(rng.choice(MARKS) + rng.choice(BEATS) for _ in range(beats))
    text = text.replace("N-N", "{0}-{0}".format(note(None)))
    return re.sub("N", note, text)


def random_tune(rng):
    beats = rng.choice([2, 3, 4])
    key = rng.choice(["C", "G", "Bb", "Ador", "F#m", "D transpose=-2", "F clef=treble-8"])
    bars = [random_bar(rng, beats) + rng.choice(["", "", "-"]) for _ in range(8)]
    pickup = rng.choice(["", random_bar(rng, 1)])
    form = rng.choice(
        [
            "{}|{}|{}|{}|\n{words}{}|{}|{}|{}|]\n",
            "{}|{}|{}|{}:|\n{words}|:{}|{}|{}|{}:|\n",
            "{}|{}|1{}:|2{}|\n{words}{}|{}|{}|{}|]\n",
        ]
    )
    words = rng.choice(["", "w:one two-three _ four|five * six|sev-en eight nine ten\n"])
    music = (pickup and pickup + "|") + "|:" * (":" in form) + form.format(*bars, words=words)
    return f"X:1\nT:Random\nM:{beats}/4\nL:1/8\nK:{key}\n{music}% The end\n"


def random_notes(rng, start, end, old):
    """Notes that fill a stretch: the old rhythm at new pitches, or a new rhythm."""
    if rng.random() < 0.4:
        return [note._replace(pitch=rng.choice([note.pitch, rng.randint(62, 80)])) for note in old]
    step = rng.choice([F(1, 2), F(1, 2), F(1, 4), F(1, 3)])
    grid = [start + step * index for index in range(1, int((end - start) / step))]
    times = [start, *(time for time in grid if rng.random() < 0.5), end]
    spans = pairwise(times)
    return [Note(rng.randint(62, 80), a, b - a) for a, b in spans if rng.random() < 0.9]


def with_random_measure(rng, tune):
    """The tune with other notes on each pass through one measure that no tie enters or leaves."""
    written = rng.choice(tune.measures).written
    passes = [each for each in tune.measures if each.written == written]
    edges = [time for each in passes for time in each[:2]]
    if any(note.start < time < note.end for note in tune.notes for time in edges):
        return tune, written
    first = passes[0]
    new = random_notes(
        rng, *first[:2], [n for n in tune.notes if first.start <= n.start < first.end]
    )
    notes = [n for n in tune.notes if not any(p.start <= n.start < p.end for p in passes)]
    notes += [n._replace(start=n.start + p.start - first.start) for p in passes for n in new]
    velocity = {note.start: note.velocity for note in tune.notes}
    notes = [n._replace(velocity=velocity.get(n.start, tune.notes[0].velocity)) for n in notes]
    return tune.with_notes(tuple(sorted(notes, key=lambda note: note.start))), written


def written(tune):
    with remarks.collect() as said:
        data = formats.render(tune, "abc")
    back = formats.parse(data)
    assert [note[:3] for note in back.notes] == [note[:3] for note in tune.notes]
    assert not any("afresh" in remark for remark in said)
    return data.decode(), back, said


def check_words(tune, back):
    """The same syllables. One that was typed under a tie, and so not sung, may now be too."""
    source = tune.source.data.decode()
    letters = [re.sub(r"\W", "", "".join(s.text for s in each.lyrics)) for each in (tune, back)]
    read = {(each.start, each.verse): each.text for each in back.lyrics}
    if letters[0] == letters[1] or not re.search(r"[A-Ga-g2]-", source.partition("w:")[0]):
        assert back.lyrics == tune.lyrics
    assert all(read[each.start, each.verse].startswith(each.text) for each in tune.lyrics)


def bars_of(text):
    music = "".join(line for line in text.splitlines() if not re.match(r"\w:|%", line))
    return [bar for bar in BARLINES.split(music)[::2] if bar]


@pytest.mark.parametrize("seed", range(60))
def test_one_measure_changes_and_no_other(seed):
    rng = random.Random(seed)
    text = random_tune(rng)
    tune, measure = with_random_measure(rng, formats.parse(text.encode()))
    after, back, said = written(tune)
    assert back.chords == tune.chords
    check_words(tune, back)
    assert not any("repeats" in remark for remark in said)
    assert BARLINES.findall(re.sub("w:.*", "", after)) == BARLINES.findall(re.sub("w:.*", "", text))
    for index, (old, new) in enumerate(zip(bars_of(text), bars_of(after), strict=True)):
        # A tie that led nowhere is removed if it would reach the new bar.
        assert new in (old, old.removesuffix("-")) or index == measure
    assert after.count('"^slow"') == text.count('"^slow"')
    assert after.count("(") - len(re.findall(r"\(\d", after)) == after.count(")")


@pytest.mark.parametrize("seed", range(30))
def test_any_new_melody_and_chords_are_an_edit(seed):
    rng = random.Random(seed)
    tune = formats.parse(random_tune(rng).encode())
    start, end = tune.measures[0].start, tune.bars[-1].end + rng.choice([0, 2]) * tune.meter.length
    notes = random_notes(rng, start, end, tune.notes)
    times = sorted(rng.sample(range(int(start), int(notes[-1].end)), 5))
    chords = tuple(Chord.parse(name, time) for name, time in zip("CFGDE", times, strict=True))
    tune = replace(tune.with_notes(tuple(notes)), chords=chords)
    _, back, _ = written(tune)
    assert [(c.start, c.pitch_classes) for c in back.chords] == [
        (c.start, c.pitch_classes) for c in chords
    ]
    check_words(tune, back)


@pytest.mark.parametrize("seed", range(20))
def test_transposing_changes_only_pitches(seed):
    rng = random.Random(seed)
    text = random_tune(rng)
    tune = formats.parse(text.encode()).transposed(rng.randint(-11, 12))
    after, back, said = written(tune)
    assert [track.notes for track in back.accompaniment] == [t.notes for t in tune.accompaniment]
    assert (back.key.tonic.pitch_class, said) == (tune.key.tonic.pitch_class, [])
    unpitched = [re.sub(r"[A-Ga-g^_=,'#]", "", each) for each in (text, after)]
    assert unpitched[0] == unpitched[1]


SYMBOLS = [
    *"CDEgabCDEgab z|| xZ^_=,'/23|:[](){}<>-&\\\n",
    *("|:", ":|", "|1", "[2", "(3", "!D.C.!", "!fine!", '"Am"', "[K:F]", "[M:5/8]", "[CE]", "{a}"),
    *("\nV:2\n", "\nV:1\n", "\nL:1/4\n", "\nw:a b-c|_\n", '\ns:"G" !p!\n', "|/|", "Z2|", "!f!"),
]


@pytest.mark.parametrize("seed", range(150))
def test_whatever_is_read_can_be_edited(seed):
    """Here the text may have to be written afresh, but the result must be right."""
    rng = random.Random(seed)
    while True:
        text = "X:1\nM:2/4\nL:1/8\nK:D\n" + "".join(rng.choices(SYMBOLS, k=rng.randint(3, 25)))
        with suppress(ReadError):
            tune = formats.parse(text.encode())
            break
    notes = random_notes(rng, tune.measures[0].start, tune.bars[-1].end + seed % 2, tune.notes)
    tune = tune.with_notes(tuple(notes) or tune.notes).transposed(rng.choice([0, 0, 3]))
    if seed % 5 == 0:
        tune = replace(tune, chords=(Chord.parse("E7", tune.notes[0].start),))
    with remarks.collect():
        back = formats.parse(formats.render(tune, "abc"))
    assert [note[:3] for note in back.notes] == [note[:3] for note in tune.notes]
