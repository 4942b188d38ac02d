import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy import io

import figureground as fg
from figureground import metrics
from figureground.cli import main

LABELS = np.kron([[1, 1, 1], [1, 2, 1], [1, 1, 1]], np.ones((20, 24), int)).astype(np.uint8)
LINES = metrics.boundary_map(LABELS)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, dict):
        io.savemat(path, content)
    elif isinstance(content, fg.Scene):
        content.save(path)
    elif path.suffix == ".npy":
        np.save(path, content)
    else:
        Image.fromarray(content).save(path)


def run(line):
    return CliRunner().invoke(main, ["evaluate", *line.split()], catch_exceptions=False)


def reports(line):
    result = run(f"{line} --json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def ucm2():
    array = np.zeros(np.multiply(LABELS.shape, 2) + 1)
    array[40:81, 48:97] = 0.8
    array[41:80, 49:96] = 0
    return array


def scene():
    image = np.zeros((*LABELS.shape, 3), np.uint8)
    order = LABELS.astype(np.float32)
    return fg.Scene(image, fg.Hierarchy.from_ucm2(ucm2()), LINES * 0.8, order, fg.Settings())


def segs():
    cell = np.empty((1, 2), object)
    cell[0, 0], cell[0, 1] = LABELS, np.ones_like(LABELS)
    return {"segs": cell}


def test_every_kind_of_result_against_a_folder_of_people():
    write("truth/a/1.2/ann.png", LABELS)
    write("truth/a/1.2/bob.png", LABELS * 9)
    write("truth/notes.txt", b"not a truth")
    write("ucm/a/1.2.mat", {"ucm2": ucm2()})
    write("segs/a/1.2.mat", segs())
    write("own/a/1.2.jpg.scene.npz", scene())
    write("own/a/1.2.jpg.overview.jpg", LABELS)
    write("own/a/1.2.jpg.labels.png", 0 * LABELS)
    write("cut/a/1.2.jpg.labels.png", LABELS.astype(np.uint16))
    write("grey/a/1.2.png", LINES * np.uint8(200))
    write("array/a/1.2.npy", LINES * 0.5)
    write("plain/a/1.2.png", LABELS)
    write("plain/.hidden.png", LABELS)
    found = reports("boundaries ucm segs own cut grey array --truth truth")
    found += reports("boundaries plain --labels --truth truth")
    assert [(r["images"], r["ods"], list(r["per_image"])) for r in found] == [(1, 1, ["a/1.2"])] * 7
    found = reports("regions ucm segs own cut plain --truth truth")
    assert [(r["covering_ods"], r["pri_ois"], round(r["vi_ods"], 9)) for r in found] == [
        (1, 1, 0)
    ] * 5


def test_table_and_plot():
    write("truth/1.png", LINES)
    write("$good^$/1.png", LINES)
    write("_half/1.png", LINES & (np.indices(LINES.shape)[0] < 30))
    result = run("boundaries $good^$ _half --truth truth --plot curves.svg")
    heading, good, half = (line.split() for line in result.stdout.splitlines())
    assert heading[:3] == ["results", "images", "ODS"] and good[:3] == ["$good^$", "1", "1.000"]
    assert float(half[2]) == pytest.approx(2 / 3, abs=0.02)
    picture = Path("curves.svg").read_text()
    assert "[F = 1.000] $good^$" in picture and "_half" in picture and "F 0.5" in picture


def test_a_map_of_boundaries_is_not_scored_as_regions():
    write("result.png", LINES * LABELS * 100)
    write("truth.png", LABELS)
    assert "result.png is a drawing" in run("regions result.png --truth truth.png").stderr


def test_masks_of_single_files():
    truth = np.uint8([[255, 255, 128, 0, 0]])
    write("truth.png", truth)
    write("cutout.png", np.dstack([truth] * 3 + [np.uint8([[255, 0, 0, 0, 0]])]))
    (report,) = reports("masks cutout.png --truth truth.png")
    assert (report["iou"], report["error_rate"]) == (0.5, 0.25)
    assert reports("masks cutout.png --truth truth.png --no-band")[0]["error_rate"] == 0.4


def test_order_gives_what_each_kind_of_result_allows():
    theta = np.zeros((*LABELS.shape, 2))
    theta[39, 26:46] = 1, 0  # the square's lower side, whose figure is above
    write("truth/1.mat", {"gtStruct": {"gt_theta": theta}})
    write("drawn/1.png", LABELS)
    write("drawn/another.png", LABELS)
    write("own/1.jpg.scene.npz", scene())
    write("backwards/1.mat", {"order": -1.0 * LABELS})
    write("up/1.npy", np.broadcast_to([-1.0, 0], theta.shape))
    result = run("order own backwards up --truth truth --segmentations drawn --threshold 0.5")
    assert [line.split() for line in result.stdout.splitlines()[1:]] == [
        ["own", "1", "1.000", "1.000", "1.000", "-"],
        ["backwards", "1", "0.000", "-", "-", "-"],
        ["up", "1", "-", "-", "-", "1.000"],
    ]


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ({"out/2.png": LINES}, "out/2.png has no truth in truth"),
        ({"truth/2.png": LABELS}, "truth/2.png has no result in out"),
        ({"out/1.npy": LINES}, "out/1.npy and out/1.png are for the same photo"),
        ({"out/0.png": LINES.T, "truth/0.png": LABELS}, "out/0.png has shape (72, 60), expected"),
        ({"out/2.png": b"text", "truth/2.png": LABELS}, "out/2.png is not an image"),
        ({"out/2.npy": b"text", "truth/2.png": LABELS}, "out/2.npy is damaged"),
        ({"out/2.npy": LINES * np.nan, "truth/2.png": LABELS}, "out/2.npy holds NaN"),
        ({"out/2.mat": {"x": 1}, "truth/2.png": LABELS}, "out/2.mat has no variable"),
        ({"out/2.png": LINES, "truth/2.mat": b"text"}, "truth/2.mat is damaged"),
        ({"out/2.jpg.overview.jpg": LABELS}, "out/2.jpg.overview.jpg cannot be scored"),
        (
            {"out/2.png": LINES, "truth/2/a.png": LABELS, "truth/2/b.png": LABELS.T},
            "truth/2/b.png has shape (72, 60), expected (60, 72) like truth/2/a.png",
        ),
    ],
)
def test_errors_name_the_file(added, message):
    for name, content in {"out/1.png": LINES, "truth/1.png": LABELS, **added}.items():
        write(name, content)
    result = run("boundaries out --truth truth")
    assert result.exit_code == 1 and not result.stdout
    assert message in result.stderr.replace("\\", "/")


@pytest.mark.parametrize(("plot", "message"), [("a.txt", "suffix"), ("no/a.png", "no folder")])
def test_a_bad_plot_path_fails_before_the_scoring(plot, message):
    write("1.png", LINES)
    result = run(f"boundaries 1.png --truth 1.png --plot {plot}")
    assert result.exit_code == 1 and not result.stdout and message in result.stderr


def test_the_plot_never_replaces_an_input():
    write("result.png", LINES * np.uint8(255))
    write("truth.png", LABELS)
    for name in ("result.png", "truth.png"):
        assert (
            "is the input" in run(f"boundaries result.png --truth truth.png --plot {name}").stderr
        )


DISC = np.hypot(*np.ogrid[-30:30, -36:36]) < 20
CORNER = np.pad(np.ones((9, 9), bool), ((0, 51), (0, 63)))
RIM = (np.hypot(*np.ogrid[-30:30, -36:36]) < 24) & ~DISC


def classes(disc, corner):
    return np.uint8([[0, 0, 0], disc, corner])[DISC + 2 * CORNER]


@pytest.mark.parametrize(
    ("truth", "options", "figure"),
    [
        (classes([40, 110, 30], [180, 110, 30]), "--figure nonzero", DISC | CORNER),
        (classes([128, 0, 0], [32, 0, 0]), "--figure nonzero", DISC | CORNER),
        (np.uint8(DISC + 255 * RIM), "--void 255", DISC),
        (np.uint8(38 * DISC + 200 * CORNER), "--figure 38", DISC),
    ],
    ids=["colours", "shades", "void", "greys"],
)  # fmt: skip
def test_truths_of_several_classes_need_an_option(truth, options, figure):
    write("truth.png", truth), write("a.png", figure)
    refusal = run("masks a.png --truth truth.png")
    assert refusal.exit_code == 1 and options.split()[0] in refusal.stderr
    assert reports(f"masks a.png --truth truth.png {options}")[0]["iou"] == 1


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.pgm", "a.npy"])
def test_a_soft_mask_is_the_same_in_any_file(name):
    soft = np.clip(20.5 - np.hypot(*np.ogrid[-30:30, -36:36]), 0, 1)
    stored = {"a.npy": soft, "a.pgm": np.uint16(65535 * soft)}.get(name, np.uint8(255 * soft))
    write(name, stored), write("plain.png", DISC)
    assert reports(f"masks {name} --truth plain.png")[0]["iou"] > 0.98
    assert reports(f"masks plain.png --truth {name}")[0]["iou"] > 0.98


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("a.png", np.uint8(255 - 200 * LINES), ""),
        ("a.mat", {"result": 0.8 * LINES, "seconds": 3}, ""),
        ("a.png", np.uint8(170 - 150 * LINES), "--lines dark"),
        ("a.png", np.uint16(200 * LINES), "--white 255"),
        ("a.npy", 80.0 * LINES, "--white 100"),
    ],
    ids=["dark on white", "mat", "dark on grey", "sliver", "percent"],
)
def test_an_edge_map_is_read_right_or_refused(name, content, option):
    write(name, content), write("truth.npy", LABELS)
    if option:
        assert option.split()[0] in run(f"boundaries {name} --truth truth.npy").stderr
    assert reports(f"boundaries {name} --truth truth.npy {option}")[0]["ods"] == 1
