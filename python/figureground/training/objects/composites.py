"""Made-up views, of what everyday photos seldom show: studios, holes, struts and twins."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from figureground._base.types import Bytes, Floats
from figureground.training.objects import strands
from figureground.training.objects.prompts import point_in

View = tuple[Floats, Floats]  # RGB and alpha, in 0..1


def _over(front: Floats, alpha: Floats, back: Floats) -> Floats:
    return (back + alpha[..., None] * (front - back)).astype(np.float32)


def in_studio(image: Floats, alpha: Floats, random: Generator) -> View:
    """The object on a plain ground, given handles, struts and holes; or those by themselves."""
    side, is_bare = len(alpha), random.random() < 0.12
    y, x = (np.indices(alpha.shape, np.float32) + 0.5) / side
    alpha = ((ndimage.uniform_filter(alpha, 3) - 0.55) * 4).clip(0, 1)  # sheds the old ground's rim
    own = (image * alpha[..., None]).sum(axis=(0, 1)) / (alpha.sum() + 1)
    paint = own if random.random() < 0.5 else random.random(3) * random.random() ** 0.5
    texture = 0.25 * random.random() * (image[::-1] - 0.5) * (random.random() < 0.7)
    paint = (paint + texture).clip(0, 1)
    anchors = [found for _ in range(3) if (found := point_in(alpha > 0.5, random, 1))]
    alpha *= not is_bare
    front = _over(image, np.ceil(alpha), paint)

    def within(distance: Floats, radius: float) -> Floats:
        return ((radius - distance) * side + 0.5).clip(0, 1)

    if anchors and random.random() < 0.2:
        from_hole = np.asarray(np.hypot(y - anchors[0][0], x - anchors[0][1]))
        alpha *= 1 - within(from_hole, random.uniform(0.03, 0.15))
    for count, anchor in enumerate(np.array(anchors)):
        if random.random() > 0.3 and not (is_bare and count == 0):
            continue
        width = 0.004 * 10 ** random.random() * (1 + 2 * is_bare)
        radius = random.uniform(0.08, 0.33)
        if is_bare or random.random() < 0.55:  # a ring
            centre = 0.4 + 0.2 * anchor if is_bare else anchor + radius * random.uniform(-1, 1, 2)
            from_centre = np.hypot((y - centre[0]) * random.uniform(0.7, 1.4), x - centre[1])
            distance = np.abs(from_centre - radius)
        else:  # a strut
            down, across = random.uniform(-0.45, 0.45, 2)
            projected = (y - anchor[0]) * down + (x - anchor[1]) * across
            along = (projected / (down**2 + across**2 + 1e-9)).clip(0, 1)
            distance = np.hypot(y - anchor[0] - along * down, x - anchor[1] - along * across)
        alpha = np.maximum(alpha, within(distance, width))

    paper = random.uniform(0.85, 1.05, 1) if random.random() < 0.6 else random.random(3)
    light = 1 + random.uniform(-0.15, 0.15) * y + random.uniform(-0.1, 0.1) * x
    shadow = ndimage.gaussian_filter(np.roll(alpha, (side // 24, side // 50), (0, 1)), side / 40)
    ground = (light * (1 - shadow * max(random.uniform(-0.5, 0.5), 0)))[..., None] * paper
    return _over(front, alpha, ground.clip(0, 1)), alpha.astype(np.float32)


def with_neighbour(view: View, other: View, random: Generator) -> tuple[Floats, Floats, Floats]:
    """Another object, or this one's twin, in front of it or behind it. Its alpha comes third."""
    (image, alpha), side = view, len(view[1])
    offset = random.uniform(0.08, 0.45, 2) * random.choice([-1, 1], 2) * (0.7, 1) * side
    zoom = random.uniform(0.85, 1.6)
    rows, columns = (np.arange(side) - side / 2 + offset[:, None]) * zoom + side / 2
    seen = np.outer((rows >= 0) & (rows < side), (columns >= 0) & (columns < side))
    places = np.ix_(*(at.astype(int).clip(0, side - 1) for at in (rows, columns)))
    cover = ndimage.uniform_filter(other[1][places] * seen, 2)
    if (cover * alpha).sum() > 0.65 * alpha.sum() or random.random() < 0.35:
        return _over(other[0][places], cover * (1 - alpha), image), alpha, cover * (1 - alpha)
    return _over(other[0][places], cover, image), alpha * (1 - cover), cover


def with_leaves(image: Floats, alpha: Floats, random: Generator) -> View:
    """Leaves or struts, whose gaps are ground. Real labels fill such gaps."""
    growth = strands.LEAVES if random.random() < 0.75 else strands.STRUTS
    colours = image if random.random() < 0.6 else image * (0.2 + random.random(3, np.float32))
    length = random.uniform(0.12, 0.35) * len(alpha)
    over, cover = strands.grown(colours, alpha > 0.5, growth, length, random)
    return over + image * (1 - cover[..., None]), cover + alpha * (1 - cover)


def from_afar(pixels: Bytes, random: Generator) -> Bytes:
    """As few pixels as a small object has, with a truer mask than a teacher gives for one."""
    image, side = Image.fromarray(pixels), int(random.integers(56, 112))
    small = image.resize((side, side), Image.Resampling.BICUBIC)
    return np.asarray(small.resize(image.size, Image.Resampling.BILINEAR))
