"""Trains the paper's models on equal budgets, and measures them: docs/results/extres.md.

    python recipes/paper.py runs/corpus runs/paper --split test
    python recipes/paper.py runs/corpus runs/paper --split test --only beat-96 --minutes 5

The models are written to OUT, and the tables and pictures to OUT/results. The same command resumes.
"""

from dataclasses import replace
from pathlib import Path

from jobs import Run, Runs, train_all
from paper_search import ACCURACIES, BASELINE, LEAD_SHEETS, Search, train_searched
from results import SHOWN, held_out, parser_for

from motivic.concepts.named import CONCEPTS
from motivic.concepts.symbols import SLOTS
from motivic.evaluation.melody.heldout import HeldOut
from motivic.papers.extres.evaluate import Evaluation, Sizes, Study
from motivic.training.checkpoint import ValidationMetrics
from motivic.training.melody.train import PRESETS
from motivic.training.report import PLOT, loss_plot

#: The paper's values of β for its baseline, and the one that the pictures show.
BASELINE_BETAS = (1.0, 0.8, 0.7, 0.5, 0.3)
SHOWN_BETA = 0.5
SPACES = ("residual", "extraction")
#: The seconds of both stages, for each network of the rhythm pair that trains to convergence.
CONVERGED = {"residual": (2100, 900), "extraction": (600, 0)}
#: The seconds for each network of the default preset that it is compared with.
RACE = {"residual": 120, "extraction": 30}
#: The seconds of both stages, for each network of the four-bar rhythm pair's long run.
LONG = {"residual": (3600, 5400), "extraction": (1800, 0)}
#: The presets whose β is searched for. They and "long" are trained only if `--only` names them.
SEARCHED = ("beat-24", "beat-96")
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
        "long": {
            f"rhythm-{space}": Run(
                PRESETS["paper-96"], {"seconds": seconds, "annealing": 0.5}, extra
            )
            for space, (seconds, extra) in LONG.items()
        },
        "race": {
            f"rhythm-{space}": Run(PRESETS["default"], {"seconds": seconds})
            for space, seconds in RACE.items()
        },
    }
    for name in ("paper-24", "paper-96"):
        half = Run(PRESETS[name], {"seconds": 30 * minutes})
        found[name] = {f"{concept}-{space}": half for concept in CONCEPTS for space in SPACES}
        for beta in BASELINE_BETAS:
            whole = Run(PRESETS[name], {"seconds": 60 * minutes, "beta": beta})
            found[f"{name}-baseline-{beta}"] = {"baseline-residual": whole}
    return found


def measure(model: str, out: Path, data: HeldOut) -> Evaluation:
    if model in ("race", "long") or "baseline" in model:
        return Evaluation({"Table 1": Study(out / model).table_1(data.tunes)})
    preset = "paper-24" if model == "converged" else model
    baseline = out / f"{preset}-baseline-{SHOWN_BETA}"
    return Study(out / model, baselines=[baseline], sizes=SIZES).run(data, shown=SHOWN)


def measure_searched(
    model: str, searches: dict[str, Search], out: Path, data: HeldOut
) -> Evaluation:
    """Everything on the lead sheets, and Table 1 on all corpora too."""
    baseline = out / f"{model}-baseline"
    study = Study(out / model, baselines=[baseline], sizes=SIZES)
    evaluation = study.run(
        replace(data, corpora={LEAD_SHEETS: data.corpora[LEAD_SHEETS]}), shown=SHOWN
    )
    length = SLOTS * PRESETS[model].fragment
    facts = {}
    for name, search in searches.items():
        row = f"baseline in {baseline}" if name == BASELINE else name.replace("-", " ")
        facts[row] = {"beta": search.chosen.beta, "paper's accuracy": ACCURACIES[name][length]}
    tables = {
        "Table 1, lead sheets": evaluation.tables.pop("Table 1"),
        "Table 1, all corpora": study.table_1(data.tunes),
    }
    for table in tables.values():
        table |= {row: facts[row.rpartition(", T=")[0]] | cells for row, cells in table.items()}
    tables["search: validation accuracy at each beta"] = {
        name: {f"{trial.beta:g}": trial.accuracy for trial in each.trials}
        for name, each in searches.items()
    }
    evaluation.tables = tables | evaluation.tables
    add_training(evaluation, {name: each.first for name, each in searches.items()})
    return evaluation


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
    choices = [*models(1), *SEARCHED]
    parser.add_argument("--only", nargs="+", choices=choices, metavar="MODEL")
    parser.add_argument(
        "--concepts", nargs="+", choices=[*CONCEPTS], default=[*CONCEPTS], help="of a search"
    )
    parser.add_argument(
        "--error-share", type=float, default=0.5, help="a search allows of the paper's error"
    )
    arguments = parser.parse_args()
    corpus, out, fixed = arguments.corpus, arguments.out, models(arguments.minutes)
    names = arguments.only or [name for name in fixed if name != "long"]
    histories = train_all({name: fixed[name] for name in names if name in fixed}, corpus, out)
    data = held_out(corpus, arguments.split)
    for model in names:
        if model in fixed:
            evaluation = measure(model, out, data)
            add_training(evaluation, histories[model])
        else:
            options = arguments.concepts, arguments.minutes, arguments.error_share
            searches = train_searched(model, PRESETS[model], *options, corpus, out)
            evaluation = measure_searched(model, searches, out, data)
        about = Study(out / model, sizes=SIZES).about(f"{corpus}, {arguments.split}", data)
        evaluation.tables = about | evaluation.tables
        evaluation.save(out / "results" / model)
        print(f"## {model}\n\n{evaluation}", flush=True)


if __name__ == "__main__":
    main()
