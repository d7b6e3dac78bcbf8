"""The table that training ends with: what has changed, on the validation tunes.

Reconstruction is left out. It is nearly perfect before fine-tuning, so it can't show a gain.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from motivic import remarks
from motivic.concepts.concept import NOTHING, Concept
from motivic.errors import RequestError
from motivic.evaluation.melody.naturalness import IntervalTrigrams
from motivic.evaluation.results import Table
from motivic.melody.sample import sample
from motivic.melody.vae.model import Model
from motivic.music import Tune
from motivic.training.checkpoint import ValidationMetrics, best_metrics
from motivic.training.melody.plan import TrainedNetwork

_SAMPLES = 100


def loss_table(
    trained: Mapping[str, TrainedNetwork], language: Sequence[ValidationMetrics] | None
) -> Table:
    """Each network's prior NLL in nats a beat or, if it has none, its validation loss."""
    rows = {}
    for name, run in trained.items():
        if run.prior_nll:
            rows[f"{name}: prior NLL"] = run.prior_nll
        else:
            rows[f"{name}: loss"] = run.history[0].loss, best_metrics(run.history).loss
    if language:
        rows["language model: loss"] = language[0].loss, best_metrics(language).loss
    return {row: {"before": before, "after": after} for row, (before, after) in rows.items()}


def sample_table(
    base: Model | None,
    folder: Path,
    concept: Concept,
    trigrams: IntervalTrigrams,
    tunes: Sequence[Tune],
) -> Table:
    """How each model's samples move, in the meter that most of `tunes` have, beside those tunes."""
    if concept is NOTHING:
        return {}
    meter = Counter(tune.meter for tune in tunes).most_common(1)[0][0]
    models = {"before": base.folder} if base and base.knows(concept) else {}
    columns: dict[str, Sequence[Tune]] = {}
    for name, model in (models | {"after": folder}).items():
        with remarks.collect(), suppress(RequestError):  # Not every meter can be sampled.
            columns[name] = sample(n=_SAMPLES, meter=meter, concept=concept, seed=0, model=model)
    table: Table = {}
    for name, melodies in (columns | {"the tunes": tunes}).items():
        if any(len(tune.notes) > 1 for tune in melodies):
            cost, repeats, leaps = trigrams.measure(melodies)
            density = fmean(len(tune.notes) / len(tune.bars) for tune in melodies)
            measures = {"nats an interval": cost, "repeats": repeats, "leaps": leaps}
            for measure, value in (measures | {"notes a bar": density}).items():
                table.setdefault(f"samples: {measure}", {})[name] = value
    return table
