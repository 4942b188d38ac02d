"""Saved scenes and models: round trips, the samples of each format version, and bad files."""

import io
import json
import tempfile
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scenes
import shapes
from hypothesis import given, settings
from hypothesis import strategies as st

import figureground as fg
from figureground.segmentation import scene as scene_module

SCENE = Path(__file__).with_name("samples") / "scene-1.npz"  # scenes.cards()
MODEL = SCENE.with_name("classic-model-1.npz")  # brightness at radius 5, and "lower is in front"


@settings(max_examples=10)
@given(st.integers(1, 20), st.integers(1, 20), st.booleans(), st.booleans())
def test_saving_and_loading_changes_nothing(rows, columns, masked, keep_stages):
    rng = np.random.default_rng(rows)
    mask = rng.random((rows, columns)) > 0.3 * masked
    mask[0, 0] = True
    photo = rng.random((rows, columns, 3))
    scene = fg.segment(photo, mask=mask, keep_stages=keep_stages, threads=1)
    with tempfile.TemporaryDirectory() as folder:
        scene.save(Path(folder, "no extension"))
        again = fg.load(Path(folder, "no extension"))
    shapes.assert_identical(again, scene)
    assert (again.settings, again.timings) == (scene.settings, scene.timings)
    for name in ("cues", "embedding"):
        ours, theirs = getattr(again, name), getattr(scene, name)
        np.testing.assert_equal(ours and vars(ours), theirs and vars(theirs))


@pytest.mark.parametrize("kind", ["learned", "classic"])
def test_a_saved_model_gives_the_same_scene(kind, tmp_path):
    fg.load_model(kind).save(tmp_path / "model")
    photo = shapes.painted(shapes.stacked())
    saved = fg.segment(photo, cues=fg.load_model(tmp_path / "model"), threads=1)
    shapes.assert_identical(saved, fg.segment(photo, cues=kind, threads=1))


def test_scene_format_1_stays_readable():
    expected, depth = scenes.cards()
    shapes.assert_identical(fg.load(SCENE), expected)
    np.testing.assert_array_equal(fg.load(SCENE).regions().labels, depth + 1)
    np.testing.assert_array_equal(np.load(SCENE, allow_pickle=False)["order"], expected.order)


def test_model_format_1_stays_readable():
    lower = np.indices((40, 50))[0] >= 20
    model = fg.load_model(MODEL)
    assert model.settings.alpha == 0.125
    labels = fg.segment(lower, cues=model).regions(n_regions=2).labels
    assert np.mean(labels == lower + 1) > 0.95


def test_a_learned_model_of_format_1_stays_readable(tmp_path):
    model = fg.load_model(SCENE.with_name("learned-model-1.npz"))
    assert (model.architecture, model.settings.rho) == ("cue-network-1", 0.05)
    depth = shapes.stacked()
    scene = fg.segment(shapes.painted(depth), cues=model)
    assert shapes.covering(scene.regions(n_regions=5).labels, depth) > 0.9
    model.save(tmp_path / "again")
    again = fg.segment(shapes.painted(depth), cues=fg.load_model(tmp_path / "again"))
    shapes.assert_identical(again, scene)


def test_merge_weights_among_the_settings_of_format_1_are_kept(tmp_path):
    weights = np.linspace(-1, 1, 194, dtype=np.float32)
    header = {"settings": {"merging": weights.tolist()}}
    model = fg.load_model(rewritten(MODEL, tmp_path / "model", header))
    edges = {"cues.edges": np.zeros((48, 64), np.float32)}
    scene = fg.load(rewritten(SCENE, tmp_path / "scene", header, **edges))
    assert model.settings.merging is scene.settings.merging is True
    np.testing.assert_array_equal([model.merge_weights, scene.cues.merge_weights], [weights] * 2)


def test_a_model_of_an_unknown_architecture(tmp_path):
    header = {"version": 2, "architecture": "../cue-network-9"}
    with pytest.raises(ValueError, match=r"cue-network-9.*upgrade"):
        fg.load_model(rewritten(MODEL, tmp_path / "model", header))


def rewritten(source, target, header=None, compression=zipfile.ZIP_STORED, **members):
    with zipfile.ZipFile(source) as old:
        contents = {name: old.read(name) for name in old.namelist()}
    contents["header.json"] = json.dumps(json.loads(contents["header.json"]) | (header or {}))
    for name, value in members.items():
        if not isinstance(value, bytes):
            np.save(file := io.BytesIO(), value)
            value = file.getvalue()
        contents[f"{name}.npy"] = value
    with zipfile.ZipFile(target, "w", compression) as new:
        for name, value in contents.items():
            new.writestr(name, value)
    return target


READERS = pytest.mark.parametrize(("sample", "read"), [(SCENE, fg.load), (MODEL, fg.load_model)])


@READERS
def test_a_newer_file(sample, read, tmp_path):
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        read(rewritten(sample, tmp_path / "new", {"version": 99}))


@READERS
def test_truncated_and_corrupted_files(sample, read, tmp_path):
    path, original = tmp_path / "bad", sample.read_bytes()
    for length in range(0, len(original), len(original) // 20):
        path.write_bytes(original[:length])
        with pytest.raises(ValueError, match="damaged"):
            read(path)
    refused = 0
    for place in [*range(0, 700, 5), *range(len(original) - 400, len(original), 2)]:
        path.write_bytes(original[:place] + bytes([original[place] ^ 0xFF]) + original[place + 1 :])
        try:
            read(path)  # some fields of a zip, such as dates, do not matter
        except ValueError as error:
            refused += "damaged" in str(error)
    assert refused > 150


def test_the_wrong_kind_of_file(tmp_path):
    np.savez(tmp_path / "plain.npz", order=1)
    for read, path in ((fg.load, MODEL), (fg.load_model, SCENE), (fg.load, tmp_path / "plain.npz")):
        with pytest.raises(ValueError, match="is not a figureground"):
            read(path)
    with pytest.raises(FileNotFoundError):
        fg.load(tmp_path / "missing")


@pytest.mark.parametrize(
    "change",
    [
        {"order": np.array([{}])},  # a pickle
        {"order": np.zeros((3, 3), np.float32)},
        {"order": np.full((48, 64), np.nan, np.float32)},
        {"leaves": np.full((48, 64), 2**31 - 1, np.int32)},
        {"leaves": np.full((48, 64), 3, np.int32)},
        {"merges": np.int32([[0, 1], [0, 9]])},
        {"levels": np.float32([0.9, 0.1])},
        {"embedding.values": np.zeros(3)},
        {"header": {"settings": {"n_vectors": 10**9}}},
        {"header": {"settings": None}},
        {"header": {"version": "1"}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_scene_whose_parts_do_not_fit(change, tmp_path):
    with pytest.raises(ValueError, match="damaged"):
        fg.load(rewritten(SCENE, tmp_path / "bad", **change))


def test_sizes_are_checked_before_memory_is_taken(tmp_path):
    claim = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": (2**20, 2**10)}
    np.lib.format.write_array_header_1_0(claim, header)
    zeros = np.zeros(65 << 20, np.uint8)
    files = [
        (fg.load, rewritten(SCENE, tmp_path / "claim", order=claim.getvalue())),
        (fg.load, rewritten(SCENE, tmp_path / "bzip2", None, zipfile.ZIP_BZIP2)),
        (fg.load_model, rewritten(MODEL, tmp_path / "zeros", None, zipfile.ZIP_DEFLATED, x=zeros)),
    ]
    tracemalloc.start()
    try:
        for read, path in files:
            with pytest.raises(ValueError, match="damaged"):
                read(path)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def test_what_could_not_be_read_back_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(scene_module, "FORMAT", replace(scene_module.FORMAT, max_bytes=1000))
    with pytest.raises(ValueError, match="expected under 1,000"):
        scenes.cards()[0].save(tmp_path / "scene")
    assert not any(tmp_path.iterdir())
