"""`figureground info`."""

import importlib.util
import json
import platform

import click

import figureground as fg
from figureground._base import native, threads
from figureground.cli.options import json_option
from figureground.models.loading import SHIPPED

_EXTRAS = {  # the modules that each one installs
    "dask": ("distributed",),
    "demo": ("skimage",),
    "heic": ("pillow_heif",),
    "video": ("av",),
    "plot": ("matplotlib",),
    "label": ("bottle",),
    "sklearn": ("sklearn",),
    "train": ("onnx", "onnxscript", "sklearn", "timm", "torch", "transformers"),
}


@click.command("info", short_help="Show the version and what this installation can do.")
@json_option
def command(as_json: bool) -> None:
    """Show the version, the instruction set and threads in use, and what is installed."""
    shipped = {name: str(path) for name, path in SHIPPED.items() if path.is_file()}
    extras = {name: all(map(importlib.util.find_spec, needs)) for name, needs in _EXTRAS.items()}
    facts = {
        "version": fg.__version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "instruction_set": native.INSTRUCTION_SET,
        "instruction_sets": native.INSTRUCTION_SETS,
        "threads": threads.thread_count(None),
        "cores": threads.available_cores(),
        "spectra": native.core.has_spectra,
        "models": shipped,
        "extras": extras,
    }
    if as_json:
        click.echo(json.dumps(facts))
        return

    available = ", ".join(native.INSTRUCTION_SETS)
    lines = {
        "figureground": facts["version"],
        "Python": f"{facts['python']} on {facts['platform']}",
        "Instruction set": f"{native.INSTRUCTION_SET} (available: {available})",
        "Threads": f"{facts['threads']} (cores: {facts['cores']})",
        "Spectra solver": "yes" if facts["spectra"] else "no; install libspectra-dev and rebuild",
        "Models": ", ".join(shipped) or "none",
    }
    for name, installed in extras.items():
        lines[f"Extra {name}"] = "yes" if installed else f"no; pip install 'figureground[{name}]'"
    for label, text in lines.items():
        click.echo(f"{label:<17}{text}")
