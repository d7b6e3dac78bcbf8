"""From a file's bytes to its XML tree, within limits."""

import io
import re
import zipfile
import zlib
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from html import escape
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from motivic.errors import ReadError
from motivic.io.text import decode, quoted

MAX_UNPACKED_BYTES = 100_000_000
MAX_DEPTH = 100
MAX_ELEMENTS = 3_000_000

_TOO_LARGE = f"the score unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes"
_MEDIA_TYPE = b"application/vnd.recordare.musicxml"
_CONTAINER = "META-INF/container.xml"
_CONTAINER_TEXT = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<container><rootfiles><rootfile full-path="{}" '
    'media-type="application/vnd.recordare.musicxml+xml"/></rootfiles></container>\n'
)
_DECLARED_ENCODING = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])(?![Uu][Tt][Ff]-8)[^"']*""")
#: XML forbids these, but some notation programs leave them in lyrics.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
_CUT_SHORT = {
    expat.errors.codes[message]
    for message in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
}


@dataclass(frozen=True)
class Document:
    """An XML file's tree, and where each element lies in its text."""

    #: In UTF-8, whatever the file's encoding was.
    text: bytes
    root: Element
    #: In the order of the elements: where each one's start tag begins, and its end tag if any.
    offsets: tuple[Sequence[int], Sequence[int]]

    @cached_property
    def starts(self) -> dict[Element, int]:
        return dict(zip(self.root.iter(), self.offsets[0], strict=True))

    @cached_property
    def ends(self) -> dict[Element, int]:
        return dict(zip(self.root.iter(), self.offsets[1], strict=True))


def load(data: bytes) -> Document:
    """A score, whether zipped or not."""
    document = _parse(_unzip(data)[1] if data.startswith(b"PK") else data)
    if (tag := document.root.tag) not in ("score-partwise", "score-timewise"):
        raise ReadError(f"not a MusicXML score: this XML file holds {quoted(tag)}")
    return document


def compressed(score: bytes, original: bytes = b"") -> bytes:
    """A score as an .mxl file. If `original` is one, its other members, such as images, stay."""
    name = "score.musicxml"
    members = {"mimetype": _MEDIA_TYPE}
    if original.startswith(b"PK"):
        name = _unzip(original)[0]
        with _opened(original) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ReadError(_TOO_LARGE)
            members = {each: _unpack(archive, each) for each in archive.namelist()}
    if f'full-path="{escape(name)}"'.encode() not in members.get(_CONTAINER, b""):
        members[_CONTAINER] = _CONTAINER_TEXT.format(escape(name)).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for each, content in (members | {name: score}).items():
            method = zipfile.ZIP_STORED if each == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(each), content, method)
    return buffer.getvalue()


@contextmanager
def _opened(data: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError):
        raise ReadError("the compressed MusicXML file is damaged or cut short") from None
    except RuntimeError:
        raise ReadError("the zip archive is encrypted, or packed in an unknown way") from None


def _unzip(data: bytes) -> tuple[str, bytes]:
    """The name and the content of an archive's score."""
    with _opened(data) as archive:
        names = archive.namelist()
        candidates = [
            name
            for name in names
            if name.lower().endswith((".xml", ".musicxml"))
            and not name.startswith(("META-INF/", "__MACOSX/"))
        ]
        # Containers are often malformed, so one is read only where there is a choice.
        if len(candidates) != 1 and _CONTAINER in names:
            listed = _parse(_unpack(archive, _CONTAINER)).root.iter("rootfile")
            path = next((entry.get("full-path", "") for entry in listed), "")
            candidates = [path] if path in names else candidates
        if not candidates:
            raise ReadError("this zip archive holds no MusicXML score")
        return candidates[0], _unpack(archive, candidates[0])


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ReadError("the zip archive is not packed with deflate, as MusicXML must be")
    if member.file_size > MAX_UNPACKED_BYTES:
        raise ReadError(_TOO_LARGE)
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _parse(data: bytes) -> Document:
    """Parse XML without namespaces. Expat fetches nothing, and declared entities are refused."""
    text = decode(data)
    content = text.lstrip()
    if not content.startswith("<"):
        raise ReadError(f"not MusicXML: the file starts with {quoted(content)}")
    builder = TreeBuilder()
    starts, ends = array("q"), array("q")
    unclosed: list[int] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(unclosed) >= MAX_DEPTH:
            raise ReadError(f"the XML is nested deeper than the limit of {MAX_DEPTH}")
        if (count := len(starts)) >= MAX_ELEMENTS:
            raise ReadError(f"the XML has more than the limit of {MAX_ELEMENTS:,} elements")
        unclosed.append(count)
        starts.append(parser.CurrentByteIndex)
        ends.append(0)
        builder.start(tag.rpartition(":")[2] if ":" in tag else tag, attributes)

    def end(tag: str) -> None:
        ends[unclosed.pop()] = parser.CurrentByteIndex
        builder.end(tag)

    def refuse_entity(name: str, *_: object) -> None:
        raise ReadError(f"the XML declares an entity, {quoted(name)}, and those are not loaded")

    parser = expat.ParserCreate("UTF-8")
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    clean = _DECLARED_ENCODING.sub(r"\1UTF-8", _CONTROLS.sub(" ", content)).encode()
    try:
        parser.Parse(clean, True)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(content))
        if error.code in _CUT_SHORT:
            raise ReadError(f"the XML is cut short at line {line}") from None
        raise ReadError(f"malformed XML at line {line}: {expat.ErrorString(error.code)}") from None
    return Document(clean, builder.close(), (starts, ends))
