"""Changing a score's measures: adding bars, and writing out repeats."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from operator import attrgetter
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.patch import RANKS, Patch, attributes_text
from motivic.formats.musicxml.edit.score import OpenScore, Part, Setup
from motivic.formats.musicxml.markup import block, element
from motivic.formats.musicxml.values import SOUND_SIGNS, read_lyric, read_signs, read_tempo
from motivic.formats.notation.rhythm import split_bar
from motivic.formats.notation.verses import verses_by_pass
from motivic.music import Meter, Tune
from motivic.music.tune import ZERO

_RESTORED = ("divisions", "key", "time", "clef", "transpose")


def partwise(score: OpenScore) -> bytes:
    """A timewise score, with its measures inside its parts instead."""
    patch = score.patch()
    header = [patch.source(child) for child in score.root if child.tag != "measure"]
    parts = []
    for part in score.parts:
        measures = []
        for each in part.measures:
            own = attributes_text({k: v for k, v in each.attrib.items() if k != "id"})
            measures.append("\n".join([f"<measure{own}>", *map(patch.source, each), "</measure>"]))
        parts.append(block("part", measures, id=markup.text(part.measures[0].get("id", ""))))
    root = block(
        "score-partwise", header + parts, version=markup.text(score.root.get("version", "4.0"))
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'.encode()


def lengthened(
    score: OpenScore, bars: tuple[tuple[int, Meter, Fraction], ...], joins: bool
) -> bytes:
    """The score with more bars of rest, each given as its number, its meter and where it starts.

    Only the first can start after its barline. With `joins`, it is added to the last measure.
    """
    patch = score.patch()
    for part in score.parts:
        if len(part.measures) < len(score.written.measures):
            continue
        last, setup = part.measures[-1], part.setups[-1]
        meter, divisions = part.reader.measures[-1].meter, setup.divisions
        closing = [
            each
            for each in last.findall("barline")
            if each.findtext("bar-style") == "light-heavy" and each.find("repeat") is None
        ]
        measures: list[str] = []
        for position, (label, own, start) in enumerate(bars):
            if joins and not position:
                late = score.written.measures[-1].length - part.reader.cursors[-1][-1]
                rests = _rests(part, own, start, divisions)
                part.add_at_end(patch, -1, markup.move(late * divisions), *rests)
                continue
            needed = divisions * ((own.length - start) * divisions).denominator
            changes = element("divisions", markup.decimal_text(needed)) * (needed != divisions)
            changes += markup.time(own) * (own != meter and (meter is not None or own != Meter()))
            if not measures and len(part.measures) - 1 in part.reader.bar_repeats.shown:
                changes += element("measure-style", element("measure-repeat", type="stop"))
            meter, divisions = own, needed
            children = [changes and element("attributes", changes)]
            children += _rests(part, own, start, divisions)
            children += [markup.FINAL_BARLINE] * (position == len(bars) - 1)
            implicit = {"implicit": "yes"} if start else {}
            measures.append(block("measure", children, number=label, **implicit))
        patch.after(last, *measures)
        for each in closing if measures else ():
            patch.remove(*(each.findall("bar-style") if len(each) > 1 else [each]))
    return patch.result()


def _rests(part: Part, meter: Meter, start: Fraction, divisions: Fraction) -> Iterator[str]:
    """Rests on each of a part's staves, from a time in a bar to its end."""
    cuts = sorted({ZERO, start, meter.length})
    pieces = [p for p in split_bar(meter, cuts, [True] * (len(cuts) - 1)) if p.start >= start]
    staves = part.setups[-1].staves
    for staff in range(1, staves + 1):
        yield markup.move((start - meter.length) * divisions * (staff > 1))
        voices = part.voices.get(staff) or Counter([str(staff)])
        voice = markup.voice(voices.most_common(1)[0][0])
        for piece in pieces:
            kind, ratio, _ = markup.value(piece)
            yield element(
                "note",
                "<rest/>" if start else '<rest measure="yes"/>',
                element("duration", markup.decimal_text(piece.duration * divisions)),
                voice,
                kind + ratio if start else "",
                element("staff", staff) * (staves > 1),
            )


def unrolled(score: OpenScore, reading: Tune) -> bytes:
    """The score with a measure for each of the reading's, and no repeats, endings or jumps."""
    patch, played = score.patch(), reading.measures
    passes = Counter(each.written for each in played)
    places = [*bar_places(reading)]
    tempos = dict(reading.tempos)
    for part in score.parts:
        turns, texts, previous = Counter[int](), [], -1
        for position, (start, _, index, _) in enumerate(played):
            if index >= len(part.measures):
                texts.append(element("measure", number=position + 1))
                continue
            copy, measure = score.patch(), part.measures[index]
            _remove_repeats(copy, measure)
            shared = score.written.measures[index]
            verses = verses_by_pass(shared, passes[index], has_repeats=len(passes) < len(played))
            _choose_verses(copy, measure, verses[turns[index]])
            if turns[index]:
                copy.remove_ids(measure)
                copy.remove(*measure.findall("print"))
            if index != previous + 1:
                _restore(copy, part, previous + 1, index)
                if start in tempos and not shared.tempos and part is score.parts[0]:
                    copy.prepend(
                        measure, element("sound", tempo=markup.decimal_text(tempos[start]))
                    )
            label, is_short = places[position]
            copy.set(measure, "number", str(label))
            copy.set(measure, "implicit", "yes" if is_short else None)
            if position == len(played) - 1:
                copy.remove(*(b for b in measure.findall("barline") if b.get("location") != "left"))
                copy.append(measure, markup.FINAL_BARLINE)
            texts.append(copy.result(measure).decode())
            turns[index], previous = turns[index] + 1, index
        if part.measures:
            patch.before(part.measures[0], *texts)
            patch.remove(*part.measures)
    return patch.result()


def bar_places(reading: Tune) -> Iterator[tuple[int, bool]]:
    """Each played measure's bar, counted in playing order, and whether it starts within that."""
    bars = reading.bars
    for measure in reading.measures:
        position = bisect_right(bars, measure.start, key=attrgetter("start")) - 1
        beyond, offset = divmod(measure.start - bars[position].start, bars[position].meter.length)
        yield reading.first_bar + position + beyond, offset > 0


def _remove_repeats(patch: Patch, measure: Element) -> None:
    for child in measure:
        if child.tag == "barline":
            is_final = child.findtext("bar-style") == "light-heavy"
            if is_final or any(mark.tag in ("repeat", "ending", "segno", "coda") for mark in child):
                patch.remove(child)
        elif child.tag in ("direction", "sound") and read_signs(child):
            if not read_tempo(child):
                patch.remove(child)
            patch.remove(
                *child.findall("direction-type/segno"), *child.findall("direction-type/coda")
            )
    for sound in measure.iter("sound"):
        for name in sound.attrib.keys() & {*SOUND_SIGNS, "forward-repeat"}:
            patch.set(sound, name, None)


def _choose_verses(patch: Patch, measure: Element, verses: list[int]) -> None:
    """Keep only the verses that are sung on this pass, numbered from 1."""
    for note in measure.findall("note"):
        for position, lyric in enumerate(note.findall("lyric"), 1):
            if (sung := read_lyric(lyric, position)) and sung.verse in verses:
                patch.set(lyric, "number", str(verses.index(sung.verse) + 1))
                for name in ("time-only", "default-y", "name"):
                    patch.set(lyric, name, None)
            elif sung:
                patch.remove(lyric)


def _restore(patch: Patch, part: Part, left: int, index: int) -> None:
    """After a jump, state what is in force where it lands, if it differs from where it left."""
    measure = part.measures[index]
    opening = [child for child, start, _ in part.timed(index) if not start]
    before, wanted = part.setups[left], part.setups[index].after(opening)
    stated = Setup().after(opening).elements
    changes = []
    for (tag, staff), each in sorted(wanted.elements.items(), key=_attribute_order):
        is_same = tag in _RESTORED and patch.source(
            before.elements.get((tag, staff))
        ) == patch.source(each)
        if is_same and (tag, staff) in stated:
            patch.remove(each)
        elif tag in _RESTORED and not is_same and (tag, staff) not in stated:
            changes.append(patch.source(each))
    if changes:
        patch.prepend(measure, element("attributes", *changes))
    levels = part.reader.levels
    if left and levels[left - 1][-1][1] != (velocity := levels[index][0][1]):
        patch.prepend(measure, element("sound", dynamics=markup.percent(velocity)))


def _attribute_order(entry: tuple[tuple[str, int], Element]) -> tuple[int, int]:
    (tag, staff), _ = entry
    return RANKS["attributes"].get(tag, 0), staff
