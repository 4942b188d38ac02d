"""Draws the README's picture, from public-domain photos."""

from pathlib import Path

from PIL import Image, ImageOps
from skimage import data

import figureground as fg

_WIDTH = 1200
_CAPTION, _MARGINS = 22, 30  # above, and above and below, the overview's panels


def row(photo: Image.Image) -> Image.Image:
    overview = fg.segment(photo).plot()
    cutout = Image.fromarray(fg.extract(photo).rgba())
    cutout = ImageOps.contain(cutout, (overview.width, overview.height - _MARGINS))
    picture = Image.new("RGB", (overview.width + cutout.width, overview.height), "white")
    picture.paste(overview)
    picture.paste(cutout, (overview.width, _CAPTION), cutout)
    return picture.resize((_WIDTH, picture.height * _WIDTH // picture.width), Image.LANCZOS)


def main() -> None:
    rows = [
        row(Image.fromarray(photo))
        for photo in (data.astronaut()[:, 10:440], data.coffee()[:, 82:481])
    ]
    sheet = Image.new("RGB", (_WIDTH, sum(r.height for r in rows)))
    for i, picture in enumerate(rows):
        sheet.paste(picture, (0, sum(r.height for r in rows[:i])))
    sheet.save(Path(__file__).parents[1] / "docs/overview.jpg", quality=88)


if __name__ == "__main__":
    main()
