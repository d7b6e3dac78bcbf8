import base64
import io
import json
import re
import wave
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import motivic
from motivic.evaluation.motifs import Phrase, compare, precisions
from motivic.melody.vae.model import Model
from motivic.similarity.passages import edit_distances

LANTERNS = motivic.read(Path(__file__).parent.parent / "examples" / "lanterns.abc")
A, B = "C3 D E2 G2|A2 GE D4|", "g4 fe dc|B/c/d z2 BA B2|"


def abc(*phrases):
    return motivic.formats.parse(f"X:1\nM:4/4\nL:1/8\nK:C\n{''.join(phrases)}".encode())


def test_each_occurrence_says_what_it_keeps_and_changes():
    up, bent = "D3 E ^F2 A2|B2 A^F E4|", "C3 E F2 A2|c2 GE D4|"
    split, new_notes = "C2C D E2 GG|A2 GE D2D2|", "c3 A B2 E2|D2 FA c4|"
    first, second = motivic.motifs(abc(A, B, up, bent, "z8|", split, B, new_notes), bars=2)
    assert [(each.bars, each.shift, each.keeps) for each in first.occurrences[1:]] == [
        ((5, 6), 2, ["rhythm", "contour", "skeleton", "pitches"]),
        ((7, 8), 0, ["rhythm", "contour"]),
        ((10, 11), 0, ["skeleton"]),
        ((14, 15), 0, ["rhythm"]),
    ]
    assert str(first.occurrences[1]) == "the same; up 2"
    assert str(first.occurrences[2]).startswith(
        "keeps rhythm, contour; changes skeleton (50% alike)"
    )
    assert (second.name, [each.bars for each in second.occurrences]) == ("B", [(3, 4), (12, 13)])


@pytest.mark.parametrize("seed", range(4))
def test_a_composed_form_is_found_again(seed):
    motif = abc(A, "E2 FG A2 c2|B2 AG C4|")
    found = motivic.motifs(motivic.compose(motif, "A A' B A C B A", seed=seed))
    spans = [[each.bars for each in motif.occurrences] for motif in found]
    assert spans[:2] == [[(1, 4), (5, 8), (13, 16), (25, 28)], [(9, 12), (21, 24)]]
    # C may have a motif of its own.
    assert all(17 <= first <= last <= 20 for motif in spans[2:] for first, last in motif)


def test_a_pickup_goes_with_its_phrase():
    assert str(motivic.motifs(LANTERNS)).startswith("A  bars 1-4\n   bars 5-8: changes")
    assert str(motivic.motifs(LANTERNS, bars=2)) == "A  bars 1-2\n   bars 5-6: the same"


def test_a_tune_with_no_repeat_or_one_note_still_draws():
    for tune in (abc(A, B), abc("C8|")):
        found = motivic.motifs(tune)
        assert (len(found), str(found)) == (0, "no phrase comes twice")
        assert ElementTree.fromstring(found.svg()).tag.endswith("svg")


def test_the_command_draws_every_note_and_keeps_the_title_as_text(run):
    replace(LANTERNS, title="<script>&").write("tune.abc")
    done = json.loads(run("motifs", "tune.abc", "--json"))
    assert done["motifs"][0]["occurrences"][1]["bars"] == [5, 8]
    picture = ElementTree.parse(done["picture"]).getroot()
    assert picture.findtext("{*}title") == "<script>&"
    notes = [
        r for r in picture.findall("{*}rect") if not r.get("stroke") and r.get("fill") != "white"
    ]
    assert len(notes) == len(LANTERNS.notes)
    assert "already exists" in run("motifs", "tune.abc", "-o", done["picture"], status=1)


def test_bars_have_the_scores_numbers_after_a_repeat():
    found = motivic.motifs(abc(f"|:{A[:-1]}:|", B, A), bars=2)
    places = [(each.bars, each.indices) for each in found[0].occurrences]
    assert places == [((1, 2), (0, 1)), ((1, 2), (2, 3)), ((5, 6), (6, 7))]


def test_edit_distances_and_average_precision():
    assert edit_distances(["kitten"], ["sitting", "kitten", ""]).tolist() == [[3 / 7, 0, 1]]
    bent = abc(A.replace("A2", "c2"))
    phrases = [
        Phrase(0, "A", abc(A)),
        Phrase(0, "A", abc(A)),
        Phrase(0, "B", abc(B)),
        Phrase(0, "A", bent),
    ]
    assert precisions(np.tile([4.0, 3, 2, 1], (4, 1)), phrases, pooled=False) == [0.5, 0.5, 1]
    assert compare(phrases, Model.open())["motifs"] == {
        "own song": 1,
        "all songs": 1,
        "queries": 3,
    }


def players(html):
    sounds = re.findall(r'<audio controls[^>]* src="data:audio/wav;base64,([^"]+)"', html)
    return [wave.open(io.BytesIO(base64.b64decode(sound))) for sound in sounds]


def test_a_notebook_shows_a_tune_and_a_grid_as_notation_that_plays():
    html = replace(LANTERNS, title="<script>x</script>")._repr_html_()
    (sound,) = players(html)
    assert sound.getnframes() / sound.getframerate() == pytest.approx(36 * 60 / 104, abs=0.5)
    assert html.count('class="note"') == len(LANTERNS.notes)
    assert "<script" not in html
    assert len(players(motivic.blend(abc(A), abc(B), steps=3, seed=0)._repr_html_())) == 9
    assert len(players(motivic.vary(abc(A), n=2, seed=0)._repr_html_())) == 2
    long = motivic.sample(n=1, bars=200, seed=0)[0]._repr_html_()
    assert ("the first 64 of 200 bars" in long, len(long) < 4e6) == (True, True)


def test_passages_that_share_little_with_the_first_are_no_occurrences():
    found = motivic.motifs(motivic.sample(n=1, bars=200, seed=1)[0])
    assert found
    assert all(max(each.alike.values()) >= 0.5 for motif in found for each in motif.occurrences)
