"""Exports a run's checkpoints as a model folder.

python recipes/export.py runs/shipped src/motivic/melody/weights
"""

import argparse
from pathlib import Path

from motivic.training.export import export
from motivic.training.fit import load_checkpoint

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    checkpoints = sorted(arguments.run.glob("*.pt"))
    export({path.stem: load_checkpoint(path) for path in checkpoints}, arguments.out)
