"""A concept as the plain data that a model folder keeps of it."""

import hashlib
import json
from typing import Any

import numpy as np

from motivic.concepts.concept import Concept, StepConcept
from motivic.concepts.symbols import HOLD, PITCH, REST


def as_data(concept: Concept) -> dict[str, Any]:
    """A function of the whole sequence has no table: its labels for one melody stand for it."""
    # Stored models depend on this melody, which has holds, rests, repeats, steps and leaps.
    places = np.arange(384)
    notes = PITCH + 60 + (places // 4) ** 2 // 7 % 17
    symbols = np.where(places**2 % 11 < 4, np.where(places % 13 == 5, REST, notes), HOLD)
    return {
        "labels": list(concept.label_names),
        "in_key": concept.in_key,
        "table": concept.table.ravel().tolist() if isinstance(concept, StepConcept) else None,
        "sample": hashlib.sha256(json.dumps(concept.words(symbols)).encode()).hexdigest(),
    }


def from_data(name: str, data: dict[str, Any]) -> StepConcept | None:
    """The concept again, unless it needs its code."""
    if not data["table"]:
        return None
    table = np.array(data["table"])
    return StepConcept.from_table(name, data["labels"], table, in_key=data["in_key"])
