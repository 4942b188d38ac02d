"""Precision-recall curves."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from figureground.metrics.boundary import BoundaryScores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ISO_F_COLOUR = "#7a9a7a"


def blank_figure() -> Figure:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ImportError("plots need matplotlib: `pip install 'figureground[plot]'`") from error
    return Figure(figsize=(6, 6), dpi=150, layout="constrained")


def plot_precision_recall(scores: Mapping[str, BoundaryScores]) -> Figure:
    """A matplotlib figure of each named curve, best first, over lines of equal F.

    A dot marks each ODS. Write the figure with its `savefig`.
    """
    if not isinstance(scores, Mapping) or not scores:
        raise TypeError(f"scores is {scores!r:.40}, expected a dict from names to BoundaryScores")
    figure = blank_figure()
    axes = figure.subplots()
    for f in np.arange(1, 10) / 10:
        recall = np.geomspace(f / (2 - f), 1, 100)
        precision = f * recall / (2 * recall - f)
        axes.plot(recall, precision, color=_ISO_F_COLOUR, linewidth=0.5)
        axes.text(1.01, precision[-1], f"F {f:g}", color=_ISO_F_COLOUR, size=8, va="center")

    for name, curve in sorted(scores.items(), key=lambda item: -item[1].ods):
        detected = curve.counts[..., 3].any(axis=0)  # with nothing detected, precision is undefined
        label = f"[F = {curve.ods:.3f}] {name}"
        (line,) = axes.plot(curve.recall[detected], curve.precision[detected], label=label)
        axes.plot(curve.best.recall, curve.best.precision, "o", color=line.get_color())

    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", aspect="equal")
    for text in axes.legend(loc="lower left").get_texts():
        text.set_parse_math(False)  # a name with dollar signs is still a name
        text.set_in_layout(False)
    return figure
