"""Trains the paper's models on equal budgets, and measures them: docs/paper.md.

    python recipes/paper.py runs/corpus runs/paper --split test

The models are written to OUT, and the tables and pictures to OUT/results.
"""

from pathlib import Path

from jobs import Run, Runs, train_all
from results import SHOWN, held_out, parser_for

from motivic.concepts.named import CONCEPTS
from motivic.evaluation.melody.heldout import HeldOut
from motivic.papers.extres.evaluate import Evaluation, Sizes, Study
from motivic.training.checkpoint import ValidationMetrics
from motivic.training.melody.train import PRESETS
from motivic.training.report import PLOT, loss_plot

BETAS = (1.0, 0.8, 0.7, 0.5, 0.3)
#: The baseline that the pictures show.
SHOWN_BETA = 0.5
SPACES = ("residual", "extraction")
#: The seconds of both stages, for each network of the rhythm pair that trains to convergence.
CONVERGED = {"residual": (2100, 900), "extraction": (600, 0)}
#: The seconds for each network of the default preset that it is compared with.
RACE = {"residual": 120, "extraction": 30}
#: These models are slow to run, so fewer phrases are varied.
SIZES = Sizes(phrases=70)


def models(minutes: float) -> dict[str, Runs]:
    """Each model has `minutes`, which an ExtRes model shares between its two networks."""
    found = {
        "converged": {
            f"rhythm-{space}": Run(
                PRESETS["paper-24"], {"seconds": seconds, "annealing": 0.5}, extra
            )
            for space, (seconds, extra) in CONVERGED.items()
        },
        "race": {
            f"rhythm-{space}": Run(PRESETS["default"], {"seconds": seconds})
            for space, seconds in RACE.items()
        },
    }
    for name in ("paper-24", "paper-96"):
        half = Run(PRESETS[name], {"seconds": 30 * minutes})
        found[name] = {f"{concept}-{space}": half for concept in CONCEPTS for space in SPACES}
        for beta in BETAS:
            whole = Run(PRESETS[name], {"seconds": 60 * minutes, "beta": beta})
            found[f"{name}-baseline-{beta}"] = {"baseline-residual": whole}
    return found


def measure(model: str, out: Path, data: HeldOut) -> Evaluation:
    if model == "race" or "baseline" in model:
        return Evaluation({"Table 1": Study(out / model).table_1(data.tunes)})
    preset = "paper-24" if model == "converged" else model
    baseline = out / f"{preset}-baseline-{SHOWN_BETA}"
    return Study(out / model, baselines=[baseline], sizes=SIZES).run(data, shown=SHOWN)


def add_training(evaluation: Evaluation, runs: dict[str, list[ValidationMetrics]]) -> None:
    evaluation.pictures[PLOT] = loss_plot(runs, "nats a beat")
    evaluation.tables["training"] = {
        name: {
            "steps": run[-1].step,
            "seconds": run[-1].seconds,
            "best accuracy": (best := max(run, key=lambda metrics: metrics.accuracy)).accuracy,
            "reached at": best.seconds,
        }
        for name, run in runs.items()
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="for each model")
    parser.add_argument("--only", nargs="+", help="the names of some models")
    arguments = parser.parse_args()
    chosen = models(arguments.minutes)
    chosen = {name: chosen[name] for name in arguments.only or chosen}
    histories = train_all(chosen, arguments.corpus, arguments.out)
    data = held_out(arguments.corpus, arguments.split)
    for model, runs in histories.items():
        evaluation = measure(model, arguments.out, data)
        add_training(evaluation, runs)
        evaluation.save(arguments.out / "results" / model)
        print(f"## {model}\n\n{evaluation}", flush=True)


if __name__ == "__main__":
    main()
