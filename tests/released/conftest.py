import shutil

import pytest
from released.cases import FIXTURES


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of the files that 0.1.0 wrote, as the working directory, so that no test can change them."""
    copy = shutil.copytree(FIXTURES, tmp_path / "v0_1_0")
    monkeypatch.chdir(copy)
    return copy
