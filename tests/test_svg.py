"""Engraved pictures."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from melodies import LANTERNS
from musicxml_files import FAULTS

from motivic import formats, remarks
from motivic.errors import RequestError
from motivic.render import svg

SVG = "{http://www.w3.org/2000/svg}"
TUNE = formats.parse(b'X:1\nM:3/4\nL:1/8\nK:F\nC2|"F"F2 (3ABc d2|"C7b9"c6|]')


def of_class(root, name):
    return [element for element in root.iter() if element.get("class") == name]


def texts(root):
    return ["".join(text.itertext()).strip() for text in root.iter(f"{SVG}text")]


def test_notes_tuplets_and_chords_are_drawn():
    root = ElementTree.fromstring(svg.render(TUNE))
    assert [len(of_class(root, name)) for name in ("note", "tuplet", "harm", "rest")] == [
        7,
        1,
        2,
        0,
    ]
    assert [text.count("9") for text in texts(root) if text.startswith("C7")] == [1]


def test_the_title_stays_text():
    title = "<script>a & b</script>"
    root = ElementTree.fromstring(svg.render(replace(TUNE, title=title + "\x00")))
    assert title in texts(root)
    assert root.find(f".//{SVG}script") is None


def test_a_tune_of_several_pages_is_one_picture(monkeypatch):
    monkeypatch.setitem(svg._OPTIONS, "pageHeight", 600)
    root = ElementTree.fromstring(svg.render(formats.parse(b"X:1\nK:C\n" + b"CDEF GABc|" * 40)))
    assert len(of_class(root, "definition-scale")) > 1
    assert len(of_class(root, "note")) == 320


def test_the_same_tune_gives_the_same_picture_in_any_thread():
    picture = svg.render(TUNE)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(svg.render, TUNE).result() == picture


def test_a_grid_is_one_picture_that_needs_nothing_else():
    picture = svg.render_grid([[TUNE] * 3] * 2, columns="contour <a>", rows="the rest")
    root = ElementTree.fromstring(picture)
    assert len(of_class(root, "note")) == 6 * 7
    assert {"contour <a>", "the rest"} <= set(texts(root))
    ids = [element.get("id") for element in root.iter() if element.get("id")]
    assert len(ids) == len(set(ids))
    links = {use.get("{http://www.w3.org/1999/xlink}href") for use in root.iter(f"{SVG}use")}
    assert links <= {f"#{name}" for name in ids}
    assert picture.count(b"@font-face") == picture.count(b"url(data:") == 1


def test_a_grid_shows_the_opening_of_long_tunes_and_says_so():
    long = formats.parse(b"X:1\nM:4/4\nL:1/2\nK:C\nG|" + b"CE|" * 40)
    root = ElementTree.fromstring(svg.render_grid([[long, TUNE]], columns="across", rows="down"))
    assert len(of_class(root, "note")) == 1 + 2 * 16 + 7
    assert "across (the first 16 bars)" in texts(root)


def test_an_empty_grid_is_refused():
    with pytest.raises(RequestError, match="empty"):
        svg.render_grid([], columns="", rows="")


def test_a_chord_after_a_pickup_stands_clear_of_the_tempo():
    root = ElementTree.fromstring(svg.render(LANTERNS))
    tempo, chord = (of_class(root, name)[0].find(f"{SVG}text") for name in ("tempo", "harm"))
    height = max(float(each.get("font-size", "0")[:-2] or 0) for each in chord.iter())
    assert float(tempo.get("y")) - float(chord.get("y")) > height


def test_words_credits_and_other_parts_are_drawn():
    with remarks.collect():
        picture = svg.render(formats.read(FAULTS / "voice-and-piano.musicxml"))
    words = {each.text for each in ElementTree.fromstring(picture).iter()}
    assert {"la", "A. Composer", "Words: A. Poet", "(c) 2026 Me", "Piano"} <= words
