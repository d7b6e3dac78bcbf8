"""Telling a file's format by its content, whatever its name."""

import io
import re

from motivic.errors import ReadError

_WANTED = "not MIDI, MusicXML or ABC"
_UNMARKED = f"this is {_WANTED}: ABC needs a K: line, and chord charts go to `motivic chords`"
_AUDIO = f"{_WANTED}: Motivic reads notes, not recordings"
_EXPORT = "export it as MusicXML or MIDI"
_MUSESCORE = f"a MuseScore file: {_EXPORT}"

_SIGNATURES = {
    rb"%PDF": f"a PDF, {_WANTED}",
    rb"RIFF....WAVE": f"WAV audio, {_AUDIO}",
    rb"FORM....AIF": f"AIFF audio, {_AUDIO}",
    rb"ID3|\xff[\xfb\xfa\xf3\xf2\xe3]": f"MP3 audio, {_AUDIO}",
    rb"OggS": f"Ogg audio, {_AUDIO}",
    rb"fLaC": f"FLAC audio, {_AUDIO}",
    rb"....ftyp": f"MP4 audio, video or an image, {_WANTED}",
    rb"\x89PNG": f"a PNG image, {_WANTED}",
    rb"\xff\xd8\xff": f"a JPEG image, {_WANTED}",
    rb"GIF8": f"a GIF image, {_WANTED}",
    rb"RIFF....WEBP": f"a WebP image, {_WANTED}",
    rb"II\*\0|MM\0\*": f"a TIFF image, {_WANTED}",
    rb"\x1f\x8b": f"gzip data, such as an Ableton Live set: unpack it, or {_EXPORT}",
    rb"\x0fSIBELIUS": f"a Sibelius file: {_EXPORT}",
    rb"ENIGMA": f"a Finale file: {_EXPORT}",
    rb".FICHIER GUITAR|BCF[SZ]": f"a Guitar Pro file: {_EXPORT}",
    rb"FLhd": f"an FL Studio project: {_EXPORT}",
    rb"SMF2CLIP": "a MIDI 2.0 clip: export it as a standard MIDI file",
    rb"\{\\rtf": "rich text (RTF): save it as plain text",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself",
}
_ZIP_MEMBERS = {
    ".mscx": _MUSESCORE,
    "NotationMetadata.xml": f"a Finale file: {_EXPORT}",
    ".gpif": f"a Guitar Pro file: {_EXPORT}",
    "[Content_Types].xml": f"an Office document, {_WANTED}",
}
_XML_ROOTS = {
    "musescore": _MUSESCORE,
    "mei": f"an MEI file: {_EXPORT}",
    "svg": f"an SVG image, {_WANTED}",
    "html": f"a web page (HTML), {_WANTED}",
}


def detect(data: bytes) -> str:
    """A file's format: "mid", "musicxml" or "abc". For any other, the error says what it is.

    >>> detect(b"X:1\\nK:G\\nGABc|")
    'abc'
    """
    if re.match(rb"MThd|RIFF....RMID|\0.{127}MThd", data, re.DOTALL):
        return "mid"
    if data.startswith(b"PK\x03\x04"):
        _check_archive(data)
        return "musicxml"
    for signature, description in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            raise ReadError(f"this is {description}")
    if data and b"MThd".startswith(data):
        return "mid"
    # Markup and field names are ASCII, so dropping zero bytes shows them in UTF-16 and UTF-32 too.
    text = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if not text:
        raise ReadError("the file is empty")
    if text.startswith(b"<"):
        if re.search(rb"<(?:!DOCTYPE\s+|\w+:)?(?:score-(?:part|time)wise|opus)", text[:20_000]):
            return "musicxml"
        root = re.search(rb"<([A-Za-z][\w.-]{0,40})[\s>/]", text[:20_000])
        if not root:
            return "musicxml"  # Cut before its first element, as the reader will say.
        name = root[1].decode()
        other = f"XML that holds <{name}>, {_WANTED}"
        raise ReadError(f"this is {_XML_ROOTS.get(name.lower(), other)}")
    if re.search(rb"(?:^|[\r\n])[ \t>]{0,40}(?:%abc|X: *[0-9]|[KL]:[ -~]|M: *[0-9C])", text):
        return "abc"
    if re.search(rb"<score-(?:part|time)wise", text[:20_000]):
        raise ReadError("this is MusicXML with other text above it: remove all before the first <")
    if re.search(rb"\\(?:relative|version|score)\b", text):
        raise ReadError(f"this is a LilyPond file: {_EXPORT}")
    raise ReadError(_UNMARKED)


def is_unmarked(data: bytes) -> bool:
    """Whether a file bears the marks of no format that is known, as plain text doesn't."""
    try:
        detect(data)
    except ReadError as error:
        return str(error) == _UNMARKED
    return False


def _check_archive(data: bytes) -> None:
    import zipfile

    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError):
        raise ReadError("the zip archive (.mxl) is cut short or damaged") from None
    for ending, description in _ZIP_MEMBERS.items():
        if any(name.endswith(ending) for name in names):
            raise ReadError(f"this is {description}")
    if not any(name.lower().endswith((".xml", ".musicxml")) for name in names):
        raise ReadError("this is a zip archive with no MusicXML in it: unpack it first")
