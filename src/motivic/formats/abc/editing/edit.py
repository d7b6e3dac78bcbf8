"""Writing a tune as the ABC file that it came from, with only its changes."""

import codecs
import re
from weakref import WeakKeyDictionary

from motivic.errors import ReadError
from motivic.formats.abc.book import codec_of
from motivic.formats.abc.editing import header
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.notes import with_notes
from motivic.formats.abc.editing.repeats import write_out_repeats
from motivic.formats.abc.editing.transpose import transposed
from motivic.formats.abc.fields import read_part_order
from motivic.formats.abc.write import music_lines
from motivic.formats.notation.edits import CannotEditError, RepeatsDifferError
from motivic.harmony.accompaniment import own_tracks
from motivic.music import Tune
from motivic.music.tune import SourceFile, tidy
from motivic.remarks import warn

#: A command writes many variations of one file, which is read for them only once.
_opened: WeakKeyDictionary[SourceFile, tuple[Document, str]] = WeakKeyDictionary()
_MUSIC_DIRECTIVE = re.compile(r"MIDI|score|staves|motivic:|propagate-accidentals")


def edited(tune: Tune, source: SourceFile) -> bytes:
    """The source file with the tune in it, in the file's own encoding."""
    if source not in _opened:
        codec = _codec(source.data)
        text = source.data.decode(codec, _errors(codec))
        _opened[source] = Document.of(text, source), codec
    original, codec = _opened[source]
    try:
        document, remarks = _edit_music(original, tune)
    except (CannotEditError, ReadError) as cause:
        document, remarks = _write_music_afresh(original, tune, str(cause))
    document = header.with_text_fields(document, tune, source.reading)
    if remarks:
        warn("; ".join(remarks))
    return source.data if document is original else _encoded(document.original, codec)


def _edit_music(original: Document, tune: Tune) -> tuple[Document, list[str]]:
    """Change the key, then the notes, then the marks. Each step reads the text of the last."""
    reading, remarks = original.reading, []
    if tune.sections != reading.sections:
        raise CannotEditError("the tune has new sections")
    document = transposed(original, tune)
    try:
        result, left_out = with_notes(document, tune)
    except RepeatsDifferError as cause:
        document = write_out_repeats(document)
        result, left_out = with_notes(document, tune)
        remarks.append(f"the repeats are written out, since {cause}")
    if result is not original and document.would_hide(tune):
        result = header.with_melody_marked(result)
    if tune.tempos != document.reading.tempos:
        result = header.with_tempos(result, tune)
        if len(tidy(tune.tempos, 0.0)) != len(result.reading.tempos):
            left_out.add("some changes of tempo")
    if header.has_new_dynamics(tune, reading):
        result = header.with_dynamics(result, tune)
    if tune.program != reading.program:
        result = header.with_program(result, tune)
    if _has_other_parts(tune, reading):
        left_out.add("the changes to the other parts")
    if left_out:
        remarks.append(f"left out of the ABC file: {', '.join(sorted(left_out))}")
    return result, remarks


def _has_other_parts(tune: Tune, reading: Tune) -> bool:
    """Whether the tune has accompanying notes at times where the file has none."""
    if tune.accompaniment == reading.accompaniment:
        return False
    known = {tuple(note[1:3] for note in track.notes) for track in reading.accompaniment}
    return any(tuple(note[1:3] for note in t.notes) not in known for t in own_tracks(tune))


def _write_music_afresh(document: Document, tune: Tune, cause: str) -> tuple[Document, list[str]]:
    """Replace the tune's music. Its other fields, comments and the rest of a book stay."""
    music = set(document.reader.music)
    old, is_music = [], False
    for line in document.entry.lines:
        if line.name != "+":
            is_music = line in music or line.name in tuple("KLMQVws")
            is_music |= line.name == "P" and bool(read_part_order(line.value))
            is_music |= line.name == "I" and bool(_MUSIC_DIRECTIVE.match(line.value))
        if is_music:
            old.append(line)
    key = next(line for line in old if line.name in ("K", ""))
    lines, left_out = music_lines(tune)
    patches = [document.without(line) for line in old if line is not key]
    place = document.lines_before(key, lines[:-1])
    patches.append(place._replace(stop=key.stop, text=place.text + lines[-1]))
    lost = " or ".join(["its repeats, slurs and decorations", *left_out])
    remark = f"the music is written afresh, without {lost}, since {cause}"
    return document.patched(patches), [remark]


def _codec(data: bytes) -> str:
    """A codec that writes the file back as it is, and that can hold new text if the file allows."""
    if data.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    return "utf-8" if data.isascii() and b"\0" not in data else codec_of(data)


def _errors(codec: str) -> str:
    return "replace" if codec.startswith(("utf-16", "utf-32")) else "surrogateescape"


def _encoded(text: str, codec: str) -> bytes:
    """The text's bytes, with an ABC escape for any new character that the codec lacks."""
    try:
        return text.encode(codec, _errors(codec))
    except UnicodeEncodeError:
        missing = (
            c for c in {*text} if not ("\udc80" <= c <= "\udcff" or c.encode(codec, "ignore"))
        )
        escapes = {ord(c): f"\\u{ord(c):04x}" if c <= "\uffff" else f"&#{ord(c)};" for c in missing}
        return text.translate(escapes).encode(codec, _errors(codec))
