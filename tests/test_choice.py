import numpy as np
import pytest

import figureground as fg
from figureground.extraction import choice
from figureground.extraction.boxes import Box, frame
from figureground.extraction.look import Look
from figureground.extraction.window import Pyramid, Window

SHAPE = 200, 300
PYRAMID = Pyramid(fg.read_image(np.zeros((*SHAPE, 3), np.uint8)))
PERSON, SHIRT, ASIDE = Box(100, 40, 160, 160), Box(100, 70, 160, 110), Box(200, 50, 240, 90)


def mask_of(box):
    mask = np.zeros(SHAPE, bool)
    mask[box.slices] = True
    return mask


def seen(thing, view=None, expected_iou=2.0):
    window = Window.of(PYRAMID, view or frame(SHAPE), (96, 96), 1)
    log_odds = np.where(window.nearest(mask_of(thing)), np.float32(8), np.float32(-8))
    return Look(window, log_odds, expected_iou, np.float32([1, 0, 0]))


def test_a_look_covers_the_same_pixels_from_any_box_and_none_beyond_its_view():
    found = seen(PERSON, Box(88, 20, 184, 116))
    expected = mask_of(PERSON._replace(bottom=116))
    assert np.array_equal(found.covers(frame(SHAPE), SHAPE), expected)
    assert found.cut_sides == 1


def test_overlaps_between_views_are_those_of_the_boxes():
    things = PERSON, SHIRT, ASIDE
    ious, inside = choice._overlaps([seen(box, box.grown(0.3, SHAPE)) for box in things])
    assert ious == pytest.approx(
        np.array([[a.overlap(b) for b in things] for a in things]), abs=0.03
    )
    assert inside[:2, :2] == pytest.approx(np.array([[1, 1 / 3], [1, 1]]), abs=0.03)


def test_a_sure_whole_is_chosen_over_its_part_and_drawn_by_the_closer_look():
    near_person, near_shirt = (seen(box, box.grown(0.3, SHAPE)) for box in (PERSON, SHIRT))
    found, _ = choice.blended([seen(PERSON), seen(SHIRT)], [near_shirt, near_person])
    assert found.window is near_person.window
    assert np.array_equal(found.mask, near_person.mask)


def test_looks_that_found_nothing_give_nothing():
    nothing = [seen(Box(0, 0, 0, 0)) for _ in range(3)]
    found, agreement = choice.blended(nothing[:1], nothing[1:])
    assert not found.mask.any()
    assert np.isfinite(agreement)
