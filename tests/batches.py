"""Runs `figureground segment` in the current folder."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from formats import shapes
from PIL import Image

from figureground.cli import main

COMMAND = [sys.executable, "-m", "figureground", "segment", "--cues=classic", "-o", "out"]
SUFFIXES = [".labels.png", ".overview.jpg", ".record.json", ".ucm.png"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, links and resource limits")


def photo(name, width=40, height=30):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(shapes(height, width)).save(name)
    return name


def invoke(*arguments):
    return CliRunner().invoke(main, [*COMMAND[3:], *arguments], catch_exceptions=False)


def statuses(*arguments):
    report = json.loads(invoke("--json", *arguments).stdout)
    return {os.path.relpath(entry["input"]): entry["status"] for entry in report["photos"]}


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
