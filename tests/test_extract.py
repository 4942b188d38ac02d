import pickle

import numpy as np
import pytest
import tifffile
from discs import (
    BOX,
    DISC,
    GREEN,
    LEFT,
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
from PIL import Image, ImageCms
from scipy import ndimage
from scipy.spatial.distance import cdist

import figureground as fg


class TestHints:
    @both_methods
    @pytest.mark.parametrize(
        "hints",
        [{}, {"box": BOX}, {"figure": dab(60, 80)}, {"box": BOX, "ground": dab(24, 44)}],
        ids=["none", "box", "one pixel", "box and ground"],
    )
    def test_finds_a_disc(self, method, hints):
        cutout = fg.extract(PHOTO, method=method, **hints)
        assert_sound(cutout, SHAPE)
        assert iou(cutout.mask, DISC) > 0.97

    @pytest.mark.parametrize("centre", [(26, 28), (92, 132), (28, 130)])
    def test_with_no_hint_the_figure_may_be_anywhere(self, centre):
        disc = coverage(centre, 20)
        assert iou(fg.extract(paint((disc, ORANGE))).mask, disc) > 0.95

    @pytest.mark.parametrize("side", [120, 2400])
    def test_a_click_means_the_whole_object_at_any_size(self, side):
        disc = coverage((0.3 * side, 0.9 * side), 14 + side / 100, (side, 4 * side // 3))
        cutout = fg.extract(
            paint((disc, ORANGE)), figure_points=[(int(0.3 * side), int(0.9 * side))]
        )
        assert iou(cutout.mask, disc) > 0.9
        assert cutout.confidence > 0.7

    def test_every_hint_holds_after_every_later_one(self):
        cutout, marks = fg.extract(PAIR), []
        for number, point in enumerate(np.random.default_rng(0).integers(SHAPE, size=(6, 2))):
            marks.append((tuple(point), number % 2 == 0))
            cutout = fg.extract(cutout, **{("figure_points", "ground_points")[number % 2]: [point]})
            assert [(at, cutout.mask[at]) for at, _ in marks] == marks

    @pytest.mark.parametrize("hints", [{}, {"box": BOX}, {"figure_points": [(60, 55)]}])
    def test_a_hole_stays_open(self, hints):
        ring = DISC - coverage(radius=15)
        assert iou(fg.extract(paint((ring, ORANGE)), **hints).mask, ring) > 0.93

    def test_ground_on_the_main_object_moves_on_to_another(self):
        small = coverage((70, 130), 12)
        photo = paint((LEFT, ORANGE), (small, GREEN))
        for start in (photo, fg.extract(photo)):
            assert iou(fg.extract(start, ground_points=[(60, 42)]).mask, small) > 0.9

    def test_hints_choose_between_objects(self):
        assert iou(fg.extract(PAIR, box=(96, 44, 148, 96)).mask, RIGHT) > 0.95
        assert iou(fg.extract(PAIR, figure=dab(70, 122)).mask, RIGHT) > 0.95
        assert iou(fg.extract(PAIR, figure=dab(60, 42)).mask, LEFT) > 0.95
        assert iou(fg.extract(PAIR, ground=dab(60, 42, 3)).mask, RIGHT) > 0.95

    @both_methods
    def test_scribbles_keep_their_label_against_all_evidence(self, method):
        figure, ground = dab(23, 43), dab(60, 80)
        cutout = fg.extract(PHOTO, box=BOX, figure=figure, ground=ground, method=method)
        assert (cutout.probability[figure], cutout.probability[ground]) == (1, 0)
        assert cutout.rgba()[figure].tolist() == [[*PHOTO[23, 43], 255]]
        assert not cutout.rgba()[ground].any()

    def test_a_box_around_most_of_a_figure_gives_that_part(self):
        part = DISC * (np.arange(SHAPE[1]) < 90)
        assert iou(fg.extract(PHOTO, box=(20, 20, 90, 100)).mask, part) > 0.9

    @both_methods
    def test_all_outside_the_box_is_ground(self, method):
        cutout = fg.extract(PHOTO, box=(-30.2, 20, 90.4, 100), method=method)
        assert cutout.box == (0, 20, 90, 100)
        assert cutout.mask[60, 70]
        assert not cutout.probability[:, 90:].any()
        assert not cutout.rgba()[:, 90:].any()

    @pytest.mark.parametrize(
        ("arguments", "error", "message"),
        [
            ({"box": (50, 20, 50, 90)}, ValueError, "empty"),
            ({"box": (90, 90, 50, 20)}, ValueError, "empty"),
            ({"box": (160, 0, 200, 50)}, ValueError, "off the image"),
            ({"box": (0, 0, 50)}, TypeError, "left, top, right, bottom"),
            ({"box": "0,0,5,5"}, TypeError, "left, top, right, bottom"),
            ({"box": (0, 0, np.nan, 5)}, ValueError, "box"),
            ({"figure": dab(5, 7), "ground": dab(5, 7)}, ValueError, "both mark.*row 5, column 7"),
            ({"box": BOX, "figure": dab(5, 7)}, ValueError, "outside box"),
            ({"box": BOX, "ground": np.ones(SHAPE)}, ValueError, "ground covers all"),
            ({"figure": np.ones((3, 3))}, ValueError, "figure has shape"),
            ({"figure": dab(5, 7), "mask": DISC}, ValueError, "only masked"),
            ({"box": (0, 0, 9, 9), "mask": DISC}, ValueError, "only masked"),
            ({"method": "grabcut"}, ValueError, "method"),
            ({"method": "kde", "cues": "classic"}, ValueError, "colour alone"),
            ({"cues": "best"}, ValueError, "cues"),
            ({"cues": fg.Cues(np.zeros((4, 4)))}, ValueError, "cues have shape"),
            ({"colours": "red"}, TypeError, "colours"),
            ({"box": (0.1, 0.1, 0.9, 0.9)}, ValueError, "expected pixels"),
            ({"box": (0.0, -0.01, 1.0, 1.02)}, ValueError, "expected pixels"),
            ({"figure": [(60, 80)]}, ValueError, "looks like points"),
            ({"figure": "strokes.png"}, TypeError, "read the file first"),
            ({"seed": -1}, ValueError, "seed"),
        ],
    )
    def test_bad_arguments_are_named(self, arguments, error, message):
        with pytest.raises(error, match=message):
            fg.extract(PHOTO, **arguments)


class TestReuse:
    def test_a_correction_reuses_the_cues(self, monkeypatch):
        first = fg.extract(PAIR, box=(8, 24, 150, 98))
        monkeypatch.delattr("figureground.extraction.refinement.tiled")
        without = fg.extract(first, figure=dab(60, 42, 2), ground=dab(70, 122, 2))
        assert iou(without.mask, LEFT) > 0.95
        repainted = fg.extract(without, figure=dab(70, 122, 2))
        assert iou(repainted.mask, LEFT + RIGHT) > 0.95

    def test_hints_added_later_give_the_mask_that_they_give_at_once(self):
        hints = {"figure": dab(60, 42), "ground": dab(70, 122)}
        later = fg.extract(fg.extract(PAIR, box=(8, 24, 150, 98)), **hints)
        at_once = fg.extract(PAIR, box=(8, 24, 150, 98), **hints)
        assert iou(later.mask, at_once.mask) > 0.99

    def test_a_scribble_outside_the_found_box_widens_it(self):
        both = fg.extract(fg.extract(PAIR, figure=dab(60, 42)), figure=dab(70, 122))
        assert iou(both.mask, LEFT + RIGHT) > 0.95

    @both_methods
    def test_a_pickled_cutout_can_be_corrected(self, method):
        first = fg.extract(PHOTO, box=BOX, method=method, seed=3)
        copy = pickle.loads(pickle.dumps(first))
        a, b = (fg.extract(cutout, ground=dab(24, 44)) for cutout in (first, copy))
        assert np.array_equal(a.probability, b.probability)
        assert (b.scale is None) == (method == "guided")

    @pytest.mark.parametrize("keep_stages", [False, True])
    @pytest.mark.parametrize("box", [None, BOX])
    def test_a_scene_serves_as_the_cues(self, keep_stages, box, monkeypatch):
        scene = fg.segment(PHOTO, cues="classic", keep_stages=keep_stages)
        monkeypatch.delattr("figureground.extraction.sources.Detector.cues")
        assert iou(fg.extract(scene, box=box).mask, DISC) > 0.95

    def test_ownership_alone_finds_a_figure_of_the_grounds_colour(self):
        disc = coverage((40, 50), 24)
        towards = np.dstack(np.gradient(ndimage.gaussian_filter(disc, 1)))
        edges = np.linalg.norm(towards, axis=2)
        ownership = towards / (edges[..., None] + 1e-3)
        flat = np.full(SHAPE, 128, np.uint8)
        assert iou(fg.extract(flat, cues=fg.Cues(edges / edges.max(), ownership)).mask, disc) > 0.9
        hole = fg.extract(flat, cues=fg.Cues(edges / edges.max(), -ownership))
        assert not hole.mask[40, 50]

    def test_classic_cues(self):
        assert iou(fg.extract(PHOTO, box=BOX, cues="classic").mask, DISC) > 0.95

    @both_methods
    def test_colours_find_the_same_figure_in_the_next_frame(self, method):
        colours = fg.extract(PAIR, box=(96, 44, 148, 96), method=method).colours
        moved = coverage((40, 115), 20)
        frame = paint((coverage((66, 50), 30), ORANGE), (moved, GREEN))
        assert iou(fg.extract(frame, colours=colours, method=method).mask, moved) > 0.9
        alone = colours.probability(frame)
        assert alone[40, 115] > 0.9
        assert alone[110, 150] < 0.1

    def test_colours_do_not_drift_unless_a_hint_confirms_the_figure(self):
        first = fg.extract(PAIR, box=(96, 44, 148, 96)).colours
        assert fg.extract(PHOTO, colours=first).colours is first
        anew = fg.extract(PHOTO, colours=first, figure=DISC > 0.5).colours
        assert first.probability(PHOTO)[60, 80] < 0.5 < anew.probability(PHOTO)[60, 80]


@pytest.mark.parametrize(("source", "name"), [("jpg", "png"), ("png", "webp"), ("tif", "tif")])
def test_a_cutout_keeps_the_photo_s_colour_profile(tmp_path, source, name):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo, cut = tmp_path / f"photo.{source}", tmp_path / f"cut.{name}"
    if source == "tif":
        tifffile.imwrite(photo, np.uint16(PHOTO) * 255, photometric="rgb", iccprofile=profile)
    else:
        Image.fromarray(PHOTO).save(photo, icc_profile=profile)
    fg.segment(photo).save(tmp_path / "scene.npz")
    for given in (photo, Image.open(photo), fg.load(tmp_path / "scene.npz"), fg.extract(photo)):
        fg.extract(given, box=BOX).save(cut)
        assert Image.open(cut).info["icc_profile"] == profile


def test_a_profile_that_is_not_for_rgb_is_left_behind(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    Image.fromarray(PHOTO).save(tmp_path / "photo.jpg", icc_profile=profile)
    fg.extract(tmp_path / "photo.jpg").save(tmp_path / "cut.png")
    assert "icc_profile" not in Image.open(tmp_path / "cut.png").info


class TestKernelDensity:
    def test_the_binned_estimate_is_the_direct_sum(self):
        random = np.random.default_rng(0)
        smooth = ndimage.gaussian_filter(random.normal(0, 1, (*SHAPE, 3)), (4, 4, 0))
        photo = (PHOTO + 350 * smooth).clip(0, 255).astype(np.uint8)
        model = fg.extract(photo, box=BOX, method="kde").colours
        rgb = photo[::3, ::3].reshape(-1, 3).astype(float)
        total = rgb.sum(axis=1, keepdims=True)
        rgs = np.hstack([(rgb[:, :2] + 8) / (total + 24), total / 765])
        kernel = np.exp(-0.5 * cdist(rgs / model.bandwidth, model.samples / model.bandwidth) ** 2)
        front = kernel @ model.figure / model.figure.sum() + 3e-6
        back = kernel @ (1 - model.figure) / (1 - model.figure).sum() + 3e-4
        error = np.abs(model.probability(photo[::3, ::3]).ravel() - front / (front + back))
        assert np.ptp(front / (front + back)) > 0.9
        assert error.mean() < 0.01
        assert error.max() < 0.12

    def test_bandwidths_follow_the_rule_and_grey_gets_the_floor(self):
        grey = np.random.default_rng(0).integers(256, size=(100, 100), dtype=np.uint8)
        model = fg.extract(grey, method="kde").colours
        rule = 1.06 * (grey / 255).std() * len(model.samples) ** -0.2
        assert model.bandwidth == pytest.approx((1 / 255, 1 / 255, rule), rel=1e-3)

    def test_the_scale_follows_the_figure(self):
        texture = np.random.default_rng(0).normal(0, 25, (*SHAPE, 1))
        small, large = (
            fg.extract((paint((coverage(radius=r), (90, 110, 150))) + texture).clip(0, 255) / 255,
                       box=BOX, method="kde")
            for r in (20, 39)
        )  # fmt: skip
        assert small.scale < large.scale
        assert small.significance < large.significance
        assert 1 <= large.rounds < 20


class TestEdge:
    def test_alpha_is_the_coverage_and_no_ground_shows(self):
        rgba = fg.extract(paint((DISC, ORANGE), noise=1), box=BOX).rgba()
        rim = (DISC > 0) & (DISC < 1)
        assert np.abs(rgba[..., 3] / 255 - DISC)[rim].mean() < 0.04
        assert np.abs(rgba[..., 3] / 255 - DISC)[~rim].max() < 0.04
        assert np.abs(rgba[rgba[..., 3] > 0, :3] - np.array(ORANGE)).max() < 16

    def test_the_inside_is_untouched(self):
        inside = coverage(radius=27) == 1
        rgba = fg.extract(PHOTO, box=BOX).rgba()
        assert np.array_equal(rgba[inside, :3], PHOTO[inside])
        assert (rgba[inside, 3] == 255).all()

    @both_methods
    def test_a_large_photo_gets_its_outline_at_full_size(self, method):
        disc = coverage((610.3, 805.7), 431, (1203, 1601))
        cutout = fg.extract(paint((disc, ORANGE)), box=(330, 140, 1280, 1080), method=method)
        assert not (cutout.mask != (disc > 0.5))[(disc == 0) | (disc == 1)].any()
        assert np.abs(cutout.rgba()[..., 3] / 255 - disc).max() < 0.25
