"""Checks an installed figureground through its command, in the current folder.

EXPECT_INFO may hold JSON for some of the fields that `figureground info --json` must give.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

import figureground as fg


def run(*arguments: str) -> str:
    return subprocess.run(
        ["figureground", *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    return (a & b).sum() / (a | b).sum()


info = json.loads(run("info", "--json"))
for field, expected in json.loads(os.environ.get("EXPECT_INFO", "{}")).items():
    assert info[field] == expected, (field, info[field])
for name in ("py.typed", "_core.pyi", "models/NOTICE"):
    assert (Path(fg.__file__).parent / name).is_file(), name

rows, columns = np.mgrid[:160, :200]
disc = np.hypot(rows - 80, columns - 100) < 45
noise = np.random.default_rng(0).normal(0, 4, (*disc.shape, 3))
Image.fromarray(np.uint8(np.where(disc[..., None], (220, 60, 40), (60, 120, 90)) + noise)).save(
    "disc.png"
)

for cues in ("learned", "classic"):
    run("segment", "disc.png", "-o", cues, "--cues", cues, "--regions", "2")
    labels = np.asarray(Image.open(f"{cues}/disc.png.labels.png"))
    assert overlap(labels == labels[80, 100], disc) > 0.9, cues
run("extract", "disc.png", "-o", "cutout.png", "--box", "45,25,155,135")
assert overlap(np.asarray(Image.open("cutout.png"))[..., 3] > 127, disc) > 0.9
print(f"Works on Python {info['python']}, NumPy {np.__version__}, with {info['instruction_sets']}")
