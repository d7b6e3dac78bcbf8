from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from melodies import EXAMPLES, HARBOUR, LANTERNS, abc

import motivic
from motivic.concepts.symbols import PITCH
from motivic.corpus.piece import Piece
from motivic.corpus.split import SPLITS, families, split
from motivic.errors import ReadError, RequestError


def walks(count, title=""):
    random = np.random.default_rng(0)
    notes = (enumerate(random.integers(55, 80, 16).tolist()) for _ in range(count))
    return [
        motivic.Tune(tuple(motivic.Note(p, F(i), F(1)) for i, p in tune), title=title)
        for tune in notes
    ]


def pieces(tunes):
    return [Piece.of(tune, f"tune {index}") for index, tune in enumerate(tunes)]


@pytest.fixture
def read_folder():
    return pytest.importorskip("motivic.corpus.folder").read_folder


def test_versions_of_a_tune_are_one_family():
    slower = tuple(n._replace(start=2 * n.start, duration=2 * n.duration) for n in LANTERNS.notes)
    version = replace(LANTERNS, notes=slower[:-3], title="Other").transposed(5)
    namesake = replace(abc("C2 G2 E2 C2|"), title="The Harbour Wall")
    found = families(pieces([LANTERNS, HARBOUR, version, namesake, *walks(4)]))
    assert found == [0, 1, 0, 1, 4, 5, 6, 7]


def test_a_title_that_most_of_a_folder_has_joins_nothing():
    assert families(pieces(walks(6, "Untitled score"))) == list(range(6))


def test_numbered_titles_are_different_tunes():
    reels = [replace(tune, title=f"Reel No. {n}") for n, tune in enumerate(walks(12)[:3])]
    assert families(pieces(reels + walks(12)[3:])) == list(range(12))


def test_the_split_has_the_papers_shares_and_keeps_families_together():
    tunes = walks(1000)
    splits = split(pieces([*tunes, *(tune.transposed(2) for tune in tunes)]))
    for name, share in SPLITS.items():
        assert len({piece.fingerprint for piece in splits[name]}) * 2 == len(splits[name])
        assert len(splits[name]) / 2000 == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(("count", "sizes"), [(2, [1, 1, 0]), (12, [11, 1, 0]), (40, [34, 4, 2])])
def test_a_small_folder_always_has_a_tune_to_validate_on(count, sizes):
    assert [len(found) for found in split(pieces(walks(count))).values()] == sizes


def test_one_tune_in_two_keys_is_too_few():
    with pytest.raises(RequestError, match="two different tunes"):
        split(pieces([LANTERNS, LANTERNS.transposed(3)]))


def test_a_piece_drops_introductions_and_shortens_interludes():
    piece = Piece.of(abc("z8|z8|C8|z8|z8|z8|D8|"))
    assert piece.symbols[::4, 0].tolist() == [PITCH + 60, 1, PITCH + 62]


def test_a_folder_is_read_whole_and_each_skip_has_its_cause(read_folder, tmp_path):
    (tmp_path / "deep" / "旋律").mkdir(parents=True)
    LANTERNS.write(tmp_path / "deep" / "旋律" / "a#b.mid")
    book = [(EXAMPLES / "harbour.abc").read_text(), "X:2\nK:C\nCDE|\n", "X:3\nK:C\nCDEF GABc|\n"]
    (tmp_path / "book.ABC").write_text("\n\n".join(book))
    (tmp_path / "cover.png").write_bytes(b"\x89PNG....")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    (tmp_path / "cut.mid").write_bytes(b"MThd")
    (tmp_path / "deep" / "unfinished").mkdir()
    for name in ("model.json", "seen.json", "rhythm-residual-head.onnx"):
        (tmp_path / "deep" / name).write_bytes(b"")
    library = read_folder(tmp_path)
    names = [piece.name for piece in library.pieces]
    assert names == ["book.ABC#1", "book.ABC#3", "deep/旋律/a#b.mid#1"]
    assert library.tune(library.pieces[0]).notes == HARBOUR.notes
    assert library.tune(library.pieces[2]).notes == LANTERNS.notes
    assert list(library.skipped) == ["book.ABC#2", "cover.png", "cut.mid"]
    assert "too short" in library.skipped["book.ABC#2"]
    assert "PNG image" in library.skipped["cover.png"]


def test_a_file_is_parsed_once_until_it_changes(read_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("MOTIVIC_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "tunes").mkdir()
    LANTERNS.write(folder / "a.abc")
    parse, parsed = motivic.formats.parse, []
    monkeypatch.setattr(motivic.formats, "parse", lambda data: parsed.append(1) or parse(data))
    first, again = (read_folder(folder).pieces[0] for _ in range(2))
    assert len(parsed) == 1
    assert (again.title, again.conditioning.tolist()) == (first.title, first.conditioning.tolist())

    (kept,) = (tmp_path / "cache").glob("*/*")
    kept.write_bytes(kept.read_bytes()[:100])
    assert read_folder(folder).pieces[0].fingerprint == first.fingerprint
    HARBOUR.write(folder / "a.abc")
    assert read_folder(folder).pieces[0].title == HARBOUR.title


def test_many_files_are_read_in_order_by_several_processes(read_folder, songs):
    expected = [Piece.of(motivic.read(path)).fingerprint for path in sorted(songs.iterdir())]
    assert [piece.fingerprint for piece in read_folder(songs).pieces] == expected


def test_a_folder_with_no_tunes_is_an_error(read_folder, tmp_path):
    with pytest.raises(ReadError, match="no such folder"):
        read_folder(tmp_path / "nowhere")
    (tmp_path / "song.pdf").write_bytes(b"%PDF")
    with pytest.raises(ReadError, match=r"no tune could be read.*song\.pdf: this is a PDF"):
        read_folder(tmp_path)
