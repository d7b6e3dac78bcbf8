"""Reading an ABC file: choosing the tune and the voice."""

from collections.abc import Sequence

from motivic.errors import ReadError
from motivic.formats.abc.book import UTF8_DIRECTIVE, Entry, find_tunes
from motivic.formats.abc.tune import TuneReader
from motivic.formats.abc.voice import VoiceReader
from motivic.io.text import one_line, quoted
from motivic.music.score import Score

_MOST_CHOICES_LISTED = 12


def parse(data: bytes, part: str | int | None = None) -> Score:
    """Read a file's first tune, or the tune or voice that `part` names.

    A tune is named by position, `X:` number or title; a voice by id, name or position. A number
    means a tune if the file has several, and otherwise a voice. `3:2` is tune 3's voice 2.
    """
    entries = find_tunes(data)
    reader, voice = choose(entries, part)
    score = reader.score(voice)
    if part is None and len(entries) > 1:
        score.remarks.insert(0, f"the file holds {len(entries)} tunes: read the first")
    return score


def choose(
    entries: Sequence[Entry], part: str | int | None, voice_class: type[VoiceReader] = VoiceReader
) -> tuple[TuneReader, str | None]:
    """Read the tune that `part` names. With it comes the id of the voice, if `part` names one."""
    if part is None:
        return TuneReader(entries[0], voice_class), None
    wanted = str(part).strip()
    entry = _find_tune(entries, wanted)
    if entry and len(entries) > 1:
        return TuneReader(entry, voice_class), None
    tune_name, _, voice_name = wanted.rpartition(":")
    named = None if entry else _find_tune(entries, tune_name)
    reader = TuneReader(named or entries[0], voice_class)
    voice = _find_voice(reader, voice_name.strip() if named else wanted)
    if voice is not None and (named or len(entries) == 1 or not wanted.isdecimal()):
        return reader, voice
    if entry:
        return reader, None

    voices = [f"{name} {each.settings.name}" for name, each in reader.voices.items()]
    choices = f"the voices are {_listed(voices)}"
    if len(entries) > 1 and not named:
        tunes = [f"{position} {entry.title}" for position, entry in enumerate(entries, 1)]
        choices = f"the tunes are {_listed(tunes)}"
    raise ReadError(f"no tune or voice is called {quoted(wanted)}: {choices}")


def split(data: bytes) -> list[bytes]:
    """Each tune of a file as a file of its own, in UTF-8, with the file header's fields."""
    texts = ([line.text for line in entry.header + entry.lines] for entry in find_tunes(data))
    return ["\n".join([UTF8_DIRECTIVE, *lines, ""]).encode() for lines in texts]


def _find_tune(entries: Sequence[Entry], wanted: str) -> Entry | None:
    if not wanted:
        return None
    wanted = wanted.casefold()
    number = wanted.removeprefix("x:").strip().lstrip("0")
    titles = [entry.title.casefold() for entry in entries]
    matches = [entry for position, entry in enumerate(entries, 1) if str(position) == wanted]
    matches += [entry for entry in entries if number and entry.first("X").lstrip("0") == number]
    matches += [entry for entry, title in zip(entries, titles, strict=True) if title == wanted]
    if not matches and len(wanted) > 3 and not wanted.isdecimal():
        matches = [entry for entry, title in zip(entries, titles, strict=True) if wanted in title]
        return matches[0] if len(matches) == 1 else None
    return matches[0] if matches else None


def _find_voice(reader: TuneReader, wanted: str) -> str | None:
    ids = list(reader.voices)
    positions = [str(position) for position in range(1, len(ids) + 1)]
    for names in (ids, [reader.name_of(voice_id) for voice_id in ids], positions):
        for voice_id, name in zip(ids, names, strict=True):
            if name and name.casefold() == wanted.casefold():
                return voice_id
    return None


def _listed(choices: Sequence[str]) -> str:
    more = len(choices) - _MOST_CHOICES_LISTED
    shown = ", ".join(one_line(choice)[:40] for choice in choices[:_MOST_CHOICES_LISTED])
    return f"{shown} and {more} more" if more > 0 else shown
