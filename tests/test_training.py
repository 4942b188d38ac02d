import importlib.util
import json
import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy import ndimage

import figureground as fg
from figureground import annotations
from figureground.cli import main
from figureground.training import datasets, tuning

needs_torch = pytest.mark.skipif(
    not importlib.util.find_spec("timm") and not os.environ.get("FIGUREGROUND_NO_SKIPS"),
    reason="needs the train extra",
)


def discs(seed, shape=(96, 128)):
    """Discs that hide each other, and each pixel's layer."""
    random = np.random.default_rng(seed)
    rows, columns = np.indices(shape)
    layers = np.zeros(shape, np.uint8)
    for layer in (1, 2, 3):
        y, x = random.uniform(0.25, 0.75, 2) * shape
        layers[np.hypot(rows - y, columns - x) < random.uniform(0.13, 0.22) * shape[0]] = layer
    colours = random.permutation([(200, 60, 50), (40, 70, 170), (230, 220, 90), (50, 140, 70)])
    return np.uint8(colours[layers] + random.normal(0, 3, (*shape, 3))), layers


def write(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


@pytest.fixture
def folder(tmp_path):
    for seed in range(7):
        image, layers = discs(seed)
        split = tmp_path / "data" / ("train" if seed < 5 else "val")
        write(split / "images" / f"{seed}.png", image)
        write(split / "layers" / f"{seed}.png", layers)
        write(split / "masks" / f"{seed}.png", layers > 0)
    return tmp_path / "data"


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setattr("figureground.cli.train.thread_count", lambda _: 1)


def train(*arguments):
    result = CliRunner().invoke(
        main, ["train", *map(str, arguments), "--json"], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return fg.load_model(json.loads(result.stdout)["output"])


def test_ownership_of_layers_marks_the_front_side_and_points_into_it():
    labels = annotations.ownership_of_layers(np.repeat([[7, 7, 7, 2, 2]], 3, axis=0))
    assert labels.marked.tolist() == [[False, False, True, False, False]] * 3
    np.testing.assert_allclose(labels.towards_figure[:, 2], [[0, -1]] * 3)


def test_large_photos_are_shrunk_with_their_labels(folder):
    image, layers = discs(9, (642, 962))
    write(folder / "train/images/large.png", image)
    write(folder / "train/segments/large/first.png", layers)
    write(folder / "train/segments/large/second.png", layers.clip(0, 2))
    example = datasets.training_data(folder).fit[-1]
    assert example.image.shape == (321, 481, 3)
    np.testing.assert_array_equal(example.segmentations[0], layers[1::2, 1::2])
    assert [labels.max() for labels in example.segmentations] == [3, 2]


@pytest.mark.parametrize(
    ("path", "shape", "message"),
    [
        ("train/images/new.png", (8, 8), "new.png has no labels"),
        ("train/masks/orphan.png", (8, 8), "orphan.png is not the one masks file"),
        ("train/layers/0.png", (8, 8), r"0.png has shape \(8, 8\)"),
        ("train/images/0.bmp", (96, 128), "names differ"),
    ],
)
def test_a_faulty_folder_is_an_error_that_names_the_file(folder, path, shape, message):
    write(folder / path, np.zeros(shape, np.uint8))
    with pytest.raises(ValueError, match=message):
        datasets.training_data(folder)


def test_no_labels_for_settings_or_reports_are_fitted_to(data):
    split = datasets.training_data(data)
    reported = {path.stem for path in (data / "ownership/testfg").iterdir()}
    assert not any(e.owners for e in split.refit if e.name in reported)
    for has in (lambda e: e.segmentations, lambda e: e.ownership or e.mask is not None):
        assert not {e.name for e in split.fit if has(e)} & {e.name for e in split.tune if has(e)}
    held = {
        path.stem
        for folder in ("bsds500/images/test", "ecssd/check/images")
        for path in (data / folder).iterdir()
    }
    assert not held & {e.name for e in split.refit + split.tune}


def test_classic_training_learns_contours_and_that_convex_is_in_front(folder, tmp_path):
    model = train("classic", folder, "-o", tmp_path / "classic.npz")
    image, layers = discs(20)
    scene = fg.segment(image, cues=model, keep_stages=True)
    assert fg.metrics.regions([scene], [[layers]]).covering.ods > 0.85
    truth = [[annotations.ownership_of_layers(layers)]]
    assert fg.metrics.local_ownership([scene.cues], truth) > 0.75


@needs_torch
def test_the_packaged_graph_computes_what_pytorch_does():
    import torch

    from figureground.training.learned import export

    model, (image, _) = fg.load_model("learned"), discs(0)
    with torch.no_grad():
        expected = export.Deployed(export.to_network(model)).eval()(torch.tensor(image))
    for ours, theirs in zip(model.network.run(1, image=image), expected, strict=True):
        np.testing.assert_allclose(ours, theirs.numpy(), atol=2e-3)


@needs_torch
def test_a_contour_target_falls_off_with_the_distance_to_the_boundary():
    from figureground.training.learned import targets

    image, layers = discs(0)
    target = targets.dense_target(datasets.Example("", image, (layers, 0 * layers))).numpy()
    cross = ndimage.generate_binary_structure(2, 1)
    beside = ndimage.morphological_gradient(layers, footprint=cross) > 0
    distance = ndimage.distance_transform_edt(~beside) + 0.5
    expected = np.exp((0.25 - distance**2) / 2) / 2  # one of two people drew it
    np.testing.assert_allclose(target[targets.CONTOUR], expected, atol=1e-4)


@needs_torch
def test_views_keep_vectors_on_the_figure_s_side():
    from figureground.training.learned import augmentation, targets

    image, layers = discs(0, (200, 240))
    views = augmentation.Views([datasets.Example("disc", image, mask=layers == 3)])
    for target in views.batch(6, seed=0)[1].numpy():
        slope = np.array(np.gradient(ndimage.gaussian_filter(target[targets.FIGURE], 4)))
        slope *= (np.hypot(*slope) > 0.02) & (target[targets.FIGURE_WEIGHT] > 0.99)
        inwards, angle = target[targets.OWNERSHIP], np.arctan2(*slope)
        doubled = np.array([np.cos(2 * angle), np.sin(2 * angle)]) * np.hypot(*slope)
        for ours, expected in ((inwards, slope), (target[targets.ORIENTATION], doubled)):
            assert (ours * expected).sum() > 0.8 * (np.hypot(*ours) * np.hypot(*expected)).sum() > 0


@needs_torch
def test_fine_tuning_resumes_and_its_model_runs(folder, tmp_path, monkeypatch):
    from figureground.training.learned import augmentation

    arguments = ("learned", folder, "-o", tmp_path / "own.npz", "--from", "learned", "--steps", 2)
    with monkeypatch.context() as patch:
        patch.setattr(tuning, "tune", Mock(side_effect=KeyboardInterrupt))
        assert CliRunner().invoke(main, ["train", *map(str, arguments)]).exit_code != 0
    assert not (tmp_path / "own.npz").exists()

    batches, draw = [], augmentation.Views.batch
    monkeypatch.setattr(
        augmentation.Views, "batch", lambda *a, **k: batches.append(1) or draw(*a, **k)
    )
    model = train(*arguments, "--refit-steps", 1)
    assert len(batches) == 1
    assert not (tmp_path / "own.npz.checkpoints").exists()

    name, shipped = "network.fine_head.weight", fg.load_model("learned")
    assert not np.array_equal(model.network.weights[name], shipped.network.weights[name])
    image, layers = discs(20)
    assert fg.metrics.regions([fg.segment(image, cues=model)], [[layers]]).covering.ods > 0.85


@needs_torch
def test_a_run_does_not_resume_once_a_mask_has_been_edited(folder):
    from figureground.training.learned import _fingerprint

    before = _fingerprint(datasets.training_data(folder), None, 1)
    assert _fingerprint(datasets.training_data(folder), None, 1) == before
    write(folder / "train/masks/0.png", discs(0)[1] > 1)
    assert _fingerprint(datasets.training_data(folder), None, 1) != before


@pytest.mark.parametrize("name", ["classic", "learned"])
def test_tuning_sees_every_setting_of_the_graph(name):
    (image, layers), model = discs(0), fg.load_model(name)
    trial = tuning.RegionTrial(model, [datasets.Example("", image, (layers,))], 1)
    for change in ({}, {"tau": 0.6}, {"phi": 1.2}, {"radius": 2}, {"small_area": 3}):
        settings = replace(model.settings, **change)
        expected = fg.segment(image, cues=model, settings=settings).hierarchy.levels
        np.testing.assert_array_equal(trial.hierarchies(settings)[0].levels, expected)


@needs_torch
def test_a_model_of_format_1_can_be_fine_tuned(folder, tmp_path):
    old = Path(__file__).with_name("samples") / "learned-model-1.npz"
    model = train("learned", folder, "-o", tmp_path / "new.npz", "--from", old, "--steps", 0)
    assert model.architecture == "cue-network-1"
    for name, weights in fg.load_model(old).network.weights.items():
        np.testing.assert_array_equal(model.network.weights[name], weights)


def test_only_a_learned_model_can_be_fine_tuned(folder, tmp_path):
    result = CliRunner().invoke(
        main, ["train", "learned", str(folder), "-o", str(tmp_path / "x"), "--from", "classic"]
    )
    assert result.exit_code == 1
    assert "expected a learned model" in result.output


@pytest.fixture
def small_backbone(monkeypatch):
    """An untrained DINOv2 with narrow layers, in place of the download."""
    from transformers import AutoModel, Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=8, num_attention_heads=1, mlp_ratio=1, image_size=56)
    monkeypatch.setattr(AutoModel, "from_pretrained", lambda _: Dinov2Model(config))


@needs_torch
@pytest.mark.usefixtures("small_backbone")
def test_the_teacher_learns_who_owns_a_boundary_and_labels_other_photos(monkeypatch, tmp_path):
    import torch

    from figureground.training.learned import augmentation, export, targets, teacher

    def hole(seed):
        """The rule to learn, against the student's instinct: a disc is behind its page."""
        page = (discs(seed)[1] == 0).astype(np.uint8)
        return np.dstack([200 * page] * 3), page

    torch.manual_seed(0)
    torch.set_num_threads(1)
    monkeypatch.setattr(augmentation, "CROP", 96)
    recipe = teacher._ON_GPU._replace(batch=8, steps=40, views=((1, False), (1, True)))
    monkeypatch.setattr(teacher, "recipe", lambda: recipe)
    monkeypatch.setattr(teacher, "_RATES", (1e-3, 3e-2))
    monkeypatch.setattr(teacher, "_STUDENT_SHARE", 0)
    *known, (image, layers) = map(hole, range(5))
    examples = [
        datasets.Example("", pixels, (page,), (annotations.ownership_of_layers(page),))
        for pixels, page in known
    ]
    examples.append(datasets.Example("unlabelled", image))
    assert not teacher.is_of_use(examples)
    student = export.to_network(fg.load_model("learned"))
    fitted = teacher.fitted(examples, teacher.Describer(), student, tmp_path / "teacher.pt", False)
    *same, labelled = teacher.taught(examples, fitted, student, False)
    assert all(ours is given for ours, given in zip(same, examples, strict=False))
    target, outline = targets.dense_target(labelled).numpy(), annotations.beside_boundary(layers)
    vectors = target[targets.OWNERSHIP].transpose(1, 2, 0)
    assert fg.metrics.local_ownership([vectors], [annotations.ownership_of_layers(layers)]) > 0.95
    far = ~ndimage.binary_dilation(outline, iterations=4)
    assert (
        target[targets.CONTOUR][outline].mean() > 0.5 > 0.02 > target[targets.CONTOUR][far].mean()
    )


@needs_torch
@pytest.mark.usefixtures("small_backbone")
@pytest.mark.parametrize("start", [(), ("--from", "learned")])
def test_the_last_fit_has_the_teacher_s_maps_of_more_photos(folder, tmp_path, monkeypatch, start):
    import timm

    from figureground.training import learned

    create, viewed = timm.create_model, Mock(wraps=learned.augmentation.Views)
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained, **k: create(name, **k))
    monkeypatch.setattr(learned.augmentation, "Views", viewed)
    monkeypatch.setattr(learned, "_choose_settings", lambda model, *_: model.settings)
    monkeypatch.setattr(learned.teacher, "_ON_CPU", learned.teacher._ON_CPU._replace(steps=1))
    monkeypatch.setattr(learned, "_CPU_BATCH", 2)
    image, layers = discs(30)
    write(tmp_path / "more/images/a.png", image)
    write(tmp_path / "more/masks/a/front.png", layers == 3)
    arguments = ("learned", folder, "-o", tmp_path / "new.npz", "--photos", tmp_path / "more")
    arguments += (*start, "--steps", 0, "--refit-steps", 1)
    assert "needs 20 photos" in CliRunner().invoke(main, ["train", *map(str, arguments)]).stderr

    monkeypatch.setattr(learned.teacher, "LEAST_PHOTOS", 2)
    train(*arguments)
    *segmented, more = viewed.call_args.args[0]
    assert [example.taught for example in segmented] == [None] * 7
    assert more.taught.shape == (3, *layers.shape)
    np.testing.assert_array_equal(more.instances > 0, layers == 3)


@needs_torch
def test_muon_steps_along_the_polar_factor_of_the_gradient():
    import torch
    from scipy.linalg import polar

    from figureground.training.muon import orthogonalised

    random = np.random.default_rng(0)
    for shape in ((20, 50), (50, 20)):
        matrix = random.normal(size=shape) * np.geomspace(1, 0.1, shape[1])
        found = orthogonalised(torch.tensor(matrix)).numpy()
        np.testing.assert_allclose(polar(found)[0], polar(matrix)[0], atol=1e-6)
        np.testing.assert_allclose(np.linalg.svd(found)[1], 0.93, atol=0.28)


@needs_torch
def test_each_printed_shape_owns_its_outline():
    from figureground.training.learned import drawings

    pages = [drawings.printed_page(64, np.random.default_rng(seed)) for seed in range(20)]
    assert {page.mask.any() for page in pages} == {True, False}
    for page in filter(lambda page: page.mask.any(), pages):
        inwards = np.dstack(np.gradient(ndimage.gaussian_filter(1.0 * page.segmentations[0], 1)))
        assert fg.metrics.local_ownership([inwards], [page.ownership]) > 0.9
        assert len(np.unique(page.image[~page.mask], axis=0)) == 1


@pytest.mark.parametrize(
    ("name", "message"), [("own.npz", "it is the input"), ("labels.mat", "ending in .npz")]
)
def test_training_never_writes_over_its_input(folder, tmp_path, name, message):
    fg.load_model("learned").save(tmp_path / "own.npz")
    arguments = ("train", "learned", folder, "--from", tmp_path / "own.npz", "-o", tmp_path / name)
    assert message in CliRunner().invoke(main, list(map(str, arguments))).stderr
