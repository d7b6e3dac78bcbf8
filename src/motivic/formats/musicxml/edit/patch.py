"""Changes to the text of an XML document, named by the elements of its tree."""

import re
from collections.abc import Sequence
from html import escape
from xml.etree.ElementTree import Element

from motivic.formats.musicxml.document import Document

_START_TAG = re.compile(rb"""<(?:[^>"']+|"[^"]*"|'[^']*')*+>""")
#: The order that the schema gives the children of the elements that get new ones.
_ORDERS = {
    "note": "grace cue chord pitch unpitched rest duration tie instrument footnote level voice "
    "type dot accidental time-modification stem notehead notehead-text staff beam notations lyric "
    "play listen",
    "attributes": "footnote level divisions key time staves part-symbol instruments clef "
    "staff-details transpose for-part directive measure-style",
    "harmony": "offset footnote level staff",
    "direction": "offset footnote level voice staff sound listening",
    "score-partwise": "work movement-number movement-title identification defaults credit "
    "part-list part",
    "identification": "creator rights encoding source relation miscellaneous",
    "midi-instrument": "midi-program midi-unpitched volume pan elevation",
}
RANKS = {tag: {name: i for i, name in enumerate(order.split())} for tag, order in _ORDERS.items()}
#: The elements whose `id` refers to an instrument. Any other's must be unique.
_REFERRING = {"instrument", "midi-instrument", "midi-device", "play", "instrument-change", "part"}
#: Changes at one place in the text are made in this order.
_AFTER, _BEFORE, _APPEND, _REPLACE = 0, 1, 100, 101


def attributes_text(attributes: dict[str, str]) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())


class Patch:
    """A list of changes. One within a replaced element is dropped, as is a second replacement."""

    def __init__(self, document: Document) -> None:
        self._text, self._starts, self._ends = document.text, document.starts, document.ends
        #: Each change's start, its order, its end negated, its position in this list, and its text.
        self._changes: list[tuple[int, int, int, int, bytes]] = []
        self._attributes: dict[Element, dict[str, str]] = {}
        self._filled: dict[Element, str] = {}

    def source(self, element: Element | None) -> str:
        """An element's text, unchanged."""
        if element is None:
            return ""
        return self._text[self._starts[element] : self._end(element)].decode()

    def replace(self, element: Element, text: str) -> None:
        start = self._starts[element] if text else self._margin(element)
        self._change(start, _REPLACE, self._end(element), text.encode())

    def remove(self, *elements: Element) -> None:
        for element in elements:
            self.replace(element, "")

    def before(self, element: Element, *texts: str, rank: int = 0) -> None:
        place = self._margin(element)
        self._change(place, _BEFORE + rank, place, self._indented(element, texts))

    def after(self, element: Element, *texts: str) -> None:
        place = self._end(element)
        self._change(place, _AFTER, place, self._indented(element, texts))

    def prepend(self, parent: Element, text: str) -> None:
        """Give an element a new first child."""
        if len(parent):
            place = self._margin(parent[0])
            self._change(place, _AFTER, place, self._indented(parent[0], [text]))
        else:
            self._filled[parent] = text + self._filled.get(parent, "")

    def append(self, parent: Element, *texts: str, rank: int = _APPEND) -> None:
        """Give an element new last children."""
        if len(parent):
            place = self._end(parent[-1])
            self._change(place, rank, place, self._indented(parent[-1], texts))
        else:
            self._filled[parent] = self._filled.get(parent, "") + "".join(texts)

    def add(self, parent: Element, tag: str, text: str) -> None:
        """Give an element a child where the schema wants it, ahead of others with its tag."""
        ranks = RANKS[parent.tag]
        rank = ranks[tag]
        for child in parent:
            if ranks.get(child.tag, -1) >= rank:
                self.before(child, text, rank=rank)
                return
        self.append(parent, text, rank=_BEFORE + rank)

    def put(self, parent: Element, tag: str, text: str) -> None:
        """Replace an element's children that have a tag."""
        if old := parent.findall(tag):
            self.replace(old[0], text)
            self.remove(*old[1:])
        elif text:
            self.add(parent, tag, text)

    def set_text(self, element: Element, text: str) -> None:
        """Replace an element's content, which must already be escaped."""
        opening = element.tag + attributes_text(element.attrib) if element.attrib else element.tag
        self.replace(element, f"<{opening}>{text}</{element.tag}>")

    def set(self, element: Element, name: str, value: str | None) -> None:
        """Set an attribute, or with None remove it."""
        attributes = self._attributes.setdefault(element, dict(element.attrib))
        if value is None:
            attributes.pop(name, None)
        else:
            attributes[name] = value

    def remove_ids(self, parent: Element) -> None:
        """Make an element fit to be a copy."""
        for each in parent.iter():
            if "id" in each.attrib and each.tag not in _REFERRING:
                self.set(each, "id", None)

    def result(self, element: Element | None = None) -> bytes:
        """The changed text of the document, or of an element that holds all the changes."""
        for each in self._attributes | self._filled:
            opening = each.tag + attributes_text(self._attributes.get(each, each.attrib))
            if each in self._filled:
                self.replace(each, f"<{opening}>{self._filled[each]}</{each.tag}>")
            else:
                closing = "/>" if self._end(each) == (end := self._opened(each)) else ">"
                self._change(self._starts[each], _REPLACE, end, f"<{opening}{closing}".encode())
        pieces = []
        done, stop = (0, None) if element is None else (self._starts[element], self._end(element))
        for start, _, end, _, text in sorted(self._changes):
            if start >= done:
                pieces += [self._text[done:start], text]
                done = -end
        return b"".join([*pieces, self._text[done:stop]])

    def _change(self, start: int, order: int, end: int, text: bytes) -> None:
        self._changes.append((start, order, -end, len(self._changes), text))

    def _opened(self, element: Element) -> int:
        tag = _START_TAG.match(self._text, self._starts[element])
        assert tag
        return tag.end()

    def _end(self, element: Element) -> int:
        if not element.text and not len(element):
            end = self._opened(element)
            if self._text[end - 2] == ord("/"):
                return end
        return self._text.index(b">", self._ends[element]) + 1

    def _margin(self, element: Element) -> int:
        """Where the white space before an element starts."""
        start = self._starts[element]
        after_tag = self._text.rfind(b">", 0, start) + 1
        return after_tag if self._text[after_tag:start].isspace() else start

    def _indented(self, like: Element, texts: Sequence[str]) -> bytes:
        margin = self._text[self._margin(like) : self._starts[like]]
        return b"".join(margin + text.encode() for text in texts if text)
