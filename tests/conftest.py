import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from figureground._base.native import core

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark data. CI must have it; elsewhere its tests skip."""
    folder = Path(os.environ.get("FIGUREGROUND_DATA", Path(__file__).parents[2] / "shared/data"))
    if not (folder / "bsds500").is_dir():
        absent = pytest.fail if os.environ.get("FIGUREGROUND_NO_SKIPS") else pytest.skip
        absent(f"no benchmark data at {folder}; set FIGUREGROUND_DATA")
    return folder


@pytest.fixture
def spectra():
    """The exact solver's name. CI must have it; elsewhere its tests skip."""
    if not core.has_spectra:
        absent = pytest.fail if os.environ.get("FIGUREGROUND_NO_SKIPS") else pytest.skip
        absent("built without Spectra")
    return "spectra"


@pytest.fixture(params=["multilevel", "spectra"])
def solver(request):
    return request.getfixturevalue("spectra") if request.param == "spectra" else request.param


@pytest.fixture
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    paths = [str(Path(path).absolute()) for path in sys.path]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))
    monkeypatch.chdir(tmp_path)
