"""Damaged files and odd texts give the right answer or a one-line error, and nothing else."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from melodies import HARBOUR, tunes

import motivic
from motivic import Chord, MotivicError
from motivic.chords.language.model import ChordModel
from motivic.form import grammar
from motivic.formats.chart import read as chart
from motivic.io import cache
from motivic.melody.vae.model import Model
from motivic.runtime.folder import MANIFEST, checksum
from motivic.studio.project.keeper import parse_project

QUICK = settings(max_examples=25, deadline=None, derandomize=True)
ODD = [None, True, -1, 1, 10**30, float("inf"), float("nan"), "", "a\nb", "1/0", [], [[]], {}]
SYMBOLS = ["C", "F#m7b5", "Bb7", "Ebmaj7/G", "Dsus4", "A7#9", "N.C."]


def outcome(call, *arguments):
    """What a call gives, or None if it is refused in one line."""
    try:
        return call(*arguments)
    except MotivicError as error:
        message = str(error)
    assert message.isprintable()
    return None


def damaged(data, random):
    """Cut short, or with one bit of a byte that is in use changed."""
    while not data[place := random.randrange(len(data))]:
        pass
    flipped = bytes([data[place] ^ 1 << random.randrange(8)])
    return data[:place] + (flipped + data[place + 1 :]) * (random.random() < 0.9)


def edited(data, random):
    """JSON with one of its values changed."""
    top = inner = json.loads(data)
    while True:
        key = random.choice([*inner] if isinstance(inner, dict) else range(len(inner)))
        if not (isinstance(inner[key], dict | list) and inner[key] and random.random() < 0.8):
            inner[key] = random.choice(ODD)
            return json.dumps(top).encode()
        inner = inner[key]


def spoiled(data, count):
    random = Random(0)
    return [b"[" * 99_999, *(way(data, random) for way in (damaged, edited) * count)]


def test_any_text_is_a_form_or_chords_or_refused():
    random = Random(0)
    words = [*"AC'()|:~[]%, =\n\0\x1b٣", "x0", "0/4", "keep", "rhythm", "60,64", ".mid"]
    for _ in range(1500):
        text = "".join(random.choices(words, k=random.randint(0, 7)))
        outcome(grammar.parse, text, 1, ["rhythm"])
        outcome(motivic.chords.voicings, text)
    assert outcome(grammar.parse, "A Ver\u017fe", 1, []) is None  # A long s, which matches s.
    assert outcome(motivic.chords.voicings, "~a\0.mid") is None


@pytest.mark.parametrize(
    ("kind", "use"),
    [
        (
            Model,
            lambda model: motivic.distance(
                HARBOUR, HARBOUR.excerpt(0, 1), concept="rhythm", model=model
            ),
        ),
        (ChordModel, lambda model: motivic.chords.next("C F", model=model)),
    ],
)
def test_a_spoiled_model_never_answers_differently(tmp_path, kind, use):
    folder, right = shutil.copytree(kind.shipped, tmp_path / "a\nmodel"), use(None)
    manifest = (folder / MANIFEST).read_bytes()
    for data in spoiled(manifest, 25):
        (folder / MANIFEST).write_bytes(data)
        assert outcome(use, folder) in (None, right)
    graphs = sorted(folder.glob("*.onnx"))
    for path, other in pairwise(graphs):
        path.write_bytes(other.read_bytes())
    files = json.loads(manifest)["files"] | {p.name: checksum(p.read_bytes()) for p in graphs}
    (folder / MANIFEST).write_text(json.dumps(json.loads(manifest) | {"files": files}))
    assert outcome(use, folder) is None


@pytest.fixture
def index(tmp_path):
    for number in range(3):
        HARBOUR.excerpt(number, number + 2).write(tmp_path / f"{number}.abc")
    return motivic.Index(tmp_path, path=tmp_path / ".index")


def answer(index):
    index.update()
    return index.search(HARBOUR.excerpt(0, 1))


def test_a_damaged_index_never_answers_differently(index):
    right, data, random = answer(index), index.path.read_bytes(), Random(0)
    for _ in range(150):
        index.path.write_bytes(damaged(data, random))
        assert outcome(answer, index) in (None, right)


@pytest.mark.parametrize(
    ("change", "read"),
    [
        ("vectors = zeroblob(length(vectors))", 3),
        ("title = 'another'", 3),
        ("stamp = substr(stamp, 1, instr(stamp, ')'))", 3),  # It has lost its checksum.
    ],
)
def test_damaged_rows_of_an_index_are_read_again(index, change, read):
    right = answer(index)
    with closing(sqlite3.connect(index.path)) as connection, connection:
        connection.execute(f"UPDATE pieces SET {change}")
    assert (answer(index), len(index.updated)) == (right, read)


def test_a_damaged_or_misplaced_cache_file_is_passed_over(tmp_path):
    cache.remember(tmp_path, b"one", [("title", {"notes": np.arange(9)})])
    (path,), random = tmp_path.iterdir(), Random(0)
    assert cache.recall(tmp_path, b"one")[0][1]["notes"].tolist() == [*range(9)]
    data = path.read_bytes()
    cache.remember(tmp_path, b"other", ["why"])
    (other,) = {*tmp_path.iterdir()} - {path}
    for wrong in (other.read_bytes(), *(damaged(data, random) for _ in range(200))):
        path.write_bytes(wrong)
        assert cache.recall(tmp_path, b"one") is None


def test_a_spoiled_project_opens_or_is_refused():
    data = (Path(__file__).parent / "stored/project-1.motivic.json").read_bytes()
    assert {outcome(parse_project, each) is None for each in spoiled(data, 150)} == {True, False}


@QUICK
@given(
    st.lists(st.lists(st.sampled_from(SYMBOLS), min_size=1, max_size=7), min_size=1, max_size=6),
    st.sampled_from(["4/4", "7/8", "5/64"]),
)
def test_a_charts_chords_share_their_bars(bars, meter):
    text = f"{meter} " + " | ".join(map(" ".join, bars)) + " |"
    length = motivic.Meter.parse(meter).length
    assert chart.parse_chords(text).chords[:-1] == [
        Chord.parse(symbol, length * number + length * place / len(bar))
        for number, bar in enumerate(bars)
        for place, symbol in enumerate(bar)
    ]


@QUICK
@given(tunes(), st.integers(-11, 11))
def test_a_transposed_tune_gets_transposed_chords_and_the_same_rhythm(tune, shift):
    if moved := outcome(tune.transposed, shift):
        (own,), (other,) = (motivic.harmonize(each, n=1) for each in (tune, moved))
        assert [(c.start, c.transposed(shift).pitch_classes) for c in own.chords] == [
            (c.start, c.pitch_classes) for c in other.chords
        ]
        assert motivic.distance(tune, moved) == 0
