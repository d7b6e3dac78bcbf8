"""How each network of a model is started and trained, given what the user asked for."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from motivic.concepts import stored
from motivic.concepts.concept import NOTHING, UNSEEN, Concept
from motivic.corpus.beats import Corpus
from motivic.errors import RequestError
from motivic.melody.vae.model import Model
from motivic.training.checkpoint import ValidationMetrics, best_metrics, checkpoint_path
from motivic.training.distributed import Distributed
from motivic.training.loop import progress_bar
from motivic.training.melody import warm_start
from motivic.training.melody.beta_search import largest_beta
from motivic.training.melody.fit import Settings, fit
from motivic.training.melody.network import Vae
from motivic.training.melody.presets import Preset

#: A small folder is soon learned by heart, so a network that already works moves slowly.
_FINE_RATE = 1e-3
#: The networks from which those of a new concept start.
_TEMPLATE = "contour"


class Trained(NamedTuple):
    network: Vae
    beta: float
    history: list[ValidationMetrics]


@dataclass(frozen=True)
class TrainingPlan:
    """All that the networks of one model share."""

    train: Corpus
    validation: Corpus
    preset: Preset
    #: The model to start from, if any.
    base: Model | None
    checkpoints: Path
    #: The budget of each run.
    steps: float = math.inf
    seconds: float = math.inf
    beta: float | None = None
    #: Search for the largest β that keeps this accuracy.
    accuracy: float | None = None
    seed: int = 0
    distributed: Distributed = field(default_factory=Distributed)
    quiet: bool = True

    def labelled(self, concept: Concept) -> Concept:
        """The concept with its alphabet: the base's, or else the labels that the corpus gives."""
        if self.base and self.base.knows(concept):
            return self.base.pair(concept).concept
        labelled = concept if concept.exact else self._with_found_labels(concept)
        if concept is not NOTHING and len({*labelled.label_names} - {UNSEEN}) < 2:
            raise RequestError(f"the concept {concept.name} gives every symbol the same label")
        return labelled

    def _with_found_labels(self, concept: Concept) -> Concept:
        batches = self.preset.batches(self.train, concept, "residual")
        fragments = batches.fragments(np.random.default_rng(0), 1000, batches.lengths[0])
        rows = zip(fragments.keys(), fragments.symbols, strict=True)
        words = {word for key, row in rows for word in concept.for_key(key).words(row.ravel())}
        waits = [word for word in ("_", "r") if word in words]
        return concept.with_labels([*waits, *sorted(words), UNSEEN])

    def run(self, concept: Concept, space: str) -> Trained:
        if self.accuracy is None:
            return self._run(concept, space, self.beta)
        return largest_beta(lambda beta: self._run(concept, space, beta), self.reaches)

    def reaches(self, trained: Trained) -> bool:
        return best_metrics(trained.history).accuracy >= (self.accuracy or 0)

    def _run(self, concept: Concept, space: str, beta: float | None) -> Trained:
        vae, settings = self._start(concept, space, beta)
        name = f"{concept.name}-{space}"
        # Other tunes or settings never resume this run. Another budget does.
        checkpoint = checkpoint_path(
            self.checkpoints,
            name,
            (vae.shape, settings, stored.as_data(concept), self.base and self.base.identity),
            self.train.symbols,
            self.validation.symbols,
        )
        settings = replace(settings, steps=self.steps, seconds=self.seconds)
        batches = (self.preset.batches(c, concept, space) for c in (self.train, self.validation))
        title = f"{name}, β {settings.beta:g}" if self.accuracy else name
        with progress_bar(title, quiet=self.quiet) as on_progress:
            history = fit(
                vae,
                next(batches),
                next(batches),
                settings,
                checkpoint,
                distributed=self.distributed,
                on_progress=on_progress,
            )
        return Trained(vae, settings.beta, history)

    def _start(self, concept: Concept, space: str, beta: float | None) -> tuple[Vae, Settings]:
        settings = replace(self.preset.settings(concept, space), seed=self.seed)
        if beta is not None:
            settings = replace(settings, beta=beta)
        if not self.base:
            return self.preset.network(concept, space, self.seed), settings
        torch.manual_seed(self.seed)
        settings = replace(settings, annealing=0)
        if self.base.knows(concept):
            vae = warm_start.imported(self.base.networks[f"{concept.name}-{space}"])
            if beta is None:
                # The style is in the decoders. A fixed encoder keeps what `amount` means.
                vae.encoder.requires_grad_(False)
                vae.anchor = None
            return vae, replace(settings, learning_rate=_FINE_RATE)
        if not (template := self.base.networks.get(f"{_TEMPLATE}-{space}")):
            raise RequestError(
                f"the model to start from has neither {concept.name} nor {_TEMPLATE}: "
                "start from another, or from scratch"
            )
        return warm_start.adapted(template, self.preset.shape(concept, space)), settings
