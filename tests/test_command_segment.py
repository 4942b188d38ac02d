import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from batches import SUFFIXES, files_in, invoke, photo, posix, read, statuses
from formats import shapes
from PIL import Image

import figureground as fg
from figureground.batch import segmenting

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")


def test_the_files_hold_what_the_library_returns():
    result = invoke(photo("a/1.jpg"), "--regions", "3")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "1.jpg.overview.jpg" in result.stdout
    assert files_in("out") == [f"a/1.jpg{suffix}" for suffix in SUFFIXES]

    scene = fg.segment("a/1.jpg", cues="classic")
    labels = read("out/a/1.jpg.labels.png")
    assert labels.dtype == np.uint16
    np.testing.assert_array_equal(labels, scene.regions(n_regions=3).labels)
    np.testing.assert_allclose(read("out/a/1.jpg.ucm.png") / 65535, scene.boundaries, atol=1e-5)
    invoke("a/1.jpg", "--write=scene")
    np.testing.assert_array_equal(fg.load("out/a/1.jpg.scene.npz").order, scene.order)


def test_options_reach_the_library(monkeypatch):
    calls, segment = [], fg.segment
    monkeypatch.setattr(
        fg, "segment", lambda path, **o: calls.append(o) or segment(path, cues="classic")
    )
    invoke(photo("1.png"), "--native", "--solver=spectra", "--threshold=1", "--write=labels")
    assert calls[0].items() >= {"resolution": "native", "solver": "spectra"}.items()
    assert files_in("out") == ["1.png.labels.png", "1.png.record.json"]
    assert read("out/1.png.labels.png").max() == 1


def test_a_model_file_is_used_and_watched():
    shutil.copy(Path(fg.__file__).parent / "models/classic.npz", "mine.npz")
    assert statuses(photo("1.png"), "--cues=mine.npz") == {"1.png": "done"}
    assert statuses("1.png", "--cues=mine.npz") == {"1.png": "skipped"}
    with zipfile.ZipFile("mine.npz", "a") as model:
        model.comment = b"another file"
    assert statuses("1.png", "--cues=mine.npz") == {"1.png": "done"}


def test_like_names_stay_apart():
    widths = {"a/1.jpg": 40, "b/1.jpg": 41, "a/1.png": 42, "a/deep/фото 1.PNG": 43}
    for name, width in widths.items():
        photo(name, width)
    Path("a/notes.txt").write_text("not a photo")
    Path("a/._1.jpg").write_text("a Mac's hidden file")
    assert len(json.loads(invoke("a", "b", "./a/1.jpg", "--json").stdout)["photos"]) == 4
    for name, width in widths.items():
        assert read(f"out/{name}.labels.png").shape == (30, width)


def test_names_from_elsewhere_start_at_the_shared_folder_and_never_collide(monkeypatch):
    first, second = (
        str(Path(photo(n, w)).absolute()) for n, w in [("a/1.png", 40), ("b/1.png", 41)]
    )
    Path("here").mkdir()
    monkeypatch.chdir("here")
    assert invoke(first).exit_code == 0
    refused = invoke(second)
    assert refused.exit_code == 1
    assert f"would replace those of {first}" in refused.stderr
    assert read("out/1.png.labels.png").shape[1] == 40
    assert invoke(second, "--force").exit_code == 0
    assert read("out/1.png.labels.png").shape[1] == 41
    assert invoke("../a", second).exit_code == 0
    assert {"a/1.png.labels.png", "b/1.png.labels.png"} < set(files_in("out"))


def test_a_rerun_skips_exactly_what_is_up_to_date():
    name = photo("1.bmp")

    def status(*options):
        return statuses(name, *options)[name]

    assert [status("--write=labels"), status("--write=ucm"), status("--write=ucm,labels")] == [
        "done",
        "done",
        "skipped",
    ]
    assert [status(), status(), status("--jobs=1"), status("--force")] == [
        "done",
        "skipped",
        "skipped",
        "done",
    ]
    Path(name).touch()
    assert status() == "skipped"

    before = Path(name).stat()
    Image.fromarray(shapes(30, 40)[::-1]).save(name)
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Path(name).stat().st_size == before.st_size
    assert [status(), status()] == ["done", "skipped"]

    assert [status("--regions=2", "--write=ucm"), status("--regions=2")] == ["done", "done"]
    Path("out/1.bmp.ucm.png").unlink()
    assert status("--regions=2") == "done"
    for damage in ("", "[]", '{"source": 1}'):
        Path("out/1.bmp.record.json").write_text(damage)
        assert status("--regions=2") == "done"


@pytest.mark.parametrize("output", [".", "out"])
def test_results_are_not_taken_for_photos(output):
    photo("a/1.png")
    assert statuses(".", "-o", output) == {"a/1.png": "done"}
    assert statuses(".", "-o", output) == {"a/1.png": "skipped"}


@posix
def test_no_input_is_overwritten():
    photo("1.png"), photo("1.png.labels.png", 41), photo("2.png"), photo("3.png", 42)
    Path("2.png.ucm.png").symlink_to("3.png")
    before = {name: Path(name).read_bytes() for name in files_in(".")}
    result = statuses("1.png", "1.png.labels.png", "2.png", "3.png", "-o", ".", "--force")
    assert [name for name in sorted(result) if result[name] == "failed"] == ["1.png", "2.png"]
    assert all(Path(name).read_bytes() == content for name, content in before.items())


@posix
def test_linked_folders_are_followed_but_not_in_circles():
    photo("store/1.png")
    Path("photos").mkdir()
    Path("photos/linked").symlink_to("../store")
    Path("store/circle").symlink_to("../photos")
    assert statuses("photos") == {"photos/linked/1.png": "done"}


@posix
def test_bad_files_are_reported_and_the_rest_go_on():
    photo("in/a.png"), photo("in/z.png")
    Path("in/cut.png").write_bytes(Path("in/a.png").read_bytes()[:90])
    Path("in/text\x1b[2J.jpg").write_text("hello")
    os.mkfifo("in/pipe.jpg")
    result = invoke("in", "absent.jpg", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["done"], report["failed"]) == (1, 2, 4)
    assert all(entry["error"] for entry in report["photos"] if entry["status"] == "failed")
    lines = result.stderr.splitlines()
    assert len(lines) == 4
    for name in ("cut.png", r"text\x1b[2J.jpg", "pipe.jpg", "absent.jpg"):
        assert sum(line.startswith("Error: ") and name in line for line in lines) == 1
    assert len(files_in("out")) == 2 * len(SUFFIXES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1.png", "--regions=2", "--threshold=0.5"], "not both"),
        (["1.png", "--regions=0"], "--regions"),
        (["1.png", "--threshold=nan"], "--threshold"),
        (["1.png", "--write=labels,movie"], "expected some of"),
        (["1.png", "--cues=clasic"], "learned, classic or a model file"),
        (["1.png", "--cues=1.png"], "1.png"),
        (["1.png", "-o", "1.png"], "is a file"),
        (["empty"], "no photos in"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, message):
    photo("1.png")
    Path("empty").mkdir()
    result = invoke(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr.splitlines()[-1]
    assert not Path("out").exists()


def test_labels_past_sixteen_bits_do_not_wrap():
    for count, suffix in [(65535, ".labels.png"), (65536, ".labels.tif"), (9, ".labels.png")]:
        labels = np.arange(1, count + 1, dtype=np.int32)[None]
        assert segmenting.write_labels("a", labels) == suffix
        assert files_in(".") == ["a" + suffix]
        np.testing.assert_array_equal(read("a" + suffix), labels)
