"""`python -m figureground.training.matting DATA` replaces the package's matting network."""

from pathlib import Path

import click
import torch

from figureground.models import matting
from figureground.training import export
from figureground.training.matting import train
from figureground.training.matting.network import Deployed, MattingNetwork
from figureground.training.objects.corpus import read_folder


def write_graph() -> None:
    shapes = {"image": (96, 128, 3), "mask": (96, 128), "evidence": (48, 64, 2)}
    inputs = {name: (torch.zeros(shape, dtype=torch.uint8), 0) for name, shape in shapes.items()}
    export.write_graph(Deployed(MattingNetwork()), matting.ARCHITECTURE, inputs, ["cells"])


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--draws", type=click.IntRange(min=1), default=4800, show_default=True)
@click.option("--steps", type=click.IntRange(min=1), default=12_000, show_default=True)
def main(data: Path, draws: int, steps: int) -> None:
    """DATA is laid out as for `figureground train objects`."""
    photos, checkpoint = read_folder(data), Path(f"matting-{draws}-{steps}.pt")
    write_graph()
    network = train(photos, draws=draws, steps=steps, checkpoint=checkpoint, progress=True)
    matting.save(network, matting.SHIPPED)
    checkpoint.unlink()


if __name__ == "__main__":
    main()
