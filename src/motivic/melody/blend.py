"""Concept-axes interpolation (ExtRes section 2.3)."""

from collections.abc import Sequence

from motivic import arguments
from motivic.concepts.concept import Concept
from motivic.melody.blending.inputs import BlendInputs, Position
from motivic.melody.blending.interpolation import Interpolator
from motivic.melody.vae import model as models
from motivic.music import Tune
from motivic.render.notebook import Rows
from motivic.runtime.folder import Folder


def blend(
    a: Tune,
    b: Tune,
    *,
    concept: str | Concept = "contour",
    steps: int = 5,
    seed: int | None = None,
    match_key: bool = False,
    model: Folder = None,
) -> list[list[Tune]]:
    """Make a grid of tunes between two: `grid[row][column]`.

    Columns go from `a`'s concept to `b`'s, and the cells of one share its sequence exactly. Rows
    go from `a`'s residual to `b`'s. `grid[0][0]` is `a` and `grid[-1][-1]` is `b`. Each cell is in
    the nearer tune's key; `match_key` first transposes `b` to the key signature of `a`.

    >>> import motivic
    >>> a, b = motivic.read("examples/lanterns.abc"), motivic.read("examples/harbour.abc")
    >>> grid = motivic.blend(a, b, concept="contour", steps=3, seed=1)
    >>> len(grid), grid[0][0] == a, grid[-1][-1] == b
    (3, True, True)
    """
    steps = arguments.whole("steps", steps, 2, arguments.MOST_STEPS)
    axis = [step / (steps - 1) for step in range(steps)]
    positions = [Position(column, row) for row in axis for column in axis]
    cells = _cells(a, b, positions, concept, seed, match_key, model)
    return Rows(cells[row * steps : (row + 1) * steps] for row in range(steps))


def blend_at(
    a: Tune,
    b: Tune,
    at: tuple[float, float],
    *,
    concept: str | Concept = "contour",
    seed: int | None = None,
    match_key: bool = False,
    model: Folder = None,
) -> Tune:
    """Make the one blend at `(concept, residual)`, each from 0 for `a`'s to 1 for `b`'s."""
    return _cells(a, b, [Position(*arguments.pair("at", at))], concept, seed, match_key, model)[0]


def _cells(
    a: Tune,
    b: Tune,
    positions: Sequence[Position],
    concept: str | Concept,
    seed: int | None,
    match_key: bool,
    model: Folder,
) -> list[Tune]:
    pair, random = models.load(concept, model), arguments.generator(seed)
    inputs = BlendInputs(a, b, pair.concept, match_key=match_key)
    arguments.check_size(len(positions), max(source.grid.beats for source in inputs.sources))
    return Interpolator(pair, inputs, random).cells(positions)
