"""Runs docs/recipes.md. A `cat` of a file that does not exist yet makes it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from command import PROGRAM, ROOT, save


def test_recipes():
    pytest.importorskip("polars")
    page = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    sessions = re.findall(r"^```console\n(.*?)^```", page, re.S | re.M)
    assert len(sessions) == page.count("\n## ")
    path = os.pathsep.join([os.path.dirname(PROGRAM), os.path.dirname(sys.executable), os.environ["PATH"]])
    for step in re.split(r"^\$ ", "".join(sessions), flags=re.M)[1:]:
        line, _, expected = step.partition("\n")
        if (shown := re.fullmatch(r"cat (\S+)", line)) and not Path(shown[1]).exists():
            save(shown[1], expected)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PATH": path},
        )
        assert (done.stdout.decode(), done.returncode) == (expected, 0), line
