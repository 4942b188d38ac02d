import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner
from discs import (
    BOX,
    DISC,
    ORANGE,
    PAIR,
    PHOTO,
    RIGHT,
    SHAPE,
    assert_sound,
    both_methods,
    coverage,
    dab,
    iou,
    paint,
)
from PIL import Image

import figureground as fg
from figureground._base.native import core
from figureground.cli import main


class TestAnyPicture:
    @both_methods
    @pytest.mark.parametrize("boxed", [False, True])
    @pytest.mark.parametrize(
        "image",
        [
            np.zeros((1, 1)),
            np.linspace(0, 1, 50)[None],
            np.random.default_rng(0).random((3, 5000, 3)),
            np.random.default_rng(0).random((64, 64, 3)),
            np.indices((40, 40)).sum(axis=0) % 2 == 0,
            np.zeros((40, 50, 3), np.uint8),
            np.full((40, 50, 3), 200, np.uint8),
        ],
        ids=["1x1", "1x50", "3x5000", "noise", "checkerboard", "black", "flat"],
    )
    def test_degenerate_pictures(self, method, boxed, image):
        box = (0, 0, *image.shape[1::-1]) if boxed else None
        cutout = fg.extract(image, box=box, method=method)
        assert_sound(cutout, image.shape[:2])

    def test_nothing_stands_out_of_a_flat_picture(self):
        assert not fg.extract(np.full((60, 80, 3), 90, np.uint8)).mask.any()

    @both_methods
    def test_a_box_that_holds_nothing_is_not_reported_as_sure(self, method):
        cutout = fg.extract(np.zeros(SHAPE), box=(7, 5, 9, 7), method=method)
        assert cutout.probability.max() < 0.5
        assert cutout.confidence == 0

    @both_methods
    def test_a_box_of_one_pixel(self, method):
        cutout = fg.extract(PHOTO, box=(7, 5, 8, 6), method=method)
        assert_sound(cutout, SHAPE)
        assert not cutout.mask[~dab(5, 7)].any()

    @both_methods
    def test_a_figure_of_a_few_pixels_is_no_speck(self, method):
        dot = coverage((30, 40), 2.2) > 0.5
        assert (
            iou(fg.extract(paint((dot, ORANGE)), box=(37, 27, 43, 33), method=method).mask, dot)
            > 0.7
        )

    @both_methods
    def test_a_box_that_fills_the_frame(self, method):
        assert iou(fg.extract(PHOTO, box=(0, 0, 160, 120), method=method).mask, DISC) > 0.95

    @both_methods
    def test_grey(self, method):
        assert iou(fg.extract(PHOTO[..., 0], box=BOX, method=method).mask, DISC) > 0.95

    @both_methods
    def test_what_hides_under_transparency_does_not_matter(self, method):
        seen = np.broadcast_to(np.arange(160) < 100, SHAPE)
        first, second = (
            fg.extract(
                np.dstack([np.where(seen[..., None], PHOTO, hidden), 255 * seen]).astype(np.uint8),
                box=BOX,
                method=method,
            )
            for hidden in (0, 255)
        )
        assert np.array_equal(first.probability, second.probability)
        assert np.array_equal(first.rgba(), second.rgba())
        assert not first.rgba()[~seen].any()
        assert iou(first.mask, DISC * seen) > 0.95

    @both_methods
    def test_the_result_does_not_depend_on_threads(self, method):
        photo = paint((coverage((200, 250), 120, (400, 500)), (70, 100, 150)), noise=20)
        with ThreadPoolExecutor(3) as pool:
            runs = list(pool.map(lambda n: fg.extract(photo, method=method, threads=n), (1, 2, 5)))
        for run in runs[1:]:
            assert np.array_equal(run.probability, runs[0].probability)
            assert np.array_equal(run.rgba(threads=3), runs[0].rgba(threads=1))
        other = fg.extract(photo, method=method, seed=1)
        assert not np.array_equal(other.probability, runs[0].probability)

    def test_the_callers_arrays_are_neither_changed_nor_kept(self):
        photo, figure = PHOTO.copy(), dab(60, 80)
        cutout = fg.extract(photo, box=BOX, figure=figure)
        before = cutout.rgba()
        assert np.array_equal(photo, PHOTO)
        photo[:], figure[:] = 0, True
        assert np.array_equal(cutout.rgba(), before)


@pytest.mark.parametrize(
    "damage",
    [
        {"bandwidth": (0, 0.1, 0.1)},
        {"bandwidth": (np.nan, 0.1, 0.1)},
        {"colours": np.full((2, 3), np.inf)},
        {"colours": np.zeros((2, 2))},
        {"figure": np.zeros(3)},
    ],
)
def test_the_core_refuses_a_damaged_colour_model(damage):
    sound = {"colours": np.zeros((2, 3)), "figure": np.zeros(2), "bandwidth": (0.1, 0.1, 0.1)}
    with pytest.raises(ValueError, match=r"must|needs|wrong"):
        core.colour_log_ratio(**sound | damage, image=PHOTO, threads=1)


def test_accuracy_on_the_photos_that_are_held_out_of_training(data):
    scores = []
    for path in sorted((data / "ecssd/train/images").iterdir())[-80::5]:
        truth = (
            np.asarray(Image.open(data / f"ecssd/train/masks/{path.stem}.png").convert("L")) > 127
        )
        rows, cols = np.nonzero(truth)
        low, high = np.array([cols.min(), rows.min()]), np.array([cols.max(), rows.max()]) + 1
        box = (*(low - 0.05 * (high - low)), *(high + 0.05 * (high - low)))
        ways = ({"box": box}, {}, {"box": box, "method": "kde"})
        scores.append([iou(fg.extract(path, **way).mask, truth) for way in ways])
    assert (np.mean(scores, axis=0) > (0.87, 0.7, 0.62)).all()


class TestCommand:
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        Image.fromarray(PAIR).save("pair.png")

    def run(self, line):
        return CliRunner().invoke(main, ["extract", *line.split()])

    @pytest.mark.parametrize("name", ["cut.png", "cut.WEBP", "cut.tif"])
    def test_writes_what_the_library_gives(self, name):
        result = self.run(f"pair.png -o {name} --box 96,44,148,96 --save-mask m.png --json")
        expected = fg.extract(PAIR, box=(96, 44, 148, 96))
        assert json.loads(result.stdout)["pixels"] == expected.mask.sum()
        assert np.array_equal(Image.open(name), expected.rgba())
        assert np.array_equal(Image.open("m.png"), 255 * expected.mask)

    def test_scribbles_on_black_or_on_a_transparent_layer(self):
        Image.fromarray(dab(70, 122, 2)).save("figure.png")
        layer = np.zeros((*SHAPE, 4), np.uint8)
        layer[dab(60, 42, 2), 3] = 255
        Image.fromarray(layer).save("ground.png")
        assert (
            self.run("pair.png -o cut.png --figure figure.png --ground ground.png").exit_code == 0
        )
        assert iou(np.asarray(Image.open("cut.png"))[..., 3] > 127, RIGHT) > 0.95

    @pytest.mark.parametrize(
        ("paper", "message"),
        [(paint((DISC, (255, 255, 255))), "mid-tones"), (np.full_like(PAIR, 255), "mostly light")],
    )
    def test_scribbles_on_white_or_on_the_photo_are_refused(self, paper, message):
        Image.fromarray(paper * ~dab(70, 122, 4)[..., None]).save("strokes.png")
        result = self.run("pair.png -o cut.png --figure strokes.png")
        assert result.exit_code == 1
        assert message in result.stderr

    def test_reads_a_scene(self):
        fg.segment(PHOTO).save("a.scene.npz")
        assert self.run("a.scene.npz -o cut.png --box 40,20,120,100").exit_code == 0
        assert iou(np.asarray(Image.open("cut.png"))[..., 3] > 127, DISC) > 0.95

    @pytest.mark.parametrize(
        ("line", "message"),
        [
            ("pair.png -o cut.jpg", "ending in .png"),
            ("pair.png -o pair.png", "it is the input"),
            ("pair.png -o cut.png --save-mask cut.png", "different files"),
            ("pair.png -o cut.png --box 1,2,3", "LEFT,TOP,RIGHT,BOTTOM"),
            ("pair.png -o cut.png --box 500,0,600,9", "off the image"),
            ("absent.png -o cut.png", "absent.png"),
        ],
    )
    def test_errors_write_nothing(self, line, message, tmp_path):
        result = self.run(line)
        assert result.exit_code != 0
        assert message in result.stderr
        assert [path.name for path in tmp_path.iterdir()] == ["pair.png"]
