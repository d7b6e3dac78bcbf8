"""Trains the melody language model on the corpus of language_corpus.py. It resumes if stopped.

python recipes/language.py runs/language src/motivic/melody/language/weights
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from corpora import load_split

from motivic.melody.language.copies import CopyFilter
from motivic.music import Tune
from motivic.training.distributed import Distributed
from motivic.training.language.export import export
from motivic.training.language.melodies import RESCALINGS, Melody, rescaled, without_repeats
from motivic.training.language.network import Config, Network
from motivic.training.language.task import LanguageTask, Losses
from motivic.training.loop import Schedule, progress_bar, train

#: Each source's style, and its share of the excerpts.
SOURCES = {
    "pop909-structure": ("pop", 0.18),
    "openscore-lieder": ("lied", 0.2),
    "openewld": ("jazz", 0.06),
    "pdsa-subset": (None, 0.015),
    "openhymnal": ("hymn", 0.025),
    "english-songs": ("folk", 0.125),
    "english-dances": ("dance", 0.08),
    "tune-books": ("dance", 0.095),
    "cre": ("dance", 0.055),
    "openscore-quartets": ("classical", 0.165),
}
#: The share of a tune's excerpts that have their note values scaled.
RESCALED = 0.18
DROPOUT = 0.07
EXCERPTS_A_STEP = 22
#: The steps of each cycle of the learning rate, and the share of its weights in the average that
#: is kept. Longer training does not lower the validation loss: the data is the limit.
CYCLES = ((4_600, 0.2), (10_300, 0.8))


def versions(tune: Tune, style: str | None, random: np.random.Generator) -> dict[Melody, float]:
    """The forms in which a tune is learned, and the share of each."""
    # Played-out repeats cost time and teach the model to loop, so most are left out.
    short = without_repeats(tune) if style in ("dance", "folk") else tune
    forms = {Melody.of(short, style): 1.0}
    if len(short.notes) < len(tune.notes):
        forms[Melody.of(tune, style)] = 0.2
    if len(tune.meters) == 1 and (choices := RESCALINGS.get(tune.meter)):
        # A pop song in 2/4 would be of no use.
        factor, meter = choices[0 if style == "pop" else random.integers(len(choices))]
        forms[Melody.of(rescaled(short, factor, meter), style)] = RESCALED / (1 - RESCALED)
    return {melody: share / sum(forms.values()) for melody, share in forms.items()}


def weighted_melodies(folder: Path) -> dict[Melody, float]:
    random, weighted = np.random.default_rng(0), dict[Melody, float]()
    for source, tunes in load_split(folder, "train").items():
        style, share = SOURCES[source]
        sizes = np.sqrt([len(tune.notes) for tune in tunes])
        for tune, size in zip(tunes, share * sizes / sizes.sum(), strict=True):
            weighted |= {each: size * part for each, part in versions(tune, style, random).items()}
    return weighted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    weighted = weighted_melodies(arguments.corpus)
    validation = [
        Melody.of(tune)
        for source, tunes in load_split(arguments.corpus, "validation").items()
        for tune in tunes[:: max(round(len(tunes) / (100 * SOURCES[source][1])), 1)]
    ]
    torch.manual_seed(0)
    losses = Losses(network := Network(Config()))
    network.transformer.dropout = DROPOUT
    task = LanguageTask(losses, [*weighted], [*weighted.values()], validation, EXCERPTS_A_STEP)
    average = {name: torch.zeros_like(value) for name, value in network.state_dict().items()}
    for cycle, (steps, share) in enumerate(CYCLES, 1):
        schedule = Schedule(steps, learning_rate=4.5e-3, validations=25, seed=cycle)
        checkpoint = arguments.corpus / f"language-{cycle}.safetensors"
        with progress_bar(f"language model, cycle {cycle}", quiet=False) as watch:
            train(losses, task, schedule, checkpoint, Distributed(), on_progress=watch)
        for name, value in network.state_dict().items():
            average[name] += share * value
    network.load_state_dict(average)
    corpora = load_split(arguments.corpus, "train").values()
    export(network, CopyFilter.of(tune.notes for tunes in corpora for tune in tunes), arguments.out)


if __name__ == "__main__":
    main()
