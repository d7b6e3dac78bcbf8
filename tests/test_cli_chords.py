import json
from pathlib import Path

import pytest

from motivic import chords


def listed(output):
    return [(row["chord"], row["score"]) for row in json.loads(output)["chords"]]


def plain(answers):
    return [(str(chord), score) for chord, score in answers]


def test_the_commands_answer_as_python_does(run):
    assert listed(run("chords", "similar", "G7", "--json")) == plain(chords.similar("G7"))
    assert listed(run("chords", "similar", 55, 59, 62, 65, "--json")) == plain(chords.similar("G7"))
    following = plain(chords.next(["Dm7", "G7"], 3, style="pop"))
    for words in (["Dm7", "G7"], ["Dm7 G7"], ["Dm7", "55,59,62,65"], ["Dm7", "|", "G7"]):
        assert (
            listed(run("chords", "next", *words, "-n", 3, "--style", "pop", "--json")) == following
        )
    others = plain(chords.substitute(["C", "F", "G7", "C"], 1))
    for index in (["1"], ["--index", "1"], ["--index", "-3"]):
        assert listed(run("chords", "substitute", "C", "F", "G7", "C", *index, "--json")) == others
    (row,) = json.loads(run("chords", "embed", "B♭Δ7", "--json"))["chords"]
    assert row == {"chord": "Bbmaj7", "vector": chords.embed("Bbmaj7").tolist()}
    assert run("chords", "embed", "N.C.").startswith("N.C. 0.0")


def test_a_progression_is_written_with_the_best_answer(run):
    assert run("chords", "next", "C Am Dm G7", "-o", "a.mid").startswith("C ")
    assert str(chords.read("a.mid")) == "C Am Dm G7 C"
    lines = run("chords", "substitute", "a.mid", "2", "-o", "b.abc").splitlines()
    assert lines[0] == "in place of Dm:"
    assert str(chords.read("b.abc")) == f"C Am {lines[1].split()[0]} G7 C"
    Path("a.mid").write_bytes(b"mine")
    assert "already exists" in run("chords", "show", "C F", "-o", "a.mid", status=1)
    shown = json.loads(run("chords", "show", "C | F G", "-o", "a.mid", "--force", "--json"))
    assert [row["bar"] for row in shown["chords"]] == [1, 2, 2.5]
    assert str(chords.read("a.mid")) == "C F G"


def test_a_key_respells_all_that_is_written(run):
    run("chords", "next", "Gb Cb Db", "--key", "F#", "-o", "k.abc")
    assert str(chords.read("k.abc")) == "F# B C# F#"


def test_a_sample_prints_its_seed(run):
    made, seed = run("chords", "sample", "--key", "Eb").splitlines()
    assert made.startswith("Eb ")
    assert run("chords", "sample", "--key", "Eb", "--seed", seed.split()[1]).startswith(made)


def test_search_lists_matches_and_what_it_skipped(run):
    Path("songs").mkdir()
    Path("songs/a.txt").write_text("Title: \x1b[2JBlue\nF7 | Bb7 | F7 | C7")
    Path("songs/b.txt").write_text("Am | G | F | E")
    Path("songs/notes.txt").write_text("buy strings")
    found = json.loads(run("chords", "search", "C7", "F7", "C7", "G7", "songs", "--json"))
    assert [(m["path"], m["shift"]) for m in found["matches"]][:1] == [("songs/a.txt", 5)]
    assert list(found["skipped"]) == ["notes.txt"]
    (line,) = run("chords", "search", "songs/b.txt", "songs").splitlines()
    assert "songs/a.txt" in line
    assert "\x1b" not in line


def test_a_map_and_an_export_replace_nothing(run):
    assert "fifths: 0." in run("chords", "map")
    assert run("chords", "map").endswith("chord-map-2.svg\n")
    run("chords", "export", "vectors.txt")
    assert "already exists" in run("chords", "export", "vectors.txt", status=1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["next", "C", "Jm"], "'Jm' is not a chord"),
        (["next", "missing.mid"], "missing.mid: no such file"),
        (["show", "~nobody-here/x.txt"], "no such file"),
        (["substitute", "C", "F"], "--index"),
        (["substitute", "C", "F", "7"], "index must be"),
        (["show", "C", "-o", "out.pdf"], "can't write"),
        (["search", "C", "nowhere"], "no such folder"),
    ],
)
def test_an_error_names_its_cause(run, words, cause):
    assert cause in run("chords", *words, status=1)
    assert not list(Path().iterdir())
