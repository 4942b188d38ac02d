// Connects the controls and the pointer to the stage.

const element = (id) => document.getElementById(id);
const say = (id, text) => (element(id).textContent = text);
const css = (colour) => `rgb(${colour.join(" ")})`;
const whole = (number) => number.toLocaleString("en");

const scene = await loadScene(JSON.parse(element("scene").textContent));
const stage = new Stage(element("canvas"), scene);
const parallax = scene.objects && new Parallax(element("canvas"), scene);
const controls = element("controls").elements;
let count = scene.initialCount;
let pointer;
let isDrawPending = false;

function setCount(wanted) {
  count = Math.min(Math.max(Math.round(wanted), scene.fewest), scene.leafCount);
  drawSoon();
}

// The slider is logarithmic, since the first few regions matter most.
function showCount() {
  controls.count.value = count;
  controls.detail.value = Math.log(count) / Math.log(Math.max(scene.leafCount, 2));
  controls.detail.ariaValueText = `${count} regions`;
}

function recut() {
  stage.setCut(cutScene(scene, count));
  const { least, most } = stage.cut;
  const weakest = scene.levels[scene.leafCount - count]?.toFixed(3);
  say("level", weakest ? `Boundaries of strength ${weakest} and up` : "No boundaries");
  say("least", least.toFixed(3));
  say("most", most.toFixed(3));
}

function areaText({ area }) {
  const share = (100 * area) / (scene.fullWidth * scene.fullHeight);
  return `${whole(area)} px, ${+share.toPrecision(3)}%`;
}

function drawObjects() {
  const [amount, outlines] = [controls.parallax.valueAsNumber, controls.outlines.checked];
  const object = parallax.draw({ pointer, amount, outlines });
  const all = scene.objects;
  const hiders = all.filter(({ hides }) => hides.includes(object?.label)).map(({ label }) => label);
  const listed = (labels) => labels.join(", ") || "none";
  say("object", object ? `Object ${object.label} of ${all.length}` : "Point at an object");
  say("confidence", object ? object.confidence.toFixed(2) : "–");
  say("object-area", object ? areaText(object) : "–");
  say("hides", object ? listed(object.hides) : "–");
  say("hiders", object ? listed(hiders) : "–");
}

function drawRegions() {
  if (stage.cut?.regions.length !== count) recut();
  stage.draw({
    fill: controls.fill.value,
    spread: controls.spread.valueAsNumber,
    boundaries: controls.boundaries.checked,
    owners: controls.owners.checked,
  });
  showPointer();
}

function showPointer() {
  const { region, x, y } = pointer ? stage.pick(pointer) : {};
  stage.show(region);
  element("marker").hidden = element("swatch").hidden = !region;
  if (!region) {
    say("name", "Point at a region");
    for (const id of ["order", "area", "neighbours", "point"]) say(id, "–");
    return;
  }
  const owned = stage.outlinesOf(region).filter((outline) => outline.isOwned);
  const others = (side) => new Set([region.label, ...owned.map((o) => o[side])]).size - 1;
  const row = Math.floor((y * scene.fullHeight) / scene.height);
  const column = Math.floor((x * scene.fullWidth) / scene.width);
  say("name", `Region ${region.label} of ${stage.cut.regions.length}`);
  say("order", region.order.toFixed(3));
  say("area", areaText(region));
  say("neighbours", `${others("back")} behind, ${others("front")} in front`);
  say("point", `${row}, ${column}`);
  element("marker").style.left = `${100 * region.nearness}%`;
  element("swatch").style.background = css(region.colour);
}

function drawSoon() {
  if (isDrawPending) return;
  isDrawPending = true;
  element("stage").ariaBusy = true;
  requestAnimationFrame(() => {
    isDrawPending = false;
    document.body.dataset.mode = controls.mode.value;
    (controls.mode.value === "objects" ? drawObjects : drawRegions)();
    element("stage").ariaBusy = false;
  });
}

element("controls").addEventListener("submit", (event) => event.preventDefault());
element("controls").addEventListener("input", drawSoon);
controls.count.addEventListener("input", () => setCount(controls.count.valueAsNumber || count));
controls.count.addEventListener("change", showCount);
controls.detail.addEventListener("input", () => {
  setCount(scene.leafCount ** controls.detail.valueAsNumber);
  showCount();
});
controls.detail.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  setCount(count + step);
  showCount();
});

for (const type of ["pointerdown", "pointermove", "pointerleave"]) {
  element("canvas").addEventListener(type, (event) => {
    const hasLeft = type === "pointerleave" && event.pointerType !== "touch"; // a tap stays
    pointer = hasLeft ? undefined : { x: event.offsetX, y: event.offsetY };
    if (controls.mode.value === "objects") drawSoon();
    else if (!isDrawPending) showPointer();
  });
}

say("size", `${whole(scene.fullWidth)} × ${whole(scene.fullHeight)} pixels`);
element("legend").style.background = `linear-gradient(to right, ${scene.orderColours.map(css)})`;
element("modes").hidden = !parallax;
controls.count.min = scene.fewest;
controls.count.max = scene.leafCount;
showCount();
drawSoon();
new ResizeObserver(drawSoon).observe(element("stage"));
