import os
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()


def test_the_first_command_prints_what_is_shown():
    arguments = re.search(r"tools/setup && build/kwscan (.*)", README)[1]
    program = os.environ.get("KWSCAN", ROOT / "build/kwscan")
    done = subprocess.run([program, *shlex.split(arguments)], cwd=ROOT, capture_output=True, text=True, check=True)
    shown = re.search(r"```text\n(.*?)```", README, re.S)[1]
    assert [line.split("\t") for line in done.stdout.splitlines()] == [
        re.split("  +", line) for line in shown.splitlines()
    ]
