import json
from pathlib import Path
from xml.etree import ElementTree

from melodies import EXAMPLES, LANTERNS

import motivic

SOURCE = EXAMPLES / "lanterns.abc"


def written(printed):
    return [motivic.read(each["file"]) for each in json.loads(printed)["results"]]


def test_extend_and_fill_write_what_python_gives_into_the_users_file(run):
    for verb, bars in (("extend", 2), ("fill", "3-4")):
        printed = run(
            verb, SOURCE, "--bars", bars, "--density", -0.5, "-n", 2, "--seed", 1, "--json"
        )
        expected = getattr(motivic, verb)(LANTERNS, bars=bars, density=-0.5, n=2, seed=1)
        assert [tune.notes for tune in written(printed)] == [tune.notes for tune in expected]
    header = SOURCE.read_text().partition("K:")[0]
    assert Path("lanterns-filled/lanterns-1.abc").read_text().startswith(header)


def test_a_topline_sets_the_words_of_a_file(run):
    Path("words.txt").write_text("Café lights are low\r\nHome we go\r\n", "utf-8-sig")
    printed = run("topline", "C | Am | G7 | C", "--lyrics", "words.txt", "-n", 1, "--json")
    (tune,) = written(printed)
    assert "".join(each.text for each in tune.lyrics) == "CafélightsarelowHomewego"
    assert [*map(str, tune.chords)] == ["C", "Am", "G7", "C"]
    assert "gone.txt: no such file" in run("topline", "C", "G", "--lyrics", "gone.txt", status=1)


def test_surprise_lists_and_draws_every_note(run):
    facts = json.loads(run("surprise", SOURCE, "--json"))
    assert [each["pitch"] for each in facts["notes"]] == [
        each.pitch for each in motivic.surprise(LANTERNS)
    ]
    columns = ElementTree.parse(facts["picture"]).findall(".//{*}rect[@fill='#0072b2']")
    heights = [float(column.get("height")) for column in columns]
    costs = [each["pitch"] for each in facts["notes"]]
    assert len(heights) == len(costs)
    assert heights.index(max(heights)) == costs.index(max(costs))


def test_the_last_chord_does_not_sound_on_under_added_bars(run):
    printed = run("extend", SOURCE, "-n", 1, "--format", "mid", "--json")
    (tune,) = written(printed)
    chords_end = max(note.end for track in tune.accompaniment for note in track.notes)
    assert chords_end == LANTERNS.bars[-1].end < tune.notes[-1].start
