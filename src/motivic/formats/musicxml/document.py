"""From a file's bytes to its XML tree, within limits."""

import io
import re
import zipfile
import zlib
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from motivic.errors import ReadError
from motivic.io.text import decode_likeliest, quoted

MAX_UNPACKED_BYTES = 100_000_000
MAX_DEPTH = 100
MAX_ELEMENTS = 3_000_000

_CONTAINER = "META-INF/container.xml"
#: XML forbids these, but some notation programs leave them in lyrics.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
_CUT_SHORT = {
    expat.errors.codes[message]
    for message in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
}


def load(data: bytes) -> Element:
    """The root element of a score, whether zipped or not."""
    root = _parse(_unzip(data) if data.startswith(b"PK") else data)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise ReadError(f"not a MusicXML score: this XML file holds {quoted(root.tag)}")
    return root


def _unzip(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            candidates = [
                name
                for name in names
                if name.lower().endswith((".xml", ".musicxml"))
                and not name.startswith(("META-INF/", "__MACOSX/"))
            ]
            # Containers are often malformed, so one is read only where there is a choice.
            if len(candidates) != 1 and _CONTAINER in names:
                listed = _parse(_unpack(archive, _CONTAINER)).iter("rootfile")
                path = next((entry.get("full-path", "") for entry in listed), "")
                candidates = [path] if path in names else candidates
            if not candidates:
                raise ReadError("this zip archive holds no MusicXML score")
            return _unpack(archive, candidates[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError):
        raise ReadError("the compressed MusicXML file is damaged or cut short") from None
    except RuntimeError:
        raise ReadError("the zip archive is encrypted, or packed in an unknown way") from None


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ReadError("the zip archive is not packed with deflate, as MusicXML must be")
    if member.file_size > MAX_UNPACKED_BYTES:
        raise ReadError(f"the score unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _parse(data: bytes) -> Element:
    """Parse XML without namespaces. Expat fetches nothing, and declared entities are refused."""
    text = decode_likeliest(data)
    content = text.lstrip()
    if not content.startswith("<"):
        raise ReadError(f"not MusicXML: the file starts with {quoted(content)}")
    builder = TreeBuilder()
    depth = elements = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, elements
        depth += 1
        elements += 1
        if depth > MAX_DEPTH:
            raise ReadError(f"the XML is nested deeper than the limit of {MAX_DEPTH}")
        if elements > MAX_ELEMENTS:
            raise ReadError(f"the XML has more than the limit of {MAX_ELEMENTS:,} elements")
        builder.start(tag.rpartition(":")[2] if ":" in tag else tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(name: str, *_: object) -> None:
        raise ReadError(f"the XML declares an entity, {quoted(name)}, and those are not loaded")

    parser = expat.ParserCreate()
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(_CONTROLS.sub(" ", content), True)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(content))
        if error.code in _CUT_SHORT:
            raise ReadError(f"the XML is cut short at line {line}") from None
        raise ReadError(f"malformed XML at line {line}: {expat.ErrorString(error.code)}") from None
    return builder.close()
