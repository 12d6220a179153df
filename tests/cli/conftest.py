"""The command's tests run $KWSCAN (by default build/kwscan), on the device in $KWSCAN_DEVICE if that is set."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
