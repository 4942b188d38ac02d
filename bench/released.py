"""The last release, built from git, so that a benchmark can time it beside today's code."""

import functools
import os
import subprocess
import sys
from pathlib import Path

from figureground._base.native import INSTRUCTION_SET

RELEASE = "decba7a"

_ROOT = Path(__file__).parents[1]


@functools.cache
def python() -> list[str]:
    """A command that runs Python with the release as `figureground`."""
    source = _ROOT / "build" / f"release-{RELEASE}-{INSTRUCTION_SET}"
    package = source / "installed"
    if not package.is_dir():
        source.mkdir(parents=True, exist_ok=True)
        tree = subprocess.check_output(["git", "archive", RELEASE], cwd=_ROOT)
        subprocess.run(["tar", "-x", "-C", source], input=tree, check=True)
        options = ["--quiet", "--no-deps", "--no-build-isolation", "-Cbuild-dir=build/develop"]
        levels = f"-Ccmake.define.FIGUREGROUND_LEVELS={INSTRUCTION_SET}"
        install = ["-m", "pip", "install", *options, levels, "--target", package, source]
        environment = os.environ | {"CCACHE_BASEDIR": str(source)}
        subprocess.run([sys.executable, *install], env=environment, check=True)
    # Without `site`, an editable install of today's code cannot take the name.
    path = os.pathsep.join([str(package), *filter(lambda p: "site-packages" in p, sys.path)])
    return ["env", f"PYTHONPATH={path}", sys.executable, "-S"]
