from pathlib import Path

import pytest

from motivic import Chord, MotivicError, MotivicWarning, chords

A = "Cmaj7 | Am7 | Dm7 | G7 | Em7 | A7 | Dm7 G7 | C6 |"
B = "Gm7 | C7 | Fmaj7 | Fmaj7 | Am7 | D7 | Dm7 | G7 |"
SONG = " ".join([A, A, B, A])
REHARMONIZED = SONG.replace("| G7 |", "| Dm7 G7b9 |").replace("Am7 |", "A7 |").replace("C6", "C")


def moved(text, step):
    return " ".join(w if w == "|" else str(Chord.parse(w).transposed(step)) for w in text.split())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "original.txt").write_text(f"Title: The One\n{moved(SONG, 3)}")
    for seed in range(12):
        made = chords.sample(length=32, style="standards", seed=seed)
        chords.write(made, tmp_path / f"other {seed}.{('mid', 'abc', 'musicxml')[seed % 3]}")
    return tmp_path


@pytest.mark.parametrize("step", [0, 1, 9])
def test_a_reharmonization_finds_its_original_in_any_key(folder, step):
    first, second = chords.search(moved(REHARMONIZED, step), folder, n=2)
    assert (first.path, first.title) == (folder / "deep" / "original.txt", "The One")
    assert first.shift % 12 == (3 - step) % 12
    assert first.score > second.score + 0.1


def test_the_same_chords_score_one_and_a_passage_is_found_within_a_song(folder):
    assert chords.search(SONG, folder)[0].score == pytest.approx(1, abs=1e-4)
    bridge = chords.search(B, folder)[0]
    assert (bridge.title, bridge.score > 0.95) == ("The One", True)
    shortened = chords.search(" ".join([A, B, A]), folder)[0]
    assert shortened.title == "The One"


def test_a_passage_is_found_in_a_key_far_from_its_songs(folder):
    passage = "Abm7 | Db7 | Gbmaj7 | F#m7 B7 | Emaj7 | Ebm7 Ab7"
    (folder / "wanders.txt").write_text(f"{SONG} {passage} | {SONG}")
    best = chords.search(passage, folder)[0]
    assert (best.path.name, best.shift) == ("wanders.txt", 0)


def test_the_query_is_not_its_own_match_and_a_changed_folder_is_read_again(folder, monkeypatch):
    monkeypatch.chdir(folder)
    query = Path("deep/original.txt")
    assert len(chords.search(query, folder, n=100)) == 12
    (folder / "copy.txt").write_text(SONG)
    assert chords.search(query, folder)[0].path.name == "copy.txt"


def test_each_tune_of_a_book_is_a_song_and_bad_files_are_counted(tmp_path):
    tunes = ['"C"C4|"C"C4|"C"C4|', '"F"F4|"Bbm"F4|"A7"E4|']
    book = "\n\n".join(f"X:{n}\nT:No {n}\nL:1/4\nK:C\n{t}" for n, t in enumerate(tunes, 1))
    (tmp_path / "book.abc").write_text(book)
    (tmp_path / "cover.png").write_bytes(b"\x89PNG")
    with pytest.warns(MotivicWarning, match="left out: 1, such as cover.png: this is a PNG"):
        first, _ = chords.search("G Cm B7", tmp_path)
    assert (first.part, first.title, first.shift) == (2, "No 2", -2)
    assert chords.next(f"{first.path}#2") == chords.next("F Bbm A7")


def test_a_folder_with_no_chords_is_an_error(tmp_path):
    for path, cause in ((tmp_path, "no tune could be read"), (tmp_path / "x", "no such folder")):
        with pytest.raises(MotivicError, match=cause):
            chords.search("C F", path)
