"""The manual's examples run, and its links lead somewhere."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from skimage import data as samples
from skimage import segmentation

import figureground as fg

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(fg.__path__, "figureground.", onerror=lambda _: None)
    if not re.search(r"\._|\.training", module.name)
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    (tmp_path / "photos").mkdir()
    for name in ("photo.jpg", "photos/cat.jpg"):
        Image.fromarray(samples.chelsea()).save(tmp_path / name)
    Image.fromarray(segmentation.slic(samples.chelsea(), 12).astype("u1")).save(
        tmp_path / "photo-labels.png"
    )
    with av.open(tmp_path / "clip.mp4", "w") as clip:
        video = clip.add_stream("libx264", 25, width=440, height=300)
        for shift in (0, 3, 6):
            pixels = np.ascontiguousarray(samples.chelsea()[:, shift : shift + 440])
            clip.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        clip.mux(video.encode(None))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, workplace):
    variables = {}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), variables)


@pytest.mark.parametrize("name", ["guide.md", "extract.md", "objects.md", "video.md"])
def test_commands_run_and_write_their_output(name, workplace):
    commands = "".join(blocks(ROOT / "docs" / name, "sh")).splitlines()
    assert commands
    for words in map(shlex.split, commands):
        subprocess.run([sys.executable, "-m", *words], check=True)
        output = Path(words[words.index("-o") + 1])
        assert output.is_file() or any(p.suffix in (".png", ".jpg") for p in output.rglob("*")), (
            words
        )


def test_the_reference_lists_every_public_name_and_setting():
    listed = set(re.findall(r"`(?:fg\.)?(\w+)", (ROOT / "docs/api.md").read_text()))
    assert {*fg.__all__, *vars(fg.Settings())} - listed == set()


def test_docstring_examples_run():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 10


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_help_shows_short_signatures_and_the_public_names():
    assert {"segment", "metrics"} <= set(dir(fg))
    assert "importlib" not in dir(fg)
    for module in (fg, fg.metrics):
        for function in filter(inspect.isfunction, (getattr(module, n) for n in module.__all__)):
            assert "numpy._typing" not in str(inspect.signature(function)), function
