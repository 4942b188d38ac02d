import io

import numpy as np
import pytest
from PIL import Image
from scenes import COLOURS, cards

import figureground as fg
from figureground.drawing import colours


def panels_of(sheet, height, width):
    """The four panels of a landscape sheet, found by the photo's own colours."""
    pixels = np.asarray(sheet).astype(int)
    top, left = np.argwhere((pixels == COLOURS[0]).all(axis=2))[0]
    down, across = len(pixels) // 2, (pixels.shape[1] - left) // 2
    corners = [(top + y, left + x) for y in (0, down) for x in (0, across)]
    return [pixels[y : y + height, x : x + width] for y, x in corners]


@pytest.mark.parametrize(("scale", "zoom"), [(1, 8), (8, 1), (32, 0.25)])
def test_the_panels_show_the_scene(scale, zoom):
    scene, depth = cards(scale)
    photo, boundaries, means, order = panels_of(scene.plot(), 384, 512)
    shown = cards(8)[1]
    assert shown.shape == tuple(zoom * side for side in depth.shape)

    # Each line lies on the crack: one pixel of it on either side.
    padded = np.pad(shown, 1, "edge")
    neighbours = [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]
    on_line = (np.array(neighbours) != shown).any(axis=0)
    np.testing.assert_array_equal(boundaries[..., 0] < 255, on_line)
    assert set(np.unique(boundaries)) == {255, 255 - round(0.6 * 255), 255 - round(0.8 * 255)}

    assert np.abs(photo - COLOURS[shown])[~on_line].mean() < 0.5
    np.testing.assert_array_equal(means[~on_line], COLOURS[shown][~on_line])
    back_to_front = np.array(colours.ORDER_COLOURS)[[0, 3, 6]]
    np.testing.assert_array_equal(order[~on_line], back_to_front[shown][~on_line])
    red, _, blue = back_to_front.T
    assert blue[0] > 2 * red[0]
    assert red[2] > 2 * blue[2]


def test_the_given_cut_is_drawn():
    scene, _ = cards()
    means = panels_of(scene.plot(scene.regions(n_regions=1)), 384, 512)[2]
    assert (means == scene.image.mean(axis=(0, 1)).round()).all()
    with pytest.raises(ValueError, match="regions has shape"):
        scene.plot(cards(2)[0].regions())


def test_masked_pixels_are_blank_in_every_panel():
    kept = np.ones((48, 64), bool)
    kept[:, 40:44] = False
    panels = panels_of(cards(mask=kept)[0].plot(), 384, 512)
    assert len({tuple(c) for panel in panels for c in panel[:, 320:352].reshape(-1, 3)}) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (3, 5000), (5000, 3), (70, 50)])
def test_any_shape_gives_a_picture_of_bounded_size(shape):
    scene = fg.segment(np.zeros(shape), cues=fg.Cues(np.zeros(shape)), threads=1)
    with Image.open(io.BytesIO(scene._repr_png_())) as picture:
        assert max(picture.size) < 2100
        assert picture.width * picture.height < 1_200_000


def test_a_speck_does_not_use_up_the_colour_scale():
    order, ramp = np.array([0, 1, 9.0]), np.array(colours.ORDER_COLOURS)
    np.testing.assert_array_equal(colours.order_colours(order, np.r_[600, 399, 1]), ramp[[0, 6, 6]])
    np.testing.assert_array_equal(colours.order_colours(order[1:], np.r_[999, 1]), ramp[[0, 6]])


def test_results_print_in_one_line_and_a_cutout_shows_in_a_notebook():
    scene = fg.segment(cards()[0].image, keep_stages=True)
    cutout = fg.extract(scene, box=(20, 16, 60, 44))
    parts = (scene.hierarchy, scene.regions(), scene.cues, scene.embedding, cutout.colours)
    for result in (scene, cutout, *parts):
        assert type(result).__name__ in repr(result)
        assert len(repr(result)) < 80
    np.testing.assert_array_equal(Image.open(io.BytesIO(cutout._repr_png_())), cutout.rgba())
