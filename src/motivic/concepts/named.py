"""The concepts that the ExtRes paper names (sections 1 and 2.5), written as a user would."""

from typing import Any

from motivic.concepts.concept import Concept, StepConcept
from motivic.music import Key

_WAITS = ("_", "r")


def _rhythm(last: int | None, symbol: Any) -> object:
    return symbol if symbol in _WAITS else "x"


def _contour(last: int | None, symbol: Any) -> object:
    if symbol in _WAITS or last is None:
        return _rhythm(last, symbol)
    return "+" if symbol > last else "-" if symbol < last else "="


def _skeleton(last: int | None, symbol: Any) -> object:
    return "_" if symbol in _WAITS or symbol == last else symbol


def _step_leap(last: int | None, symbol: Any) -> object:
    leaps = symbol not in _WAITS and last is not None and abs(symbol - last) > 2
    return f"{_contour(last, symbol)}" * (1 + leaps)


def _chromatic_interval(last: int | None, symbol: Any) -> object:
    return _rhythm(last, symbol) if symbol in _WAITS or last is None else symbol - last


def _diatonic_interval(last: int | None, symbol: Any) -> object:
    if symbol in _WAITS or last is None:
        return _rhythm(last, symbol)
    return _staff_steps(symbol) - _staff_steps(last)


def _diatonic_pitch(last: int | None, symbol: Any) -> object:
    return symbol if symbol in _WAITS else _staff_steps(symbol)


def _staff_steps(pitch: int) -> int:
    """The steps from middle C to a pitch as C major spells it."""
    name = Key().spell(pitch)
    return "CDEFGAB".index(str(name)[0]) + 7 * (name.octave(pitch) - 4)


def _by_name(*concepts: StepConcept) -> dict[str, StepConcept]:
    return {concept.name: concept for concept in concepts}


#: The concepts of the shipped model.
CONCEPTS = _by_name(
    Concept.stepwise("rhythm", _rhythm),
    Concept.stepwise("contour", _contour),
    Concept.stepwise("skeleton", _skeleton),
)
#: All that can be trained by name.
NAMED = CONCEPTS | _by_name(
    Concept.stepwise("step-leap", _step_leap),
    Concept.stepwise("chromatic-interval", _chromatic_interval),
    Concept.stepwise("diatonic-interval", _diatonic_interval, in_key=True),
    Concept.stepwise("diatonic-pitch", _diatonic_pitch, in_key=True),
)
