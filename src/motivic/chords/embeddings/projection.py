"""A flat map of chord embeddings: the Chord2Vec paper's second future work."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from html import escape

import numpy as np

from motivic import arguments
from motivic.arrays import Floats
from motivic.chords.embeddings import structure, vectors
from motivic.errors import RequestError
from motivic.io.files import PathLike, save_svg
from motivic.music import Chord
from motivic.render.colours import COLOURS
from motivic.runtime.folder import Folder

QUALITIES = ("maj", "m", "7")
_SIZE, _MARGIN, _TOP = 800, 70, 70
_SIGNS = str.maketrans("b#", "♭♯")


@dataclass(frozen=True)
class ChordMap:
    chords: list[Chord]
    #: Each chord's place: x to the right and y up, from -1 to 1.
    points: list[tuple[float, float]]
    #: The share of the embeddings' variation from root to root that the two axes show.
    shown: float
    #: What the whole embeddings capture, by the measures of `structure.measure`.
    captures: dict[str, float]

    @classmethod
    def of(cls, embed: structure.Embed, qualities: Sequence[str] = QUALITIES) -> "ChordMap":
        """The first two principal components, with each quality's own mean taken away.

        Otherwise quality would take an axis, and put chords on all twelve roots in one spot.
        """
        kinds = list(dict.fromkeys(map(_on_c, qualities)))
        arguments.whole("the number of qualities", len(kinds), 1, len(COLOURS))
        vectors = structure.in_every_key(embed, [*map(str, kinds)])
        centred = (vectors - vectors.mean(1, keepdims=True)).reshape(12 * len(kinds), -1)
        axes, sizes, _ = np.linalg.svd(centred, full_matrices=False)
        places = (axes[:, :2] * sizes[:2]) @ np.array([1, 1j])
        # The first chord goes to the top, and its dominant to the right.
        places = places * 1j * np.exp(-1j * np.angle(places[0])) / np.abs(places).max()
        x = places.real * (1 if places[7].real >= 0 else -1)
        return cls(
            [kind.transposed(step) for kind in kinds for step in range(12)],
            [*zip(x.round(4).tolist(), places.imag.round(4).tolist(), strict=True)],
            float(np.square(sizes[:2]).sum() / np.square(sizes).sum()),
            structure.measure(embed),
        )

    def write(self, path: PathLike, *, force: bool = False) -> None:
        """Write the map as SVG."""
        save_svg(self.svg(), path, force=force)

    def _repr_svg_(self) -> str:
        return self.svg()

    def svg(self) -> str:
        dots = np.array(self.points) * (1, -1) * (_SIZE / 2 - _MARGIN) + _SIZE / 2 + (0, _TOP)
        names = [str(chord).translate(_SIGNS) for chord in self.chords]
        marks = []
        for index, (x, y, to_x, to_y) in enumerate(np.hstack([dots, _labels(dots, names)])):
            colour = COLOURS[index // 12]
            marks += [
                f'<path d="M{x:.0f} {y:.0f}L{to_x:.0f} {to_y:.0f}" stroke="#ccc"/>',
                f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="{colour}"/>',
                f'<text x="{to_x:.0f}" y="{to_y + 6:.0f}" fill="{colour}" font-size="17" '
                f'stroke="white" stroke-width="6" paint-order="stroke">'
                f"{escape(names[index])}</text>",
            ]
        figures = " · ".join(f"{name} {value:.2f}" for name, value in self.captures.items())
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_SIZE}" height="{_SIZE + _TOP}" '
            f'viewBox="0 0 {_SIZE} {_SIZE + _TOP}" font-family="sans-serif" text-anchor="middle">'
            '<title>Chord map</title><rect width="100%" height="100%" fill="white"/>'
            f'<text x="{_SIZE // 2}" y="34" font-size="22">Chords by how they are used</text>'
            f'<text x="{_SIZE // 2}" y="58" font-size="14" fill="#555">{figures} · '
            f"the map shows {self.shown:.0%} of the variation</text>"
            f"{''.join([*marks[::3], *marks[1::3], *marks[2::3]])}</svg>\n"
        )


def chord_map(qualities: str | Sequence[str] = QUALITIES, *, model: Folder = None) -> ChordMap:
    """A map of the chords of some qualities, such as `"m7"`, on all twelve roots."""
    return ChordMap.of(partial(vectors.embed, model=model), arguments.several(qualities))


def _on_c(quality: str) -> Chord:
    try:
        return Chord.parse(f"C {quality}")
    except RequestError:
        raise RequestError(f"{quality!r} is not a quality: give one like maj, m or m7b5") from None


def _labels(dots: Floats, names: Sequence[str]) -> Floats:
    """For each dot, the nearest place for its name that covers no dot and no other name."""
    angles = np.radians([0, 35, -35, 70, -70, 110, -110, 145, -145, 180])
    boxes = [np.array([*dot, 6, 6]) for dot in dots]  # centres and half sizes
    for dot, name in zip(dots, names, strict=True):
        half = np.array([5.5 * len(name) + 3, 10])
        outward = np.arctan2(*(dot - dots.mean(0))[::-1]) + angles
        ways = np.stack([np.cos(outward), np.sin(outward)], 1)
        spots = np.vstack([dot + ways * (half + gap) for gap in range(10, 200, 8)])
        taken = np.array(boxes)
        covers = (np.abs(spots[:, None] - taken[:, :2]) < half + taken[:, 2:]).all(2).any(1)
        boxes.append(np.hstack([spots[covers.argmin()], half]))
    return np.array(boxes)[len(dots) :, :2]
