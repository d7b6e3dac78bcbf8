"""The front door: telling formats apart, naming what is wrong, and writing safely."""

import errno
import io
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from midi_files import SONG

from motivic import chords, formats
from motivic.errors import ReadError, WriteError
from motivic.io import files
from motivic.music import Tune

CASES = Path(__file__).parent / "cases"
TUNE = Tune(tuple(SONG))


def zipped(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(member), "text")
    return buffer.getvalue()


NOT_MUSIC = {
    "empty": b" \n",
    "a PDF": b"%PDF-1.7\nK:C\n",
    "MP3": b"ID3\x04\0\0",
    "WAV": b"RIFF\n\0\0\0WAVEfmt ",
    "PNG": b"\x89PNG\r\n\x1a\n",
    "JPEG": b"\xff\xd8\xff\xe0",
    "MuseScore file": zipped("song.mscx"),
    "a MuseScore": b'<?xml version="1.0"?>\n<museScore version="4.20">',
    "no MusicXML in it": zipped("song.mid"),
    "cut short": zipped("song.xml")[:40],
    "HTML": b"<!DOCTYPE html>\n<html lang='en'>",
    "<plist>": b'<?xml version="1.0"?><plist version="1.0"/>',
    "LilyPond": b"\\relative c' { c d e }",
    "not MIDI, MusicXML or ABC": b"Dear Ann,\nhere is the tune.\n",
}


@pytest.mark.parametrize("cause", NOT_MUSIC)
def test_what_is_not_music_is_named(tmp_path, cause):
    path = tmp_path / "song.mid"
    path.write_bytes(NOT_MUSIC[cause])
    for reader in (formats.read, formats.read_score):
        with pytest.raises(ReadError) as caught:
            reader(path)
        where, why = str(caught.value).split(": ", 1)
        assert (where, cause in why, "\n" in why) == (str(path), True, False)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.mid", "no such file"), (".", "a folder"), ("a\0b", "null"), ("a\nb", "no such file")],
)
def test_a_path_that_is_no_file(tmp_path, name, cause):
    with pytest.raises(ReadError, match=f"^.*: .*{cause}.*$"):
        formats.read(tmp_path / name)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    TUNE.write("~/tune.mid")
    assert formats.read("~/tune.mid").notes == formats.read(tmp_path / "tune.mid").notes
    assert len(formats.read_score("~/tune.mid").parts) == 1
    chords.write("C F", "~/chords.mid")
    assert str(chords.read("~/chords.mid")) == "C F"


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.mid").open("wb") as file:
        file.truncate(65 * 2**20)
    with pytest.raises(ReadError, match="too large: the limit is 64 MB"):
        formats.read(tmp_path / "big.mid")


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("rmid.mid", "mid"),
        ("utf16.musicxml", "musicxml"),
        ("zip.mxl", "musicxml"),
        ("nox.abc", "abc"),
    ],
)
def test_content_tells_the_format(tmp_path, name, format):
    copy = shutil.copy(CASES / name, tmp_path / "song.pdf")
    assert formats.detect(Path(copy).read_bytes()) == format
    assert formats.read(copy).notes == formats.read(CASES / name).notes


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.sampled_from([b"", b"MThd", b"RIFF0000RMID", b"PK\3\4", b"<"]), st.binary(max_size=60))
def test_noise_is_a_read_error(start, noise):
    with pytest.raises(ReadError):
        formats.parse(start + noise)


@pytest.mark.parametrize(("name", "format"), [("a.MIDI", "mid"), ("a.b.xml", "musicxml")])
def test_the_ending_picks_the_format(tmp_path, name, format):
    TUNE.write(tmp_path / name)
    assert formats.detect((tmp_path / name).read_bytes()) == format


@pytest.mark.parametrize("name", ["a.mp3", "a"])
def test_an_unknown_ending_lists_the_formats(tmp_path, name):
    with pytest.raises(WriteError, match="mid, musicxml, mxl, abc, svg, wav"):
        TUNE.write(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("links", [True, False])
def test_only_force_replaces_a_file(tmp_path, monkeypatch, links):
    def unsupported(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not links:
        monkeypatch.setattr(Path, "hardlink_to", unsupported)
    path = tmp_path / "a.mid"
    files.save(b"old", path)
    with pytest.raises(WriteError, match="already exists: use --force"):
        files.save(b"new", path)
    assert path.read_bytes() == b"old"
    files.save(b"new", path, force=True)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"new", [path])


def test_a_file_gets_ordinary_permissions(tmp_path):
    (tmp_path / "plain").write_bytes(b"")
    files.save(b"", tmp_path / "saved")
    assert (tmp_path / "saved").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), WriteError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_harms_nothing(tmp_path, monkeypatch, fault, raised):
    def fail(*_):
        raise fault

    path = tmp_path / "a.mid"
    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(raised):
        files.save(b"new", path, force=True)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.parametrize(
    ("name", "cause"), [("no/a.mid", "folder does not exist"), (".", "a folder")]
)
def test_a_place_that_takes_no_file(tmp_path, name, cause):
    with pytest.raises(WriteError, match=cause):
        files.save(b"", tmp_path / name, force=True)


def test_a_program_may_write_again_only_over_its_own_unchanged_file(tmp_path):
    first, second = (formats.parse(b"X:1\nK:C\n" + body) for body in (b"CDEF|", b"GABc|"))
    path = tmp_path / "tune.abc"
    first.write(path)
    second.write(path)
    assert formats.read(path).notes == second.notes
    path.write_text("edited by hand")
    with pytest.raises(WriteError, match="already exists"):
        first.write(path)
    assert path.read_text() == "edited by hand"
