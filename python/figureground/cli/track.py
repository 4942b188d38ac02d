"""`figureground track`."""

import itertools
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

import figureground as fg
from figureground import annotations
from figureground._base.threads import thread_count
from figureground.batch.recipe import model, named_model
from figureground.cli import options as shared
from figureground.cli.batches import printable
from figureground.extraction.compositing import Layout
from figureground.io import clip_writing, clips, colour, encoding, files

Write = Callable[[int, clips.Frame, list[fg.Cutout]], None]


@click.command("track", short_help="Follow a figure through a video.")
@click.argument("clip", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE|DIR",
    help="A video, or a folder for numbered pictures.",
)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    metavar="L,T,R,B",
    callback=shared.numbers("LEFT,TOP,RIGHT,BOTTOM"),
    help="Around a figure in the first frame; may be repeated.",
)
@click.option(
    "--mask",
    "masks",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="Of a figure in the first frame; may be repeated.",
)
@shared.points_option("figure")
@shared.points_option("ground")
@click.option(
    "--correct",
    "corrections",
    multiple=True,
    metavar="FRAME,ROW,COLUMN,N",
    callback=shared.numbers("FRAME,ROW,COLUMN,N"),
    help="In that frame, from 0, the pixel belongs to figure N, or for 0 to the ground.",
)
@click.option(
    "--write",
    "kind",
    type=click.Choice(("masks", "cutouts")),
    help="Into a folder.  [default: masks; with --background, cutouts]",
)
@shared.background_option
@shared.model_option
@shared.threads_option
@shared.json_option
def command(
    clip: Path,
    output: Path,
    kind: str | None,
    background: str | None,
    corrections: list[Any],
    as_json: bool,
    threads: int | None,
    **hints: Any,
) -> None:
    """Follow figures through CLIP, a video or a folder of pictures. With no hint, its main object.

    A .webm or .mov output has a transparent ground; with --background it may be .mp4 or .mkv too.
    It keeps the clip's timing and sound. In a folder, one figure's masks are white on black, and
    those of several are numbered from 1.

    \b
    Examples:
      figureground track clip.mp4 --box 40,20,380,300 -o masks/
      figureground track clip.mp4 --figure-point 120,200 --background blur -o new.mp4
    """
    start, layout = time.perf_counter(), Layout.checked(background, False, 0)
    files.refuse_to_overwrite(output, clip, *hints["masks"], *filter(None, [background]))
    frames, network = clips.read_frames(clip), model(named_model(hints.pop("model")))
    shown = [next(frames)]

    def pictures() -> Iterator[fg.Picture]:
        for shown[0] in itertools.chain([shown[0]], frames):  # noqa: B020
            yield shown[0].picture

    starts = _starts(shown[0].picture, network, **hints)
    tracker, confidences = fg.track(pictures(), starts, model=network, threads=threads), []
    if any(not 0 <= figure <= len(starts) or number < 0 for number, _, _, figure in corrections):
        raise click.UsageError(
            f"--correct needs a frame from 0, and a figure from 0 to {len(starts)}"
        )
    with _output(output, clip, kind, layout, hints["masks"], thread_count(threads)) as write:
        for number, cutouts in enumerate(
            tqdm(tracker, total=clips.frame_count(clip), unit="frame", leave=False, disable=None)
        ):
            for _, row, column, figure in (c for c in corrections if c[0] == number):
                for index in range(len(cutouts)):
                    side = "figure_points" if index + 1 == figure else "ground_points"
                    cutouts[index] = tracker.correct(index, **{side: [(row, column)]})
            write(number, shown[0], cutouts)
            confidences.append([round(cutout.confidence, 4) for cutout in cutouts])

    lost = sum(not all(each) for each in confidences)
    report = {"input": str(clip), "output": str(output), "frames": len(confidences), "lost": lost}
    report |= {"confidence": confidences, "seconds": time.perf_counter() - start}
    summary = f"{len(confidences):,} frames; a figure is out of sight in {lost:,}"
    click.echo(json.dumps(report) if as_json else f"{printable(str(output))}: {summary}")


def _starts(
    first: fg.Picture, network: Any, boxes: list[Any], masks: list[str], **points: Any
) -> list[Any]:
    """Points go with the one box, or stand for a figure of their own."""
    starts: list[Any] = [annotations.read_mask(path) for path in masks]
    if any(points.values()) and (len(boxes) > 1 or masks):
        raise click.UsageError("points are for one figure, with at most one --box")
    if any(points.values()) or not (boxes or masks):
        return [fg.extract(first, box=next(iter(boxes), None), model=network, **points)]
    return [*boxes, *starts]


@contextmanager
def _output(
    output: Path, clip: Path, kind: str | None, layout: Layout, inputs: list[str], threads: int
) -> Iterator[Write]:
    def composed(frame: clips.Frame, cutouts: list[fg.Cutout]) -> np.ndarray:
        rgba, *others = (cutout.rgba(threads=threads) for cutout in cutouts)
        for other in others:
            rgba = np.where(other[..., 3:] > rgba[..., 3:], other, rgba)
        return layout.composed(
            fg.Picture(frame.picture.pixels, profile=frame.picture.profile), rgba, threads
        )

    def to_picture(number: int, frame: clips.Frame, cutouts: list[fg.Cutout]) -> None:
        files.refuse_to_overwrite(path := output / f"{number:05}.png", *inputs)
        if kind == "cutouts" or layout.background is not None:
            return encoding.write_image(
                path, composed(frame, cutouts), profile=frame.picture.profile
            )
        values = [255] if len(cutouts) == 1 else range(1, len(cutouts) + 1)
        encoding.write_image(
            path,
            np.max([c.mask * np.uint8(v) for c, v in zip(cutouts, values, strict=True)], axis=0),
        )

    def to_video(_number: int, frame: clips.Frame, cutouts: list[fg.Cutout]) -> None:
        pixels = composed(frame, cutouts)
        add(
            np.dstack([colour.to_srgb(pixels[..., :3], frame.picture.profile), pixels[..., 3:]]),
            frame.seconds,
        )

    if not output.suffix or output.is_dir():
        if kind == "masks" and layout.background is not None:
            raise click.UsageError("masks have no --background")
        output.mkdir(parents=True, exist_ok=True)
        yield to_picture
        return
    if kind is not None:
        raise click.UsageError(f"--write is for a folder, and {output} is a video")
    clip_writing.codec_for(output, alpha=layout.background is None)
    output.parent.mkdir(parents=True, exist_ok=True)
    with clip_writing.writing(output, clip, alpha=layout.background is None) as add:
        yield to_video
