"""The overview of a scene: four captioned panels, as in figure 7 of Maire 2010."""

from functools import partial

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont

from figureground._base.native import core
from figureground._base.types import Bytes, Floats, Labels, Shape, Tree
from figureground.drawing import colours, panels
from figureground.io.picture import sampled

_LONGEST_SIDE = 512  # of a panel; all lengths are in pixels
_NARROWEST_COLUMN = 240  # room for a caption and the legend
_GAP, _CAPTION_HEIGHT, _FONT_SIZE = 8, 22, 13
_LEGEND_SIZE = (96, 9)
_PAPER, _TEXT, _MASKED = (255, 255, 255), (40, 44, 52), (222, 224, 228)
_OUTLINE_OPACITY = 0.45  # on each side of a boundary


def overview(
    image: Bytes,
    profile: bytes | None,
    leaves: Labels,
    tree: Tree,
    regions: Labels,
    mean_order: Floats,
) -> Image.Image:
    """The photo, its hierarchy's boundaries, `regions` in their mean colours, and their order."""
    shape = _panel_shape(*leaves.shape)
    labels, leaves = (sampled(m, shape) for m in (regions, leaves))
    strength = panels.lines(leaves, partial(core.levels_between, tree))
    outlines = panels.lines(labels, lambda *_: _OUTLINE_OPACITY)

    def outlined(fills: np.ndarray, line: str) -> Image.Image:
        picture = panels.painted(labels, np.vstack([_MASKED, fills]).astype(np.uint8))
        picture.paste(line, mask=outlines)
        return picture

    count = len(mean_order) - 1
    sums = core.region_byte_sums(regions, count, image, 1)[1:]  # area, then colour
    mean_colours = colours.shown((sums[:, 1:] / sums[:, :1]).round(), profile)
    pictures = {
        "Photo": panels.photo(image, profile, shape),
        "Boundaries": ImageChops.invert(strength).convert("RGB"),
        f"{count:,} region{'s' * (count != 1)}": outlined(mean_colours, "white"),
        "Order": outlined(colours.order_colours(mean_order[1:], sums[:, 0]), "black"),
    }
    if not labels.all():
        masked = Image.fromarray(labels == 0)
        for name in ("Photo", "Boundaries"):
            pictures[name].paste(_MASKED, mask=masked)
    return _sheet(pictures, shape)


def objects_sheet(image: Bytes, profile: bytes | None, labels: Labels, count: int) -> Image.Image:
    """The photo, and its objects tinted from back to front and numbered."""
    shape = _panel_shape(*labels.shape)
    labels, photo = sampled(labels, shape), panels.photo(image, profile, shape)
    tints = colours.ramp(np.arange(count + 1) / max(count, 1))
    tints[0] = _PAPER
    tinted = Image.blend(photo, panels.painted(labels, tints), 0.6)
    tinted.paste("black", mask=panels.lines(labels + 1, lambda *_: _OUTLINE_OPACITY))
    draw, font = ImageDraw.Draw(tinted), ImageFont.load_default(_FONT_SIZE)
    for label in np.unique(labels[labels > 0]):
        pixels = np.argwhere(labels == label)
        row, column = pixels[np.abs(pixels - pixels.mean(axis=0)).sum(axis=1).argmin()]
        place = float(column), float(row)
        draw.text(place, str(label), _PAPER, font, "mm", stroke_width=2, stroke_fill=_TEXT)
    return _sheet({"Photo": photo, f"{count} object{'s' * (count != 1)}": tinted}, shape)


def _panel_shape(height: int, width: int) -> Shape:
    if zoom := _LONGEST_SIDE // max(height, width):
        return height * zoom, width * zoom
    return panels.shrunk_to_fit((height, width), _LONGEST_SIDE)


def _sheet(pictures: dict[str, Image.Image], shape: Shape) -> Image.Image:
    """Lay out the panels, with the order's legend over the last."""
    columns = 2 if shape[1] >= shape[0] else len(pictures)
    width = max(shape[1], _NARROWEST_COLUMN)
    step_x, step_y = width + _GAP, shape[0] + _CAPTION_HEIGHT + _GAP
    size = columns * step_x + _GAP, len(pictures) // columns * step_y
    sheet = Image.new("RGB", size, _PAPER)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(_FONT_SIZE)

    for index, (caption, picture) in enumerate(pictures.items()):
        left, top = _GAP + index % columns * step_x, index // columns * step_y + _CAPTION_HEIGHT
        baseline = top - 6
        draw.text((left, baseline), caption, _TEXT, font, anchor="ls")
        draw.rectangle((left - 1, top - 1, left + shape[1], top + shape[0]), outline=_MASKED)
        sheet.paste(picture, (left, top))

    draw.text((left + width, baseline), "front", _TEXT, font, anchor="rs")
    start = left + width - round(font.getlength("front ")) - _LEGEND_SIZE[0]
    ramp = Image.fromarray(colours.ramp([np.linspace(0, 1, _LEGEND_SIZE[0])]))
    sheet.paste(ramp.resize(_LEGEND_SIZE), (start, baseline - _LEGEND_SIZE[1]))
    draw.text((start, baseline), "back ", _TEXT, font, anchor="rs")
    return sheet
