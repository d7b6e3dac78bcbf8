import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = [
    pytest.param(code, id=f"{page}-{index}")
    for page in (
        "README.md",
        *(f"docs/{name}.md" for name in ("guide", "chords", "songs", "similarity")),
    )
    for index, code in enumerate(
        re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_without_warnings(code, tmp_path, monkeypatch, recwarn):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert not recwarn.list
