from importlib import import_module
from pathlib import Path

import pytest

pytest.importorskip("torch")

from motivic.papers.extres.evaluate import Evaluation
from motivic.training.checkpoint import ValidationMetrics

RECIPES = Path(__file__).parent.parent / "recipes"


@pytest.fixture(autouse=True)
def recipes_as_scripts(monkeypatch):
    monkeypatch.syspath_prepend(RECIPES)


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.glob("*.py")))
def test_a_recipe_imports(name):
    assert Path(import_module(name).__file__).parent == RECIPES


def test_the_papers_recipe_reports_its_training():
    history = [
        ValidationMetrics(0, 0, None, 9, 0, 0.1),
        ValidationMetrics(5, 2, 4, 3, 1, 0.8),
        ValidationMetrics(9, 4, 2, 3, 1, 0.7),
    ]
    import_module("paper").add_training(evaluation := Evaluation(), {"rhythm-residual": history})
    assert evaluation.pictures["loss.png"].startswith(b"\x89PNG")
    assert evaluation.tables["training"] == {
        "rhythm-residual": {"steps": 9, "seconds": 4, "best accuracy": 0.8, "reached at": 2}
    }
