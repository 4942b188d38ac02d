"""The viewer's page, used in headless Chromium as a person would."""

import io
import json
import os
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from formats import shapes
from PIL import Image
from scenes import COLOURS, cards
from scipy import ndimage

import figureground as fg
from figureground import viewer
from figureground.cli import main
from figureground.drawing.colours import ORDER_COLOURS

MARGIN = 20  # around the picture, in the page


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        absent = pytest.fail if os.environ.get("FIGUREGROUND_NO_SKIPS") else pytest.skip
        absent("no browser; install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Visit:
    def __init__(self, page, folder):
        self.page, self.path = page, folder / "page.html"

    def open(self, scene=None, **options):
        if scene is not None:
            viewer.write_page(scene, self.path, **{"objects": False} | options)
        self.page.goto(self.path.as_uri())
        self.settle()

    def settle(self):
        self.page.wait_for_selector("#stage[aria-busy=false]")

    def set(self, **controls):
        for name, value in controls.items():
            if name in ("fill", "mode"):
                self.page.locator(".choices label", has_text=value).click()
            elif isinstance(value, bool):
                self.page.set_checked(f"#{name}", value)
            else:
                self.page.fill(f"#{name}", str(value))
        self.settle()

    def place(self, shape, row, column):
        """Where the centre of a pixel is in the window, as (row, column)."""
        box = self.page.locator("#canvas").bounding_box()
        room = np.array([box["height"], box["width"]])
        scale = ((room - 2 * MARGIN) / shape).min()
        return tuple(
            (room / 2 + (np.add((row, column), 0.5) - np.divide(shape, 2)) * scale).astype(int)
        )

    def point(self, y, x):
        self.page.mouse.move(int(x), int(y))
        return self.text("name")

    def text(self, name):
        return self.page.text_content(f"#{name}")

    def screenshot(self):
        return np.asarray(
            Image.open(io.BytesIO(self.page.locator("#canvas").screenshot())).convert("RGB")
        ).astype(int)


@pytest.fixture
def visit(browser, tmp_path):
    page = browser.new_page(
        viewport={"width": 1000, "height": 640}, color_scheme="dark", offline=True
    )
    complaints, requests = [], []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    visit = Visit(page, tmp_path)
    yield visit
    page.close()
    assert not complaints
    assert {url for url in requests if not url.startswith("data:")} == {visit.path.as_uri()}


def view(*arguments):
    return CliRunner().invoke(main, ["view", *map(str, arguments)], catch_exceptions=False)


def test_the_region_under_the_pointer_is_the_librarys_at_any_cut(visit):
    random = np.random.default_rng(0)
    texture = ndimage.gaussian_filter(random.random((48, 64, 3)), (2, 2, 0)) * 255
    scene = fg.segment(texture, cues="classic", threads=1)
    visit.open(scene, regions=scene.regions(n_regions=4))
    assert visit.page.input_value("#count") == "4"
    for count in (4, 1, 11, scene.hierarchy.n_leaves):
        visit.set(count=count)
        regions = scene.regions(n_regions=count)
        for row, column in random.integers((48, 64), size=(5, 2)):
            label = regions.at(row, column)
            assert visit.point(*visit.place((48, 64), row, column)) == f"Region {label} of {count}"
            assert visit.text("point") == f"{row}, {column}"
            assert visit.text("area").startswith(f"{(regions.labels == label).sum():,} px")
            assert float(visit.text("order")) == pytest.approx(regions.mean_order[label], abs=6e-4)
    assert visit.point(2, 2) == "Point at a region"


def test_the_slider_spans_the_hierarchy(visit):
    visit.open(cards()[0])
    visit.set(detail=0)
    assert (visit.page.input_value("#count"), visit.text("level")) == ("1", "No boundaries")
    visit.page.press("#detail", "ArrowRight")
    visit.settle()
    assert "0.800" in visit.text("level")
    visit.set(detail=1)
    assert visit.page.input_value("#count") == "3"
    assert "0.600" in visit.text("level")


def test_fills_and_the_legend(visit):
    scene, depth = cards()
    visit.open(scene)
    assert (visit.text("least"), visit.text("most")) == ("-0.250", "0.250")
    places = tuple(
        np.transpose([visit.place(depth.shape, *p) for p in [(44, 6), (14, 16), (30, 44)]])
    )
    for fill, expected in [
        ("Order", np.array(ORDER_COLOURS)[[0, 3, 6]]),
        ("Mean colour", COLOURS),
        ("Photo", COLOURS),
    ]:
        visit.set(fill=fill)
        np.testing.assert_allclose(visit.screenshot()[places], expected, atol=6)


def test_lines_lie_between_pixels_and_marks_on_the_owners_side(visit):
    scene, depth = cards()
    visit.open(scene)
    visit.set(fill="Mean colour", boundaries=False, owners=False)
    plain = visit.screenshot()
    shown = np.abs(plain[:, :, None] - COLOURS).sum(axis=3).argmin(axis=2)
    behind, ahead = ndimage.minimum_filter(shown, 21), ndimage.maximum_filter(shown, 21)

    def white():
        return visit.screenshot().min(axis=2) > 200

    assert not white().any()
    visit.set(boundaries=True)
    row, left = visit.place(depth.shape, 35, 23.5)
    assert abs(visit.screenshot()[row, :400].min(axis=1).argmax() - left) <= 1
    visit.set(boundaries=False, owners=True)
    marks = white()
    assert marks.sum() > 300
    assert (shown[marks] == ahead[marks]).mean() > 0.9
    assert (shown[marks] == behind[marks]).mean() < 0.05

    visit.open(
        fg.Scene(scene.image, scene.hierarchy, scene.boundaries, 0 * scene.order, scene.settings)
    )
    visit.set(fill="Mean colour", boundaries=False, owners=True)
    assert not white().any()  # with a flat order, no side owns anything


def test_layers_slide_apart_in_their_order(visit):
    visit.open(cards()[0])
    visit.set(fill="Mean colour", spread=1)
    pixels = visit.screenshot()
    layers = [(pixels == colour).all(axis=2) for colour in COLOURS]
    lefts, rights = np.transpose([np.flatnonzero(layer.any(axis=0))[[0, -1]] for layer in layers])
    assert lefts[0] < lefts[1] < rights[1] < lefts[2]  # the cards overlapped before
    for label, layer in enumerate(layers, 1):
        deepest = np.unravel_index(ndimage.distance_transform_edt(layer).argmax(), layer.shape)
        assert visit.point(*deepest) == f"Region {label} of 3"


def test_a_masked_scene_on_a_phone(visit):
    kept = np.ones((48, 64), bool)
    kept[:, 40:44] = False
    visit.page.set_viewport_size({"width": 360, "height": 700})
    visit.open(cards(mask=kept)[0], objects=True)
    visit.set(detail=0)
    assert visit.page.input_value("#count") == "5"
    assert visit.point(*visit.place(kept.shape, 30, 42)) == "Point at a region"
    assert visit.point(*visit.place(kept.shape, 30, 50)) == "Region 5 of 5"
    assert visit.page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_large_photo_is_shrunk_but_measured_in_full(visit):
    scene, depth = cards(25)
    visit.open(scene)
    assert visit.point(*visit.place(depth.shape, 750, 1100)) == "Region 3 of 3"
    assert visit.text("area").startswith(f"{(depth == 2).sum():,} px")
    np.testing.assert_allclose(json.loads(f"[{visit.text('point')}]"), (750, 1100), atol=4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000)])
def test_degenerate_pictures(visit, shape):
    visit.open(fg.segment(np.zeros(shape), cues=fg.Cues(np.zeros(shape)), threads=1), objects=True)
    assert visit.page.is_hidden("#modes")  # there is no object
    visit.set(spread=1, detail=1)
    assert visit.page.input_value("#count") == "1"


@pytest.mark.parametrize("scale", [4, 25])
def test_objects_move_against_the_ground_and_the_nearer_moves_more(visit, scale):
    scene, depth = cards(scale)
    labels = depth.astype(np.int32)
    lower = fg.Object(1, tuple(scale * side for side in (8, 8, 36, 30)), 0.6, (), labels)
    upper = fg.Object(2, tuple(scale * side for side in (24, 20, 56, 40)), 0.9, (lower,), labels)
    objects = fg.Objects(labels, (lower, upper), scene.picture, 1)
    visit.open(scene, objects=objects)
    visit.set(mode="Objects", parallax=0)

    def point(row, column):
        visit.point(*visit.place(depth.shape, row * scale, column * scale))
        visit.settle()
        return [visit.text(name) for name in ("object", "hides", "hiders")]

    def lefts():
        pixels = visit.screenshot()
        shown = [np.abs(pixels - colour).max(axis=2) < 12 for colour in COLOURS]
        assert np.any(shown, axis=0)[110:530, 30:650].mean() > 0.97  # the ground has no hole
        return np.array([(layer.sum(axis=0) > 20).argmax() for layer in shown])

    assert point(14, 16) == ["Object 1 of 2", "none", "2"]
    assert point(30, 44) == ["Object 2 of 2", "1", "none"]
    assert visit.text("confidence") == "0.90"
    assert visit.text("object-area").startswith(f"{(depth == 2).sum():,} px")
    assert point(24, 1)[0] == "Point at an object"
    expected = [visit.place(depth.shape, 0, column * scale - 0.5)[1] for column in (0, 8, 24)]
    np.testing.assert_allclose(lefts(), expected, atol=4)

    visit.set(parallax=1)
    from_the_left = lefts()
    point(24, 63)
    ground, back, front = from_the_left - lefts()
    assert ground == 0 and 10 < back < front - 10
    visit.set(mode="Regions")
    assert visit.point(*visit.place(depth.shape, 30 * scale, 44 * scale)) == "Region 3 of 3"


def test_objects_of_another_scene_are_refused():
    with pytest.raises(ValueError, match="expected the scene's"):
        viewer.render_page(cards(2)[0], objects=fg.objects(cards()[0], threads=1))


def test_names_stay_text(visit, tmp_path):
    name = "<img src=x onerror=alert(1)> &amp; $script 'фото\".png"
    Image.fromarray(shapes()).save(tmp_path / name)
    result = view(tmp_path / name, "-o", visit.path, "--cues=classic", "--regions=3", "--json")
    assert json.loads(result.stdout)["regions"] == 3
    visit.open()
    assert visit.page.text_content("h1") == name

    visit.open(cards()[0], title="</title></script><script>alert(1)</script><!--")
    assert visit.page.title().startswith("</title></script>")
    assert visit.page.locator("script").count() == 2


def test_the_command_takes_a_saved_scene_and_spares_its_input(tmp_path):
    scene, saved = cards()[0], tmp_path / "a.jpg.scene.npz"
    scene.save(saved)
    assert view(saved, "-o", tmp_path / "new/page.html").exit_code == 0
    page = (tmp_path / "new/page.html").read_text(encoding="utf-8")
    assert page == viewer.render_page(scene, title="a.jpg")
    view(saved, "-o", tmp_path / "plain.html", "--no-objects")
    plain = (tmp_path / "plain.html").read_text(encoding="utf-8")
    assert plain == viewer.render_page(scene, title="a.jpg", objects=False) != page

    for arguments, message in [
        ((saved, "-o", saved), "it is the input"),
        ((saved, "-o", tmp_path / "b.html", "--native"), "--native is for photos"),
        ((tmp_path / "absent.jpg", "-o", tmp_path / "b.html"), "absent.jpg"),
    ]:
        result = view(*arguments)
        assert result.exit_code != 0
        assert message in result.stderr
    assert fg.load(saved).order.shape == (48, 64)
