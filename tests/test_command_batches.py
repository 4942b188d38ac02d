"""`figureground extract` and `objects` on folders. What batches share is tested on `segment`."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image
from pycocotools.coco import COCO
from skimage import data

import figureground as fg
from figureground.cli import main

NAMES = ["shop/cat.png", "shop/deep/cup.png"]


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop/deep").mkdir(parents=True)
    for name, photo in zip(NAMES, (data.chelsea(), data.coffee()), strict=True):
        Image.fromarray(photo).reduce(4).save(name)


def invoke(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def statuses(line):
    photos = json.loads(invoke(f"{line} --json").stdout)["photos"]
    return [photo["status"] for photo in sorted(photos, key=lambda photo: photo["input"])]


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_cutouts_are_the_library_s_and_the_least_confident_come_first():
    Path("shop/bad.jpg").write_text("hello")
    result = invoke("extract shop -o out --write cutout,mask --sheet out/sheet.png")
    assert result.exit_code == 1 and "bad.jpg is not an image" in result.stderr
    cutouts = {name: fg.extract(name) for name in NAMES}
    for name, cutout in cutouts.items():
        assert_array_equal(read(f"out/{name}.cutout.png"), cutout.rgba())
        assert_array_equal(read(f"out/{name}.cutout.mask.png"), 255 * cutout.mask)
    listed = result.stdout.split("The least confident:\n")[1].splitlines()
    ranked = sorted(NAMES, key=lambda name: cutouts[name].confidence)
    assert [Path(line.split()[1]).name for line in listed] == [
        f"{Path(name).name}.cutout.png" for name in ranked
    ]
    first = read(ranked[0])
    assert_array_equal(read("out/sheet.png")[30:, 10:][: len(first), : first.shape[1]], first)

    report = json.loads(invoke("extract shop/cat.png -o out --json").stdout)
    assert report["skipped"] == 1
    assert report["photos"][0]["confidence"] == round(cutouts[NAMES[0]].confidence, 4)


def test_the_layout_reaches_the_files_and_a_change_of_it_redoes_them():
    line = "extract shop -o out --background wall.png --crop --margin 0.1"
    Image.new("RGB", (9, 9), "green").save("wall.png")
    assert statuses(line) == ["done", "done"]
    fg.extract(NAMES[1]).save("own.jpg", background="wall.png", crop=True, margin=0.1)
    assert_array_equal(read(f"out/{NAMES[1]}.cutout.jpg"), read("own.jpg"))
    assert statuses(line) == ["skipped", "skipped"]
    Image.new("RGB", (9, 9), "blue").save("wall.png")
    assert statuses(line) == ["done", "done"]
    assert statuses(f"{line} --format png") == ["done", "done"]
    assert read(f"out/{NAMES[1]}.cutout.png")[0, 0].tolist() == [0, 0, 255]


def test_commands_share_a_folder_with_each_other_and_the_photos():
    lines = [f"{command} shop/deep -o ." for command in ("extract", "segment", "objects")]
    assert [statuses(line) for line in lines] == [["done"]] * 3
    assert [statuses(line) for line in lines] == [["skipped"]] * 3


@pytest.mark.parametrize("kinds", ["cutout", "cutout,mask,probability"])
def test_a_batch_s_cutouts_can_be_scored(kinds):
    invoke(f"extract shop/deep -o out --write {kinds}")
    invoke("segment shop/deep -o out --write labels")
    Image.fromarray(fg.extract(NAMES[1]).mask).save("truth.png")
    (report,) = json.loads(invoke("evaluate masks out --truth truth.png --json").stdout)
    assert report["iou"] == 1 if "mask" in kinds else report["iou"] > 0.95


@pytest.mark.parametrize("output", ["a.webp", "out --format webp"])
def test_a_format_s_limit_is_checked_before_the_work(output, monkeypatch):
    Image.new("RGB", (16_384, 2)).save("long.png")
    monkeypatch.setattr(fg, "extract", lambda *_, **__: pytest.fail("the work began"))
    result = invoke(f"extract long.png -o {output}")
    assert result.exit_code == 1 and "at most 16,383" in result.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("extract shop -o out.png", "needs a folder"),
        ("extract shop -o out --save-mask m.png", "is for one photo"),
        ("extract shop -o out --format jpg", "no transparency"),
        ("extract shop -o out --background whit", "expected a colour"),
        ("extract shop -o out --margin 3", "cropped"),
        ("extract shop -o out --sheet shop/cat.png", "is the input"),
        ("objects shop -o out --min-confidence 2", "--min-confidence"),
        ("objects shop -o out --model absent.onnx", "absent.onnx"),
    ],
)
def test_mistakes_are_refused_before_any_work(line, message):
    result = invoke(line)
    assert result.exit_code != 0 and message in result.stderr
    assert not list(Path().glob("out*"))


def test_objects_are_the_library_s_in_every_format():
    line = "objects shop -o out --min-confidence 0.3 --write labels,overview,coco,labelme,layers"
    assert statuses(line) == ["done", "done"]
    Path("out/objects.coco.json").unlink()
    assert statuses(line) == ["skipped", "skipped"]
    whole = COCO("out/objects.coco.json")
    assert [image["file_name"] for image in whole.imgs.values()] == NAMES and whole.anns
    for number, name in enumerate(NAMES, 1):
        things = fg.objects(name, min_confidence=0.3)
        assert_array_equal(read(f"out/{name}.objects.png"), things.labels)
        for note, thing in zip(whole.imgToAnns[number], things, strict=True):
            assert_array_equal(whole.annToMask(note), thing.mask)
        labelme = Path(f"out/{name}.objects.labelme.json")
        assert (labelme.parent / json.loads(labelme.read_text())["imagePath"]).samefile(name)
