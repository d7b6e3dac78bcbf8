import ast
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from melodies import EXAMPLES, HARBOUR, abc

import motivic
from motivic import remarks

FIRST_CALLS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
import motivic

sys.setswitchinterval(1e-5)
tune = motivic.Tune([motivic.Note(60 + 2 * (i % 3), i, 1) for i in range(16)])
calls = [
    lambda: motivic.harmonize(tune),
    lambda: motivic.compose(tune),
    lambda: motivic.chords.next(["C"]),
    lambda: motivic.vary(tune),
    lambda: motivic.motifs(tune),
    lambda: motivic.read(sys.argv[1]).write(sys.argv[2]),
]
together = Barrier(len(calls))
with ThreadPoolExecutor(len(calls)) as pool:
    list(pool.map(lambda call: (together.wait(), call()), calls))
"""


def test_a_programs_first_calls_may_come_from_several_threads(tmp_path):
    command = [sys.executable, "-c", FIRST_CALLS, EXAMPLES / "harbour.abc", tmp_path / "out.svg"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_no_package_imports_its_own_modules_as_it_loads():
    """That can deadlock with a thread that imports the module. `motivic.lazy` is the way."""
    root = Path(motivic.__file__).parent
    eager = set()
    for path in root.glob("*/**/__init__.py"):
        package = ".".join(path.parent.relative_to(root.parent).parts)
        imports = (n for n in ast.parse(path.read_text()).body if isinstance(n, ast.ImportFrom))
        eager |= {package for each in imports if each.module.startswith(package)}
    # `import motivic` itself loads the first, and the second is a program's start.
    assert eager == {"motivic.music", "motivic.cli"}


def test_each_thread_gets_its_own_remarks():
    together = Barrier(2)

    def said(n):
        with remarks.collect() as collected:
            together.wait()
            motivic.vary(abc("D4 C4|"), pitch_range="C4-F4", n=n, seed=1)
            together.wait()
        return collected

    with ThreadPoolExecutor(2) as pool:
        enough, too_many = pool.map(said, (2, 9))
    assert enough == []
    assert [remark.split(":")[0] for remark in too_many] == [
        "found only 3 of the 9 variations asked for"
    ]


def test_indexing_in_threads_leaves_the_warning_filters_alone(tmp_path):
    for number in range(4):
        (folder := tmp_path / str(number)).mkdir()
        HARBOUR.transposed(number).write(folder / "tune.mid")
    motivic.Index(folder)  # so that every library has set its own filters
    before = [*warnings.filters]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(motivic.Index, (tmp_path / str(number) for number in range(3))))
    assert warnings.filters == before


def test_a_warning_names_the_callers_line():
    with pytest.warns(motivic.MotivicWarning) as caught:
        motivic.vary(abc("D4 C4|"), pitch_range="C4-F4", seed=1)
    assert caught[0].filename == __file__
