"""`figureground label`: its page in headless Chromium, its server, and the files that it keeps."""

import http.client
import json
import os
import signal
import stat
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from pycocotools.coco import COCO
from scenes import cards
from test_viewer import browser  # noqa: F401

from figureground.cli import main
from figureground.labelling import growing, server
from figureground.labelling.project import Project

SHAPE = (120, 200)
ROWS, COLUMNS = np.indices(SHAPE)
DISC = np.hypot(ROWS - 60, COLUMNS - 50) < 30
SQUARE = (abs(ROWS - 60) < 25) & (abs(COLUMNS - 145) < 25)
ON_DISC, ON_SQUARE = (60, 50), (60, 145)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.fixture
def photos(tmp_path):
    pixels = np.full((*SHAPE, 3), (40, 90, 200)) + np.random.default_rng(0).integers(
        8, size=(*SHAPE, 3)
    )
    pixels[DISC], pixels[SQUARE] = (230, 60, 30), (240, 220, 60)
    (tmp_path / "photos/deep").mkdir(parents=True)
    for name in ("a.png", "deep/c.png"):
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "photos" / name)
    (tmp_path / "photos/b.png").write_text("no picture")
    return tmp_path / "photos"


class Client:
    def __init__(self, url, folder):
        self.url, self.folder, self.port = url, folder, urlsplit(url).port
        self.token = urlsplit(url).fragment.removeprefix("token=")

    def send(self, path, body=None, **headers):
        usual = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        headers = {name: value for name, value in (usual | headers).items() if value is not None}
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, path, data, headers)
        with connection.getresponse() as response:
            self.headers, content = response.headers, response.read()
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.loads(content) if is_json else content

    def edit(self, action, photo=0, **details):
        status, answer = self.send(f"/photos/{photo}", {"action": action, **details})
        assert status == 200, answer
        return answer

    def save(self, kind, **details):
        return self.send("/save", {"as": kind, **details})[1]

    def saved(self):
        """The names and the masks, as pycocotools reads them."""
        coco = COCO(self.save("coco")["path"])
        notes = coco.anns.values()
        names = [coco.cats[note["category_id"]]["name"] for note in notes]
        return names, [coco.annToMask(note) > 0 for note in notes]


@pytest.fixture
def client(photos, tmp_path):
    paths = {name: str(photos / name) for name in ("a.png", "b.png", "deep/c.png")}
    with server.listening(Project(paths, tmp_path / "out", threads=1)) as served:
        assert served.socket.getsockname()[0] == "127.0.0.1"
        threading.Thread(target=served.serve_forever, args=[0.02]).start()
        yield Client(served.url, tmp_path / "out")
        served.shutdown()


@contextmanager
def command(*arguments, **how):
    line = [sys.executable, "-m", "figureground", "label", "--json", "--threads=1", *arguments]
    # A job in the background of a shell would hand down an ignored Ctrl-C.
    how["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(line, stdout=subprocess.PIPE, **how) as process:
        try:
            facts = json.loads(process.stdout.readline())
            yield process, Client(facts["url"], Path(facts["output"]))
        finally:
            process.kill()


class Tab:
    def __init__(self, page):
        self.page = page

    def open(self, url):
        self.page.goto(url)
        self.settle()

    def settle(self):
        self.page.wait_for_selector("#stage[aria-busy=false]")

    def place(self, row, column):
        box = self.page.locator("#picture").bounding_box()
        scale = box["width"] / SHAPE[1]
        return box["x"] + (column + 0.5) * scale, box["y"] + (row + 0.5) * scale

    def click(self, *targets):
        for target in targets:
            if isinstance(target, str):
                self.page.click(f"#{target}")
            else:
                self.page.mouse.click(*self.place(*target))
            self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def name(self, text):
        self.page.fill("#name", text)
        self.press("Enter")

    def objects(self):
        return self.page.locator("#objects button").all_text_contents()

    def message(self):
        return self.page.text_content("#message")


@pytest.fixture
def tab(browser):  # noqa: F811
    page = browser.new_page(viewport={"width": 1000, "height": 640})
    complaints, hosts = [], set()
    page.on("pageerror", lambda error: complaints.append(error))
    page.on(
        "console", lambda said: "Content Security" in said.text and complaints.append(said.text)
    )
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield Tab(page)
    page.close()
    assert not complaints
    assert hosts - {None} == {"127.0.0.1"}


def test_select_name_reload_and_save(tab, client):
    tab.open(client.url)
    tab.page.mouse.click(*tab.place(*ON_DISC))
    tab.press(*"ball", "Enter")  # a letter starts the name, even before the object is there
    tab.click(ON_SQUARE, "done")
    tab.page.reload()
    tab.settle()
    assert tab.objects() == ["ball", "Object 2"]
    tab.click(ON_DISC)  # selects it, and makes no other
    assert (tab.page.input_value("#name"), len(tab.objects())) == ("ball", 2)

    tab.click("coco")
    assert tab.message() == f"Saved 2 objects to {client.folder / 'coco-1.json'}"
    names, masks = client.saved()
    assert names == ["ball", "object"]
    assert min(iou(masks[0], DISC), iou(masks[1], SQUARE)) > 0.95
    tab.click("cutouts")
    cutout = np.asarray(Image.open(client.folder / "cutouts-1/a.png/1-ball.png"))
    assert (cutout[..., 3] > 127).sum() == pytest.approx(DISC.sum(), rel=0.05)
    assert cutout[30, 30].tolist() == [230, 60, 30, 255]


def test_correct_grow_undo_and_redo(tab, client):
    def mask():
        return client.saved()[1][0]

    tab.open(client.url)
    tab.click(ON_DISC, ON_SQUARE)
    both = mask()
    assert both[ON_DISC] and both[SQUARE].mean() > 0.9
    tab.click((55, 140))
    disc = mask()
    assert disc[DISC].mean() > 0.9 and not disc[55, 140] and disc.sum() < both.sum()
    tab.click("grow")
    assert (mask() >= disc).all() and mask().sum() > disc.sum()
    tab.click("shrink")
    np.testing.assert_array_equal(mask(), disc)
    tab.press(*["Control+z"] * 3)
    np.testing.assert_array_equal(mask(), both)
    tab.click("redo", "delete")
    assert tab.objects() == []
    tab.click("undo")
    np.testing.assert_array_equal(mask(), disc)


def test_a_click_lands_on_its_pixel_after_zooming_and_dragging(tab, client):
    tab.open(client.url)
    before = tab.place(*ON_SQUARE)
    tab.page.mouse.move(*before)
    tab.page.mouse.wheel(0, -400)
    tab.page.wait_for_function(
        "() => document.getElementById('drawing').viewBox.baseVal.width < 150"
    )
    assert tab.place(*ON_SQUARE) == pytest.approx(before, abs=2)
    tab.page.mouse.down()
    tab.page.mouse.move(before[0] - 60, before[1] + 30, steps=3)
    tab.page.mouse.up()
    assert tab.place(*ON_SQUARE) == pytest.approx((before[0] - 60, before[1] + 30), abs=2)
    tab.click((63, 141))
    assert [o["clicks"] for o in client.send("/photos/0")[1]["objects"]] == [[[63, 141, True]]]


def test_work_and_its_history_survive_a_kill(tab, photos):
    name = "<img src=x onerror=alert(1)> &amp; фото.png"
    (photos / "deep/c.png").rename(photos / name)
    with command(photos, "--no-browser") as (_, first):
        tab.open(first.url)
        assert tab.page.locator("option").all_text_contents() == [name, "a.png", "b.png"]
        tab.click("next", ON_DISC)
        tab.name(name)
    tab.click(ON_SQUARE)
    assert "The server has stopped" in tab.message()

    with command(".", "--no-browser", f"--port={first.port}", cwd=photos) as (_, second):
        assert second.folder == first.folder == photos.with_name("photos.labels")
        assert first.send("/photos")[0] == 403
        tab.page.goto(second.url)
        tab.page.wait_for_selector("#message", state="hidden")
        tab.settle()
        assert (tab.objects(), tab.page.title()) == ([name], "a.png · figureground")
        assert tab.page.locator("img").count() == 0
        tab.click("undo")
        assert tab.objects() == ["Object 1"]


def test_an_unreadable_photo_costs_no_other(tab, client, photos):
    tab.open(client.url)
    tab.click(ON_DISC, "next")
    assert "b.png" in tab.message() and tab.objects() == []
    tab.click("next", ON_SQUARE)
    (photos / "a.png").unlink()
    tab.click("cutouts")
    assert "Saved 1 object " in tab.message() and "a.png is left out" in tab.message()
    assert [p.name for p in client.folder.glob("cutouts-1/deep/c.png/*")] == ["1-object.png"]
    assert len(client.saved()[1]) == 2  # masks need no photo
    tab.page.check("#only")
    tab.click("coco")
    assert "Saved 1 object " in tab.message()


def test_only_the_page_with_the_token_is_answered(client):
    edit = {"action": "click", "click": [*ON_DISC, True]}
    requests = [("/photos", None), ("/photos/0", None), ("/photos/0/picture", None)]
    for path, body in [*requests, ("/photos/0", edit), ("/save", {"as": "coco"})]:
        for headers in (
            {"Authorization": None},
            {"Authorization": f"Bearer {client.token[:-1]}é"},
            {"Host": f"example.test:{client.port}"},
            {"Host": "127.0.0.1"},
            {"Origin": "http://example.test"},
            {"Origin": "http://127.0.0.1"},
            {"Origin": "null"},
        ):
            status, answer = client.send(path, body, **headers)
            assert (status, list(answer)) == (403, ["error"]), (path, headers)
    assert not list(client.folder.glob("*.json"))
    assert client.send("/", Host="example.test")[0] == 403
    assert client.send("/../photos/a.png")[0] == client.send("/app.py")[0] == 404
    status, page = client.send("/", Authorization=None)
    assert status == 200 and client.token.encode() not in page
    assert "frame-ancestors 'none'" in client.headers["Content-Security-Policy"]
    assert client.send("/photos", Host=f"localhost:{client.port}")[0] == 200


def test_the_browser_gets_the_token_in_a_private_file(tab, photos, tmp_path):
    program, noted = tmp_path / "browser", tmp_path / "arguments"
    program.write_text(f'#!/bin/sh\necho "$@" > {noted}.new; mv {noted}.new {noted}\n')
    program.chmod(0o700)
    with command(photos / "a.png", env=os.environ | {"BROWSER": str(program)}) as (process, client):
        while not noted.exists() and process.poll() is None:
            time.sleep(0.05)
        argument = noted.read_text().strip()
        page = Path(url2pathname(urlsplit(argument).path))
        assert client.token not in argument
        assert stat.S_IMODE(page.parent.stat().st_mode) == 0o700
        tab.open(argument)
        assert tab.page.text_content("#place") == "Photo 1 of 1"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert not page.parent.exists()


def test_names_stay_text_and_saves_replace_nothing(client):
    (client.folder / "cutouts-1").mkdir()
    (mine := client.folder / "coco-1.json").write_text("mine")
    client.edit("click", click=[*ON_DISC, True])
    stems = {
        "../../a\\b:\0\ud800": "a-b",
        "..": "object",
        "बिल्ली 2": "बिल्ली-2",
        "𝒜" * 200: "𝒜" * 50,
    }
    for number, (name, stem) in enumerate(stems.items(), 2):
        client.edit("name", object=1, name=name)
        assert client.saved()[0] == [name]
        assert client.save("cutouts")["problems"] == []
        written = [p.name for p in client.folder.glob(f"cutouts-{number}/a.png/*")]
        assert written == [f"1-{stem}.png"]
    assert mine.read_text() == "mine"
    assert not list((client.folder / "cutouts-1").iterdir())


def test_a_bad_request_changes_nothing(client):
    client.edit("click", click=[*ON_DISC, True])
    kept = (client.folder / "a.png.work.json").read_bytes()
    for path, body, message in [
        ("/photos/-1", {"action": "undo"}, "photo is -1"),
        ("/photos/0", [], "expected a JSON object"),
        ("/photos/0", {"action": "paint"}, "action is 'paint'"),
        ("/photos/0", {"action": "click", "click": [120, 0, True]}, "row is 120"),
        ("/photos/0", {"action": "click", "click": [1, 1]}, "click is [1, 1]"),
        ("/photos/0", {"action": "click", "click": [1, 1, False]}, "the first to be on it"),
        ("/photos/0", {"action": "grow", "object": 2}, "no object 2"),
        ("/photos/0", {"action": "name", "object": 1, "name": "x" * 201}, "at most 200"),
        ("/save", {"as": "coco", "photo": 3}, "photo is 3"),
    ]:
        status, answer = client.send(path, body)
        assert status == 400 and message in answer["error"]
    assert (client.folder / "a.png.work.json").read_bytes() == kept


VERSION_1 = {
    "format": "figureground work",
    "version": 1,
    "shape": [120, 200],
    "sha256": "of another photo",
    "things": [
        [
            3,
            {
                "runs": "0h3XZg0",
                "clicked_runs": "0h3XZg0",
                "clicks": [],
                "growth": 0,
                "name": "left",
            },
        ]
    ],
    "undos": [[3, None]],
    "redos": [],
}


def test_a_file_of_version_1_opens_and_a_changed_photo_is_noticed(client):
    (client.folder / "a.png.work.json").write_text(json.dumps(VERSION_1))
    assert client.send("/photos/0")[1]["hasChanged"]
    assert client.save("coco")["problems"] == ["a.png has changed since it was labelled"]
    names, (mask,) = client.saved()
    assert names == ["left"]
    np.testing.assert_array_equal(mask, COLUMNS == 0)
    assert client.edit("undo")["objects"] == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my notes", "damaged"),
        (json.dumps(VERSION_1 | {"shape": [5, 5]}), "does not fit"),
        (json.dumps(VERSION_1 | {"version": 2}), "upgrade"),
        (json.dumps(VERSION_1 | {"shape": [200, 120]}), "put the photo back"),
    ],
)
def test_a_work_file_that_does_not_fit_is_left_alone(client, content, message):
    (path := client.folder / "a.png.work.json").write_text(content)
    status, answer = client.send("/photos/0", {"action": "click", "click": [*ON_DISC, True]})
    assert status == 400 and message in answer["error"]
    assert path.read_text() == content
    client.edit("click", photo=2, click=[*ON_DISC, True])
    saved = client.save("cutouts")
    assert saved["objects"] == 1 and message in saved["problems"][0]


def test_steps_follow_the_hierarchy():
    scene, depth = cards()  # the ground merges with card 1, and then with card 2
    card, everything = depth == 1, depth >= 0
    for mask, steps, expected in [
        (card, 1, depth < 2),
        (card, 2, everything),
        (card, 3, None),
        (card, -1, None),
        (everything, -1, depth < 2),
        (everything, -2, card),
    ]:
        np.testing.assert_equal(growing.resized(scene.hierarchy, mask, (10, 10), steps), expected)


def test_the_command_says_why_it_cannot_start(client, photos, tmp_path, monkeypatch):
    def refusal(*arguments):
        result = CliRunner().invoke(main, ["label", "--no-browser", *map(str, arguments)])
        assert result.exit_code != 0
        return result.stderr

    (tmp_path / "empty").mkdir()
    assert "no photos" in refusal(tmp_path / "empty")
    assert "does not exist" in refusal(tmp_path / "absent")
    assert "other than INPUT" in refusal(photos, "-o", photos)
    assert "in use by another" in refusal(photos, "-o", client.folder)
    assert f"cannot listen on port {client.port}" in refusal(photos, "--port", client.port)
    monkeypatch.setitem(sys.modules, "bottle", None)
    assert "figureground[label]" in refusal(photos)


def test_help_needs_no_bottle():
    script = "import sys; sys.modules['bottle'] = None; from figureground.cli import main; main()"
    assert b"label" in subprocess.check_output([sys.executable, "-c", script, "--help"])
