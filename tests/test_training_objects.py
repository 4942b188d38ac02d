import importlib.util
import json
import os
import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import figureground as fg
from figureground.cli import main
from figureground.extraction.boxes import Box
from figureground.io import coco

if not importlib.util.find_spec("timm") and not os.environ.get("FIGUREGROUND_NO_SKIPS"):
    pytest.skip("needs the train extra", allow_module_level=True)

import torch

from figureground.training import descent, devices, objects
from figureground.training.objects import (
    calibration,
    corpus,
    corrections,
    detection,
    export,
    loop,
    store,
    surveys,
    teachers,
    views,
)

SHAPE = 96, 128
REAL_TEACHERS = teachers.Teachers


def block(seed):
    """A red rectangle on a blue ground, its mask, and its polygon."""
    random = np.random.default_rng(seed)
    left, top = random.integers(15, 40, 2).tolist()
    right, bottom = left + 50, top + 35
    mask = np.zeros(SHAPE, bool)
    mask[top:bottom, left:right] = True
    image = np.where(mask[..., None], (210, 50, 40), (40, 80, 170))
    polygon = [left, top, right, top, right, bottom, left, bottom]
    return np.uint8(image + random.normal(0, 3, image.shape)), mask, polygon


def write(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


def write_coco(folder, segmentations):
    images, notes = [], []
    for n, segmentation in enumerate(segmentations):
        images.append({"id": n, "file_name": f"{n}.png", "height": SHAPE[0], "width": SHAPE[1]})
        notes.append({"image_id": n, "segmentation": segmentation})
    crowd = {"image_id": 0, "segmentation": [[0, 0, 50, 0, 50, 50]], "iscrowd": 1}
    content = {"images": images, "annotations": [*notes, crowd]}
    (folder / "instances.json").write_text(json.dumps(content))


def iou(found, truth):
    return (found & truth).sum() / (found | truth).sum()


def run(folder, *options):
    output = folder.parent / "own.npz"
    arguments = ("train", "objects", folder, "-o", output, "--json", *options)
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def fine_tuned(folder, steps, *options):
    result = run(folder, "--from", "objects", "--steps", steps, *options)
    assert result.exit_code == 0, result.output
    return fg.load_model(json.loads(result.stdout)["output"])


@pytest.fixture
def unlabelled(tmp_path):
    for seed in range(3):
        write(tmp_path / f"data/images/{seed}.png", block(seed)[0])
    return tmp_path / "data"


@pytest.fixture
def masked(unlabelled):
    for seed, name in enumerate(("0.png", "1.png", "2/block.png")):
        write(unlabelled / "masks" / name, block(seed)[1])
    return unlabelled


@pytest.fixture(autouse=True)
def labeller(monkeypatch):
    """Stands in for the teachers, and finds what is red."""
    labeller = Mock(side_effect=lambda photos: [[(rgb[..., 0] > 128, True)] for rgb in photos])
    monkeypatch.setattr(teachers, "Teachers", lambda: labeller)
    return labeller


@pytest.fixture(autouse=True)
def steps(monkeypatch):
    """Makes the batches small, and lists the steps that are taken."""
    steps = []

    def batch(self, step):
        steps.append(step)
        return loop.drawn(self._views, 3, 96, step)

    monkeypatch.setattr(loop.Batches, "__getitem__", batch)
    monkeypatch.setattr(devices, "device", lambda: torch.device("cpu"))
    monkeypatch.setattr("figureground.cli.train.thread_count", lambda _: 1)
    return steps


def test_the_packaged_graphs_compute_what_pytorch_does():
    model, (image, mask, _) = fg.load_model("objects"), block(0)
    network = export.to_network(model)
    hints = np.zeros((4, *SHAPE), np.uint8)
    with torch.no_grad():
        described = export.Describing(network).eval()(torch.tensor(image), torch.tensor(hints))
        hints[0, 10:85, 10:100], hints[1, 44:47, 50:53], hints[2, 88:91, 5:8] = 1, 1, 1
        hints[3] = np.roll(mask, 4, axis=1)
        predicted = export.Deployed(network).eval()(torch.tensor(image), torch.tensor(hints))
    *outputs, detections = model.predict(image, hints, 1)
    ours = (*outputs, *detections, *model.describe(image, 1))
    for found, expected in zip(ours, (*predicted, *described), strict=True):
        np.testing.assert_allclose(found, expected.numpy(), atol=2e-3)


def test_each_cell_of_an_object_learns_the_distances_to_its_box():
    instances = np.zeros((16, 24), np.uint8)
    instances[2:7, 3:14] = 9
    weights, *reaches = detection.targets(instances)
    assert (weights > 0).tolist() == [[True, True, False], [False] * 3]
    # The cells' pixels are at row 4, and columns 4 and 12.
    assert np.array(reaches)[:, 0, :2].T.tolist() == [[1.5, 2.5, 9.5, 2.5], [9.5, 2.5, 1.5, 2.5]]


def test_the_shipped_network_detects_a_block_in_a_mirror_too():
    image, mask, _ = block(0)
    model, hints = fg.load_model("objects"), np.zeros((4, *SHAPE), np.uint8)
    flipped = model.predict(image[:, ::-1].copy(), hints, 1).detections
    for found in (model.predict(image, hints, 1).detections, flipped.mirrored()):
        on_block = mask[4::8, 4::8]
        assert found.scores[on_block].mean() > 3 * found.scores[~on_block].mean()
        assert Box(*found.boxes[on_block].mean(axis=0)).overlap(Box.around(mask)) > 0.5


def test_polygons_run_lengths_and_files_give_the_same_masks(unlabelled):
    write_coco(unlabelled, [[block(0)[2]], coco.encode(block(1)[1])])
    write(unlabelled / "masks/2/block.png", block(2)[1].repeat(2, 0).repeat(2, 1))
    for seed, photo in enumerate(corpus.read_folder(unlabelled)):
        (thing,) = photo.prepared().things(SHAPE)
        np.testing.assert_array_equal(thing.mask, block(seed)[1])


def test_each_view_has_the_hints_of_its_task_on_the_right_side(masked):
    source, random = views.Views(corpus.read_folder(masked)), np.random.default_rng(0)
    drawn = [source.draw(96, random) for _ in range(80)]
    planes = {"MAIN_OBJECT": None, "BOXED": 0, "CLICKED": 1, "FOLLOWED": 3}
    for name, plane in planes.items():
        hints = np.array([view.hints for view in drawn if view.task.name == name])
        assert len(hints) > 0
        assert not hints.any() if plane is None else hints[:, plane].any(axis=(1, 2)).mean() > 0.9
    truths, hints = (
        np.array([v.truth for v in drawn]) / 255,
        np.array([v.hints for v in drawn], bool),
    )
    assert truths[hints[:, 1]].mean() > 0.9
    assert truths[hints[:, 2]].mean() < 0.1


def test_a_survey_labels_each_object_where_it_shows(masked):
    library, random = views.Views(corpus.read_folder(masked)).library, np.random.default_rng(0)
    drawn = [surveys.survey(library, 256, random) for _ in range(20)]
    assert np.mean([iou(labels > 0, image[..., 0] > 128) for image, labels in drawn]) > 0.9
    assert max(len(np.unique(labels)) for _, labels in drawn) > 5


def test_a_correction_clicks_deep_in_the_thickest_mistake():
    truth, found = torch.zeros(2, 3, 128, 128, dtype=torch.bool)
    truth[:, 20:100, 20:60] = True
    found[0, 20:60, 20:64] = True  # half is missing, and a sliver is extra
    found[1, 22:100, 20:100] = True  # the other way round
    found[2] = truth[2]
    blank = torch.zeros(3, 4, 128, 128, dtype=torch.uint8)
    hints = corrections.corrected(blank, found, truth, np.random.default_rng(0))
    assert hints[:, 1:3].any(3).any(2).tolist() == [[1, 0], [0, 1], [0, 0]]
    assert hints[0, 1, 66:94, 26:54].sum() == hints[0, 1].sum()
    assert hints[1, 2, 28:94, 66:94].sum() == hints[1, 2].sum()


def test_a_model_fine_tuned_on_a_coco_file_is_the_one_that_extract_uses(unlabelled, labeller):
    write_coco(unlabelled, [[block(seed)[2]] for seed in range(3)])
    model = fine_tuned(unlabelled, 2)
    labeller.assert_not_called()
    assert {path.name for path in unlabelled.parent.iterdir()} == {"data", "own.npz"}

    shipped, name = fg.load_model("objects"), "network.fine_head.bias"
    assert model.architecture == shipped.architecture
    assert not np.array_equal(model.network.weights[name], shipped.network.weights[name])
    np.testing.assert_array_equal(model.calibration, shipped.calibration)
    image, mask, _ = block(20)
    ours, theirs = (fg.extract(image, figure_points=[(45, 50)], model=m) for m in (model, shipped))
    assert iou(ours.mask, mask) > 0.9
    assert ours.confidence != theirs.confidence


@pytest.mark.parametrize(
    ("edited", "expected"),
    [(None, [1]), ("masks/0.png", [0, 1]), ("masks/2/block.png", [0, 1])],
)
def test_a_stopped_run_resumes_unless_a_mask_was_edited(
    masked, monkeypatch, steps, edited, expected
):
    save = descent.Descent.save

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(descent, "_CHECKPOINT_SECONDS", -1)
        patch.setattr(descent.Descent, "save", save_and_stop)
        assert run(masked, "--from", "objects", "--steps", 2).exit_code != 0
    assert steps == [0]
    assert not (masked.parent / "own.npz").exists()

    steps.clear()
    if edited:
        write(masked / edited, block(7)[1])
    fine_tuned(masked, 2)
    assert steps == expected
    assert not (masked.parent / "own.npz.checkpoints").exists()


def test_a_new_network_learns(masked, monkeypatch):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    monkeypatch.setattr(descent, "_WARM_UP_STEPS", 1)
    monkeypatch.setattr(loop, "_CORRECTED", 0)
    batch = loop.drawn(views.Views(corpus.read_folder(masked)), 3, 64, seed=0)
    trainer = loop.Trainer(objects.ObjectNetwork(pretrained=False), 1)
    scores = [trainer.step(batch, n, 0)[batch.weight == 1].mean() for n in range(20)]
    assert scores[0] < 0.6 < 0.8 < scores[-1]


def test_every_tenth_photo_calibrates_and_is_not_fitted_to(tmp_path, monkeypatch):
    for seed in range(10):
        write(tmp_path / f"data/images/{seed}.png", block(seed)[0])
        write(tmp_path / f"data/masks/{seed}.png", block(seed)[1])
    monkeypatch.setattr(objects, "Views", viewed := Mock(wraps=views.Views))
    monkeypatch.setattr(calibration, "cases", cases := Mock(wraps=calibration.cases))
    model = fine_tuned(tmp_path / "data", 0)
    assert [photo.path.stem for photo in viewed.call_args.args[0]] == list("012345678")
    assert [photo.path.stem for photo in cases.call_args.args[1]] == ["9"]
    assert not np.array_equal(model.calibration, fg.load_model("objects").calibration)


def test_calibration_recovers_a_known_relation(monkeypatch):
    model, random = fg.load_model("objects"), np.random.default_rng(0)
    weights = random.normal(0, 0.5, model.calibration.shape)
    features = random.normal(size=(5000, len(weights)))
    ious = 1 / (1 + np.exp(-features @ weights))
    monkeypatch.setattr(calibration, "cases", lambda *_: (features, ious))
    fitted = calibration.calibrated(model, [], 1, False).calibration
    np.testing.assert_allclose(fitted, weights, atol=0.02)


def test_the_teachers_keep_each_photo_s_masks_apart(monkeypatch):
    """The stand-ins detect the red block, and fill whichever box they are given."""
    import transformers

    def detect(pixel_values, pixel_mask):
        logits, boxes = torch.zeros(len(pixel_mask), 100, 3), torch.zeros(len(pixel_mask), 100, 4)
        for n, present in enumerate(pixel_mask.bool()):
            if (red := pixel_values[n, 0] > 0.5).any():
                size = np.tile([present[0].sum(), present[:, 0].sum()], 2)
                first, last = np.reshape(Box.around(red.numpy()) / size, (2, 2))
                logits[n, 7, 0], boxes[n, 7] = 9, torch.tensor([*(first + last) / 2, *last - first])
        return SimpleNamespace(logits=logits, pred_boxes=boxes)

    def segment(input_points, input_boxes, **_):
        if input_boxes is None:
            masks = torch.zeros(*input_points.shape[:2], 3, 128, 128)
        else:
            places, (first, last) = 4 * torch.arange(128) + 2, input_boxes[..., None].split(2, 2)
            across, down = ((places > first) & (places < last)).unbind(2)
            masks = 2.0 * (down[..., None] & across[..., None, :])[:, :, None] - 1
        return SimpleNamespace(pred_masks=masks, iou_scores=torch.ones(masks.shape[:3]))

    detector, sam = Mock(side_effect=detect), Mock(side_effect=segment)
    detector.config.id2label, sam.get_image_embeddings = {0: "book"}, lambda images: [images]
    for model, name in ((detector, "DetrForObjectDetection"), (sam, "Sam2Model")):
        model.to().eval.return_value = model
        monkeypatch.setattr(getattr(transformers, name), "from_pretrained", lambda _, m=model: m)
    (wide, wide_mask, _), (other, other_mask, _) = block(0), block(1)
    empty, tall = np.zeros((50, 50, 3), np.uint8), other.transpose(1, 0, 2).copy()
    [(first, is_named)], none, [(second, _)] = REAL_TEACHERS()([wide, empty, tall])
    assert (is_named, none) == (True, [])
    assert min(iou(first, wide_mask), iou(second, other_mask.T)) > 0.9
    assert REAL_TEACHERS()([empty]) == [[]]


def test_the_teachers_label_only_what_has_no_mask_unless_asked(masked, labeller):
    (masked / "masks/0.png").unlink()
    kept = masked.parent / "new folder/labels.jsonl"
    fine_tuned(masked, 0, "--labels", kept)
    assert labeller.call_count == 1
    fine_tuned(masked, 0, "--labels", kept, "--label-all")
    assert labeller.call_count == len(kept.read_text().splitlines()) == 3


def test_labelling_resumes_after_a_line_that_was_cut_short(unlabelled, tmp_path, labeller):
    kept = tmp_path / "labels.jsonl"
    store.add_labels(corpus.read_folder(unlabelled), kept, lambda: labeller, False)
    whole = kept.read_bytes()
    kept.write_bytes(whole[:-20])
    labeller.reset_mock()
    store.add_labels(corpus.read_folder(unlabelled), kept, lambda: labeller, False)
    assert labeller.call_count == 1
    assert kept.read_bytes() == whole

    photos = corpus.read_folder(shutil.move(unlabelled, tmp_path / "moved"))
    store.add_labels(photos, kept, Mock(side_effect=AssertionError), False)
    for seed, photo in enumerate(photos):
        np.testing.assert_array_equal(photo.things(SHAPE)[0].mask, block(seed)[1])


@pytest.mark.parametrize("content", ['{"note": "mine"}', '{"note": "mine"}\n', "text\nmore"])
def test_a_file_that_is_not_a_label_store_is_left_alone(unlabelled, tmp_path, content):
    (kept := tmp_path / "notes.jsonl").write_text(content)
    result = run(unlabelled, "--from", "objects", "--steps", 0, "--labels", kept)
    assert "expected the teachers' masks" in result.stderr
    assert kept.read_text() == content


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: write(f / "masks/stray.png", block(0)[1]), "stray.png is the mask of no photo"),
        (lambda f: write(f / "masks/0.bmp", block(0)[1]), "expected one main mask"),
        (lambda f: write(f / "masks/1.png", block(1)[1].T), "1.png has shape (128, 96)"),
        (lambda f: write(f / "masks/1.png", np.uint8(block(1)[1]) + block(2)[1]), "be classes"),
        (lambda f: write(f / "images/0.bmp", block(0)[0]), "names differ"),
        (lambda f: shutil.rmtree(f / "images"), "there are no photos"),
        (lambda f: (f / "notes.json").write_text("[]"), "is not a COCO file"),
        (lambda f: write_coco(f, [[block(0)[2]]] * 4), "labels 3.png, which is not in"),
        (lambda f: write_coco(f, [{"size": [96, 128], "counts": [5]}]), "0.png: a mask has runs"),
        (lambda f: write_coco(f, [block(0)[2]]), "cannot use the labels of"),
    ],
)
def test_a_faulty_folder_is_an_error_before_the_first_step(masked, steps, spoil, message):
    spoil(masked)
    result = run(masked, "--from", "objects", "--steps", 1)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not steps


def test_only_an_objects_model_can_be_fine_tuned(masked):
    assert "expected an objects model" in run(masked, "--from", "learned").stderr
