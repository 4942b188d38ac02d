"""`figureground demo` and `info`."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

import figureground as fg
from figureground._base import native
from figureground.cli import main


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_demo_says_where_its_picture_is(tmp_path):
    result = invoke("demo", "-o", tmp_path / "new", "--cues=classic", "--regions=12")
    assert "12 regions" in result.stdout
    picture, page = (Path(line.split(": ")[1]) for line in result.stdout.splitlines()[1:])
    with Image.open(picture) as image:
        assert min(image.size) > 1000
    assert "astronaut.png" in page.read_text(encoding="utf-8")


def test_the_demo_without_its_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "skimage", None)
    result = invoke("demo")
    assert result.exit_code == 1
    assert "figureground[demo]" in result.stderr


def test_info_describes_this_installation(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    facts = json.loads(invoke("info", "--json").stdout)
    assert facts["version"] == fg.__version__
    assert facts["instruction_set"] == native.INSTRUCTION_SET
    assert facts["spectra"] is native.core.has_spectra
    assert Path(facts["models"]["classic"]).is_file()
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert facts["extras"].keys() == project["optional-dependencies"].keys()
    assert (facts["extras"]["heic"], facts["extras"]["demo"]) == (False, True)
    assert "pip install 'figureground[heic]'" in invoke("info").stdout


@pytest.mark.parametrize("name", ["segment", "view", "demo", "info"])
def test_help_loads_nothing_heavy(name):
    script = f"""if True:
        import sys
        from figureground.cli import main
        main(["{name}", "--help"], standalone_mode=False)
        heavy = {{"scipy", "onnxruntime", "distributed", "tifffile", "imagecodecs", "skimage"}}
        assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
    """
    assert b"--json" in subprocess.check_output([sys.executable, "-c", script])
