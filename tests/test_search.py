import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import pytest
from melodies import HARBOUR, LANTERNS, abc

import motivic
from motivic import Index, MotivicError, MotivicWarning, remarks
from motivic.io.files import stamp
from motivic.music import Track
from motivic.music.note import exact
from motivic.similarity import store

CONCEPTS = ["rhythm", "contour", "skeleton"]


@pytest.fixture
def folder(songs, tmp_path):
    folder = shutil.copytree(songs, tmp_path / "songs")
    music = "G4 B4|d8|G3 A B2 d2|e2 dB A3 z|G/A/B c2- c BAG|F A2 B d4|B4 A4|G8|"
    (folder / "song 7.abc").write_text(f"X:1\nM:4/4\nL:1/8\nK:G\n{music}")
    return folder


def passage(folder):
    return motivic.read(folder / "song 7.abc").excerpt(2, 6)


@pytest.mark.parametrize("concept", CONCEPTS)
def test_a_passage_is_found_by_what_a_variation_keeps_in_any_key(folder, concept):
    (query,) = motivic.vary(passage(folder), keep=concept, amount=1, n=1, seed=0)
    first, *others = motivic.search(query.transposed(5), folder, concept=concept)
    assert (first.path, first.bars) == (folder / "song 7.abc", (3, 6))
    assert 2 * first.distance < others[0].distance
    assert [each.distance for each in others] == sorted(each.distance for each in others)


HOOK = "G2 EG A3 G|c2 BA G2 D2"
HIDDEN = {
    "on beat 3": ("4/4", "1/8", "C8|C4 G2 EG|A3 G c2 BA|G2 D2 C4|", (2, 4), 3, 1),
    "off the beat": ("4/4", "1/8", "C8|C G2 EG A3|G c2 BA G2 D-|D C7|", (2, 4), 1.5, 1),
    "in double time": ("4/4", "1/16", "C16|G2EG A3G c2BA G2D2|C16|", (2, 2), 1, 2),
    "in half time": ("4/4", "1/4", "C4|G2 EG|A3 G|c2 BA|G2 D2|C4|", (2, 5), 1, 0.5),
    "in 2/4": ("2/4", "1/8", "C4|G2 EG|A3 G|c2 BA|G2 D2|C4|", (2, 5), 1, 1),
}


@pytest.mark.parametrize("concept", [None, *CONCEPTS])
@pytest.mark.parametrize("how", HIDDEN)
def test_a_hook_is_found_wherever_it_starts_and_however_it_is_written(tmp_path, how, concept):
    meter, unit, music, *expected = HIDDEN[how]
    (tmp_path / "song.abc").write_text(f"X:1\nM:{meter}\nL:{unit}\nK:C\n{music}")
    for name, tune in (("a", LANTERNS), ("b", HARBOUR)):
        tune.write(tmp_path / f"{name}.abc")
    first, second = motivic.search(abc(HOOK).transposed(3), tmp_path, concept=concept, n=2)
    assert (first.path.name, first.distance) == ("song.abc", 0)
    assert ([first.bars, first.beat, first.speed], second.distance > 0) == (expected, True)


@pytest.mark.parametrize(
    "sung", ["GG EG A3 G|c2 BA G2 D2", "G2 EG A4|c2 BA G2 D2", "G2 EG A3 G|d2 BA G2 D2"]
)
def test_a_hook_is_found_with_a_note_split_or_missing_or_wrong(folder, sung):
    abc(f"C8|{HOOK}|C8|").write(folder / "hook.abc")
    first = motivic.search(abc(sung), folder)[0]
    assert (first.path.name, first.bars, 0 < first.distance < 0.3) == ("hook.abc", (2, 3), True)


def test_a_hook_that_comes_twice_in_a_bar_is_listed_twice(run):
    Path("songs").mkdir()
    abc("C8|GE/G/ AC GE/G/ AC|").write("songs/song.abc")
    abc("G2 EG A2 C2|").write("hook.abc")
    first, second = run("search", "hook.abc", "songs", "-n", 2).splitlines()
    assert first.endswith("bars 2-2, 2 times as fast")
    assert second.endswith("bars 2-2, from beat 3, 2 times as fast")


def test_aligning_a_block_at_a_time_changes_nothing(folder, monkeypatch):
    index = Index(folder)
    at_once = index.search(passage(folder), n=60)
    monkeypatch.setattr("motivic.similarity.alignment._BLOCK", 37)
    assert index.search(passage(folder), n=60) == at_once


@pytest.mark.parametrize("concept", [None, *CONCEPTS])
def test_a_shortlist_of_few_places_holds_the_best_passage(folder, monkeypatch, concept):
    abc("C8|C4 G2 EG|A3 G c2 BA|G2 D2 C4|").write(folder / "hook.abc")
    index, query = Index(folder, concept=concept), abc("G2 EG A3 G|c2 B2 G2 D2")
    best = index.search(query, n=1)
    monkeypatch.setattr("motivic.similarity.collection._FEWEST_PLACES", 1)
    assert index.search(query, n=1) == best


def test_a_passage_never_runs_from_one_tune_into_the_next(tmp_path):
    for name, half in zip("ab", HOOK.split("|"), strict=True):
        abc(half).write(tmp_path / f"{name}.abc")
    assert [each.distance >= 0.5 for each in motivic.search(abc(HOOK), tmp_path)] == [True] * 2


def test_passages_never_overlap_and_a_long_query_is_refused(tmp_path):
    abc("CDEF GABc|" * 4).write(tmp_path / "scales.abc")
    index = Index(tmp_path)
    found = index.search(abc("CDEF GABc|" * 2), n=1000)
    assert [(each.bars, each.distance) for each in found] == [((1, 2), 0), ((3, 4), 0)]
    with pytest.raises(MotivicError, match="limit is 64"):
        index.search(abc("C8|" * 65))


def test_only_changed_files_are_read_again(folder):
    query = passage(folder)
    assert len(Index(folder).updated) == 24
    assert Index(folder).updated == []
    (folder / "song 7.abc").rename(folder / "moved.abc")
    shutil.copy(folder / "song 1.abc", folder / "song 4.abc")
    index = Index(folder)
    assert sorted(index.updated) == ["moved.abc", "song 4.abc"]
    assert index.search(query)[0].path.name == "moved.abc"
    assert "song 7.abc" not in {each.path.name for each in index.search(query, n=99)}
    assert len(Index(folder, concept="contour").updated) == 24
    assert Index(folder).updated == []


def test_a_build_that_is_killed_goes_on_where_it_stopped(folder, tmp_path):
    expected = Index(folder).search(passage(folder))
    code = (
        "import os, sys, motivic; from motivic.similarity.store import Store; put = Store.put\n"
        "def dying(self, *given):\n"
        "    if len(self.stamps()) == 9: self._delete(self.stamps()); os._exit(9)\n"
        "    put(self, *given)\n"
        "Store.put = dying; motivic.Index(sys.argv[1], path=sys.argv[2])"
    )
    assert subprocess.run([sys.executable, "-c", code, folder, tmp_path / "index"]).returncode == 9
    index = Index(folder, path=tmp_path / "index")
    assert (len(index.updated), index.search(passage(folder))) == (15, expected)


def test_unreadable_files_are_listed_and_a_books_tunes_are_named(run, folder):
    (folder / "cut.mid").write_bytes(b"MThd\0")
    tunes = ["X:1\nK:C\nz4|", "X:2\nT:Second\nM:3/4\nL:1/4\nK:C\nG|C>DE|F/G/A2|G3|"]
    (folder / "book.abc").write_text("\n\n".join(tunes))
    Path("query.abc").write_text("X:1\nM:3/4\nL:1/4\nK:D\nA/B/c2|d3|")
    for _ in range(2):
        options = "--concept", "rhythm", "--index", "songs/book", "--json"
        done = json.loads(run("search", "query.abc", "songs", *options))
        assert list(done["skipped"]) == ["book.abc#1", "cut.mid"]
        assert [done["passages"][0][name] for name in ("part", "title", "bars")] == [
            2,
            "Second",
            [2, 3],
        ]
    with pytest.warns(MotivicWarning, match="files left out"):
        motivic.search("query.abc", folder)


def test_a_query_is_not_its_own_answer_unless_it_is_some_bars(run, folder):
    assert "song 7.abc" not in run("search", "songs/song 7.abc", "songs", "-n", 99)
    assert "song 7.abc  bars 3-4" in run("search", "songs/song 7.abc", "songs", "--bars", "3-4")
    assert "one piece" in run("search", "songs/song 7.abc", "songs", "--bars", "1,3", status=1)


def test_a_file_that_is_no_index_or_a_newer_one_is_left_alone(folder, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes " * 50)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE mine (x)")
    with closing(sqlite3.connect(Index(folder, path=tmp_path / "newer").path)) as connection:
        connection.execute(f"PRAGMA user_version = {store.FORMAT + 1}")
    for name, cause in {
        "notes.txt": "not an index",
        "other.db": "not a Motivic",
        "newer": "newer release",
    }.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(MotivicError, match=cause):
            Index(folder, path=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


REPEATED = "X:1\nM:4/4\nL:1/4\nK:C\n|:C D E F|G2 G2:|A/B/ c A>G|F/E/D/C/ D2|C4|"


def test_bars_have_the_scores_numbers_and_a_repeated_passage_is_listed_once(tmp_path):
    (path := tmp_path / "song.abc").write_text(REPEATED)
    index, tune = Index(tmp_path), motivic.read(path)
    assert index.search(tune.excerpt(4, 6))[0].bars == (3, 4)
    assert [each.bars for each in index.search(tune.excerpt(0, 2))][:1] == [(1, 2)]
    assert [each.distance for each in index.search(tune.excerpt(0, 2))].count(0) == 1


def test_an_index_of_the_first_release_opens_and_keeps_its_rows(tmp_path):
    (path := tmp_path / "song.abc").write_text(REPEATED)
    index = shutil.copy(Path(__file__).parent / "stored/index-1.sqlite", tmp_path / "index")

    def latents():
        with closing(sqlite3.connect(index)) as connection, connection:
            connection.execute("UPDATE pieces SET stamp = ? WHERE bars", (repr(stamp(path)),))
            return connection.execute("SELECT * FROM pieces WHERE bars").fetchall()

    before = latents()
    opened = Index(path, concept="rhythm", path=index)
    assert (opened.updated, opened.search(motivic.read(path).excerpt(4, 6))[0].bars) == ([], (3, 4))
    assert latents() == before != []


MAKE_INDEXES = """
import sys
from pathlib import Path
from motivic.similarity import store
for line in sys.stdin:
    with store.opened(Path(line.strip()), "space") as index:
        index.put(sys.argv[1].encode(), "", [store.Entry(0)])
    print(flush=True)
"""


def test_processes_that_make_one_index_at_once_all_succeed(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        commands = ([sys.executable, "-c", MAKE_INDEXES, name] for name in "abc")
        makers = [stack.enter_context(subprocess.Popen(each, **pipes)) for each in commands]
        for number in range(25):
            for maker in makers:
                print(tmp_path / str(number), file=maker.stdin, flush=True)
            assert [maker.stdout.readline() for maker in makers] == ["\n"] * 3
            with store.opened(tmp_path / str(number), "space") as index:
                assert [*index.stamps()] == [b"a", b"b", b"c"]


@pytest.mark.parametrize("moment", [2, 3])
def test_an_index_made_by_another_between_two_statements_is_accepted(moment, tmp_path, monkeypatch):
    connect, statements = sqlite3.connect, []

    class Interrupted(sqlite3.Connection):
        def execute(self, *given):
            statements.append(given)
            if len(statements) == moment:
                monkeypatch.undo()
                with store.opened(tmp_path / "index", "space") as other:
                    other.put(b"file", "", [store.Entry(0)])
            return super().execute(*given)

    monkeypatch.setattr(sqlite3, "connect", partial(connect, factory=Interrupted))
    with store.opened(tmp_path / "index", "space") as index:
        index.stamps()
        assert [*index.stamps()] == [b"file"]


def test_a_file_whose_beats_are_a_guess_is_indexed(tmp_path):
    (tune,) = motivic.sample(n=1, bars=16, seed=2)
    random = Random(0)
    played = [n._replace(start=n.start * 1.137 + 0.4 + random.uniform(0, 0.05)) for n in tune.notes]
    track = Track(
        tuple(n._replace(start=exact(n.start), duration=n.duration * 3 / 4) for n in played)
    )
    motivic.Tune((), accompaniment=(track,)).write(tmp_path / "played.mid")
    with remarks.collect() as said:
        query = motivic.read(tmp_path / "played.mid").excerpt(4, 8)
    assert said
    index = Index(tmp_path)
    assert (index.skipped, index.search(query)[0].distance < 0.5) == ({}, True)


@pytest.mark.parametrize("space", ["concept", "residual"])
@pytest.mark.parametrize("concept", CONCEPTS)
def test_distance_is_graded_and_symmetric(concept, space):
    a, b = motivic.sample(n=2, concept="rhythm", seed=3)

    def altered(count):
        changed = (
            n._replace(pitch=n.pitch + 3, duration=n.duration / 2) for n in a.notes[1:][::3][:count]
        )
        starts = {note.start: note for note in (*a.notes, *changed)}
        return replace(a, notes=tuple(starts.values()))

    def far(one, other):
        return motivic.distance(one, other, concept=concept, space=space)

    assert 0 == far(a, a) < far(a, altered(1)) < far(a, altered(3)) < far(a, b) == far(b, a)
    assert 3 * far(a, altered(1)) < far(a, b)
    assert 0 < far(a, a.excerpt(0, 3)) < far(a, b)


@pytest.mark.parametrize("concept", CONCEPTS)
def test_a_kept_concept_is_at_no_distance_and_its_residual_is(concept):
    (tune,) = motivic.sample(n=1, seed=1)
    varied = motivic.vary(tune, keep=concept, seed=1)[-1]
    assert motivic.distance(tune, varied, concept=concept) == 0
    assert motivic.distance(tune, varied, concept=concept, space="residual") > 0.3


def test_a_pickup_does_not_put_two_tunes_out_of_step():
    def tune(music):
        return motivic.formats.parse(f"X:1\nM:4/4\nL:1/4\nK:C\n{music}".encode())

    bars = "c2 e d|c B A G|F/A/ G F2|E3 z|"
    assert motivic.distance(tune(f"G|{bars}"), tune(f"{bars}E4|")) < 0.8


def test_without_a_concept_distance_compares_the_melodies_in_any_key_and_at_any_speed():
    hook, varied = abc(HOOK), abc("GG EG A4|d2 BA G2 D2")
    assert motivic.distance(hook, abc("G4 E2G2|A6 G2|c4 B2A2|G4 D4").transposed(5)) == 0
    assert 0 < motivic.distance(hook, varied) == motivic.distance(varied, hook) < 0.4
    assert 0.6 < motivic.distance(hook, HARBOUR) == motivic.distance(HARBOUR, hook) <= 1
    assert 0 < motivic.distance(abc("CDEF GABc|" * 200), abc("CDEF GABd|" * 200)) < 0.2
