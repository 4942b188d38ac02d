import json
from fractions import Fraction

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy import ndimage

import figureground as fg
from figureground._base.native import core
from figureground.cli import main

SHAPE = (144, 256)
ORANGE, GREEN = (230, 120, 30), (60, 200, 70)


def texture(seed, colour=(50, 90, 160), width=1200):
    noise = np.random.default_rng(seed).normal(0, 1, (SHAPE[0], width, 3))
    return colour + 110 * ndimage.gaussian_filter(noise, (2, 2, 0))


WALL = texture(0)


def disc(row, column, radius=18):
    rows, columns = np.indices(SHAPE)
    return np.hypot(rows - row, columns - column) < radius


def frame(*layers, pan=0, wall=WALL, seed=0):
    image = wall[:, pan : pan + SHAPE[1]].copy()
    for mask, colour in layers:
        image[mask] = colour
    image += np.random.default_rng(seed).normal(0, 2, image.shape)
    return image.clip(0, 255).astype(np.uint8)


def iou(first, second):
    return (first & second).sum() / max((first | second).sum(), 1)


TRUTH = [disc(70, 60 + 5 * time) for time in range(6)]
CLIP = [frame((mask, ORANGE), seed=time) for time, mask in enumerate(TRUTH)]


def scores(cutouts, truth):
    return np.array([iou(cutout.mask, mask) for cutout, mask in zip(cutouts, truth, strict=True)])


def test_flow_finds_a_shift():
    before, after = frame(), frame(pan=7)
    flow = core.backward_flow(after, before, 0, 0, 1)[10:-10, 10:-20]
    assert (flow[..., :2] == (0, 7)).all(axis=2).mean() > 0.95


@pytest.mark.parametrize("count", [0, 1, 300])
def test_nearest_cosines_are_the_greatest_products(count):
    random = np.random.default_rng(0)
    cells, samples = random.normal(size=(5, 7, 19)), random.normal(size=(count, 19))
    expected = (cells @ samples.T).max(axis=2, initial=0)
    np.testing.assert_allclose(core.nearest_cosines(cells, samples), expected, atol=1e-4)


@pytest.mark.parametrize("start", ["mask", "box", "cutout"])
def test_any_start(start):
    box = (38, 48, 82, 92)
    first = {"mask": TRUTH[0], "box": box, "cutout": fg.extract(CLIP[0], box=box)}[start]
    assert scores(fg.track(iter(CLIP), first), TRUTH).min() > 0.93


@pytest.mark.parametrize(
    ("row", "apart"), [(92, np.s_[:]), (64, np.s_[-5:])], ids=["beside", "over"]
)
def test_a_twin_that_crosses_is_not_taken(row, apart):
    truth = [disc(52, 50 + 8 * time) for time in range(20)]
    twins = [disc(row, 205 - 8 * time) for time in range(20)]
    clip = (frame((a | b, ORANGE)) for a, b in zip(truth, twins, strict=True))
    assert scores(fg.track(clip, truth[0]), truth)[apart].min() > 0.85


def test_a_hidden_figure_is_empty_and_then_found_again():
    screen = np.zeros(SHAPE, bool)
    screen[20:, 95:165] = True
    moving, twin = [disc(85, 50 + 8 * time) for time in range(22)], disc(22, 30)
    clip = (frame((mask | twin, ORANGE), (screen, (90, 90, 90))) for mask in moving)
    cutouts = list(fg.track(clip, moving[0]))
    hidden = [c for c, mask in zip(cutouts, moving, strict=True) if screen[mask].all()]
    assert len(hidden) > 2
    assert not any(cutout.mask.any() or cutout.confidence > 0.1 for cutout in hidden)
    assert not any(cutout.mask[twin].any() for cutout in cutouts)
    assert scores(cutouts[-3:], moving[-3:]).min() > 0.9


def test_a_fast_pan():
    pans = [0, 0, 40, 85, 130, 170]
    truth = [disc(70, 215 - pan) for pan in pans]
    clip = (frame((mask, ORANGE), pan=pan) for mask, pan in zip(truth, pans, strict=True))
    assert scores(fg.track(clip, truth[0]), truth).min() > 0.9


def test_a_cut_to_another_scene_and_back():
    elsewhere = frame((TRUTH[1], GREEN), wall=texture(1, (150, 150, 140)))
    back = disc(60, 190)
    cutouts = list(fg.track([*CLIP[:2], elsewhere, elsewhere, frame((back, ORANGE))], TRUTH[0]))
    assert not any(cutout.mask.any() for cutout in cutouts[2:4])
    assert iou(cutouts[4].mask, back) > 0.9


def test_a_still_figure_has_a_still_outline():
    clip = (frame((TRUTH[0], ORANGE), seed=time) for time in range(6))
    masks = np.array([cutout.mask for cutout in fg.track(clip, TRUTH[0])])
    assert (masks[2:] != masks[1:-1]).sum() <= 2


def test_several_figures_share_out_the_pixels():
    others = [disc(80, 125 - 5 * time) for time in range(6)]
    clip = (frame((a, ORANGE), (b, GREEN)) for a, b in zip(TRUTH, others, strict=True))
    for (a, b), behind, front in zip(
        fg.track(clip, [TRUTH[0], others[0]]), TRUTH, others, strict=True
    ):
        assert not (a.mask & b.mask).any()
        assert min(iou(a.mask, behind & ~front), iou(b.mask, front)) > 0.85


def test_a_correction_goes_on():
    other = disc(70, 200)
    tracker = fg.track((frame((mask, ORANGE), (other, GREEN)) for mask in TRUTH), TRUTH[0] | other)
    next(tracker), next(tracker)
    assert iou(tracker.correct(ground=other).mask, TRUTH[1]) > 0.9
    assert scores(tracker, TRUTH[2:]).min() > 0.9


def test_the_result_does_not_depend_on_threads():
    one, four = (list(fg.track(CLIP[:3], TRUTH[0], threads=n))[-1] for n in (1, 4))
    assert np.array_equal(one.probability, four.probability)


@pytest.mark.parametrize(
    ("frames", "first", "message"),
    [
        (CLIP[0], TRUTH[0], "several pictures"),
        (CLIP, np.zeros(SHAPE), "no figure"),
        (CLIP, np.ones((5, 5)), "shape"),
        ([CLIP[0], CLIP[1][:99]], TRUTH[0], "the first's"),
    ],
)
def test_bad_arguments_are_named(frames, first, message):
    with pytest.raises((TypeError, ValueError), match=message):
        list(fg.track(frames, first))


def test_accuracy_on_a_clip_with_occlusions(data):
    clip = data / "davis/libby"
    truth = [
        np.asarray(Image.open(p).convert("L")) > 127 for p in sorted((clip / "masks").iterdir())
    ]
    assert scores(fg.track(clip / "frames", truth[0]), truth).mean() > 0.75


class TestCommand:
    BOX = "--box 38,48,82,92"
    TIMES = (0, 1, 2, 4, 5, 9)  # tenths of a second

    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)

    def write(self, name, *, turned=False):
        with av.open(name, "w") as file:
            video, sound = (
                file.add_stream("libx264", 10, options={"crf": "10", "bf": "0"}),
                file.add_stream("aac", 16000),
            )
            video.codec_context.height, video.codec_context.width = SHAPE[:: -1 if turned else 1]
            if turned:
                video.set_display_rotation(-90)
            for time, pixels in zip(self.TIMES, CLIP, strict=True):
                picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(pixels, turned)))
                picture.pts, picture.time_base = time, Fraction(1, 10)
                file.mux(video.encode(picture))
            tone = av.AudioFrame.from_ndarray(
                np.sin(np.arange(16000, dtype="f4") / 5)[None], "fltp", "mono"
            )
            tone.sample_rate, tone.pts = 16000, 0
            file.mux([*video.encode(), *sound.encode(tone), *sound.encode()])

    def run(self, line):
        return CliRunner().invoke(main, line.split())

    @pytest.mark.parametrize("turned", [False, True])
    def test_numbered_masks_and_their_scores(self, tmp_path, turned):
        self.write("a.mp4", turned=turned)
        assert self.run(f"track a.mp4 {self.BOX} -o out/a").exit_code == 0
        (tmp_path / "truth/a").mkdir(parents=True)
        for path, mask in zip(sorted((tmp_path / "out/a").glob("*.png")), TRUTH, strict=True):
            Image.fromarray(mask).save(f"truth/a/{path.name}")
        (report,) = json.loads(self.run("evaluate clips out --truth truth --json").stdout)
        assert 0.9 < report["j"] <= 1
        assert 0.9 < report["f"] <= 1

    @pytest.mark.parametrize("name", ["b.mov", "b.webm", "b.mp4 --background white"])
    def test_a_video_keeps_its_timing_and_sound(self, name):
        self.write("a.mp4")
        result = self.run(f"track a.mp4 {self.BOX} -o {name}")
        assert result.exit_code == 0, result.output
        with av.open(name.split()[0]) as file:
            frames = list(file.decode(video=0))
        with av.open(name.split()[0]) as file:
            assert sum(part.samples / part.sample_rate for part in file.decode(audio=0)) > 0.9
        times = np.array([picture.time for picture in frames])
        assert times - times[0] == pytest.approx(np.divide(self.TIMES, 10), abs=0.005)
        last = frames[-1].to_ndarray(format="rgba").astype(int)
        assert np.abs(last[70, 85, :3] - ORANGE).max() < 16
        if "mov" in name:
            assert iou(last[..., 3] > 127, TRUTH[-1]) > 0.9
        if "white" in name:
            assert last[10, 10].min() > 245

    def test_a_damaged_clip_keeps_the_frames_that_were_done(self, tmp_path):
        self.write("a.mkv")
        content = (tmp_path / "a.mkv").read_bytes()
        (tmp_path / "a.mkv").write_bytes(content[: len(content) // 2])
        result = self.run(f"track a.mkv {self.BOX} -o out")
        assert result.exit_code == 1
        assert "a.mkv" in result.stderr
        assert 0 < len(list((tmp_path / "out").glob("*.png"))) < len(CLIP)

    def test_the_input_is_never_overwritten(self, tmp_path):
        self.write("a.mov")
        before = (tmp_path / "a.mov").read_bytes()
        assert self.run(f"track a.mov {self.BOX} -o a.mov").exit_code == 1
        assert (tmp_path / "a.mov").read_bytes() == before
