"""Initializes and trains each network of a model, as the user's options ask."""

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
from motivic.training.melody.export import load_vae, load_vae_resized
from motivic.training.melody.fit import VaeSettings, fit, prior_nll
from motivic.training.melody.network import Vae
from motivic.training.melody.paper.beta_search import largest_beta
from motivic.training.melody.presets import Preset

#: A network soon overfits a small folder, so fine-tuning has a low learning rate.
_FINE_TUNING_RATE = 1e-3
#: A new concept's networks start from the weights of this concept's.
_TEMPLATE = "contour"


class TrainedNetwork(NamedTuple):
    network: Vae
    beta: float
    history: list[ValidationMetrics]
    #: Before and after training. The paper's decoder has no way to do without its latent.
    prior_nll: tuple[float, float] | None


@dataclass(frozen=True)
class TrainingPlan:
    """The data and options that all the networks of one model are trained with."""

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

    def with_alphabet(self, concept: Concept) -> Concept:
        """The concept with its alphabet: the base model's, or else the labels in the corpus."""
        if self.base and self.base.knows(concept):
            return self.base.pair(concept).concept
        labelled = concept if concept.exact else self._with_corpus_labels(concept)
        if concept is not NOTHING and len({*labelled.label_names} - {UNSEEN}) < 2:
            raise RequestError(f"the concept {concept.name} gives every symbol the same label")
        return labelled

    def _with_corpus_labels(self, concept: Concept) -> Concept:
        sampler = self.preset.sampler(self.train, concept, "residual")
        fragments = sampler.fragments(np.random.default_rng(0), 1000, sampler.lengths[0])
        rows = zip(fragments.keys(), fragments.symbols, strict=True)
        words = {word for key, row in rows for word in concept.for_key(key).words(row.ravel())}
        hold_and_rest = [word for word in ("_", "r") if word in words]
        return concept.with_labels([*hold_and_rest, *sorted(words), UNSEEN])

    def run(self, concept: Concept, space: str) -> TrainedNetwork:
        """Train one network: once, or at each β that the search tries."""
        if self.accuracy is None:
            return self._run(concept, space, self.beta)
        return largest_beta(lambda beta: self._run(concept, space, beta), self.is_accurate)

    def is_accurate(self, trained: TrainedNetwork) -> bool:
        return best_metrics(trained.history).accuracy >= (self.accuracy or 0)

    def _run(self, concept: Concept, space: str, beta: float | None) -> TrainedNetwork:
        vae, settings = self._initialize(concept, space, beta)
        name = f"{concept.name}-{space}"
        # The budget is left out of the checkpoint's name, so a run can resume with another.
        checkpoint = checkpoint_path(
            self.checkpoints,
            name,
            (vae.config, settings, stored.as_data(concept), self.base and self.base.identity),
            self.train.symbols,
            self.validation.symbols,
        )
        settings = replace(settings, steps=self.steps, seconds=self.seconds)
        train = self.preset.sampler(self.train, concept, space)
        validation = self.preset.sampler(self.validation, concept, space)
        title = f"{name}, β {settings.beta:g}" if self.accuracy else name
        before = None if vae.config.fragment else prior_nll(vae, validation)
        with progress_bar(title, quiet=self.quiet) as on_progress:
            history = fit(
                vae,
                train,
                validation,
                settings,
                checkpoint,
                distributed=self.distributed,
                on_progress=on_progress,
            )
        both = None if before is None else (before, prior_nll(vae, validation))
        return TrainedNetwork(vae, settings.beta, history, both)

    def _initialize(
        self, concept: Concept, space: str, beta: float | None
    ) -> tuple[Vae, VaeSettings]:
        settings = replace(self.preset.settings(concept, space), seed=self.seed)
        if beta is not None:
            settings = replace(settings, beta=beta)
        if not self.base:
            return self.preset.network(concept, space, self.seed), settings
        torch.manual_seed(self.seed)
        settings = replace(settings, annealing=0)
        if self.base.knows(concept):
            vae = load_vae(self.base.networks[f"{concept.name}-{space}"])
            if beta is None:
                # Only the decoder learns the style, so that `amount` keeps its meaning.
                vae.encoder.requires_grad_(False)
                vae.auxiliary_head = None
            return vae, replace(settings, learning_rate=_FINE_TUNING_RATE)
        if not (template := self.base.networks.get(f"{_TEMPLATE}-{space}")):
            raise RequestError(
                f"the model to start from has neither {concept.name} nor {_TEMPLATE}: "
                "start from another, or from scratch"
            )
        return load_vae_resized(template, self.preset.config(concept, space)), settings
