// Draws the photo and its objects, and zooms and pans. Its units are the photo's pixels.

const CLOSEST = 32; // times the size at which the photo fits
const LEAST_DRAG = 5; // CSS pixels; less is a click

// The golden angle keeps the hues of successive objects far apart.
export const colourOf = ({ number }) => `hsl(${(number * 137.5 + 60) % 360} 90% 58%)`;

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// A cut that joins a hole to its piece is walked both ways, and is no edge.
function edgesOf(corners) {
  const sides = corners.map((corner, i) => [corner, corners[(i + 1) % corners.length]]);
  const walked = new Set(sides.map(String));
  const edges = sides.filter(([from, to]) => !walked.has(String([to, from])));
  return edges.map(([from, to]) => `M${from}L${to}`).join("");
}

export class Drawing {
  // Calls `onClick(row, column, number)`, with the number of the object under the pointer, if any.
  constructor(svg, onClick) {
    [this.svg, this.picture, this.shapes] = [svg, ...svg.children];
    let press;
    svg.addEventListener("pointerdown", (event) => {
      press = event.button === 0 && this.view ? { event, at: this.#place(event) } : undefined;
    });
    svg.addEventListener("pointermove", (event) => {
      if (!press || !event.buttons) return;
      const { clientX, clientY } = press.event;
      press.isDrag ||= Math.hypot(event.clientX - clientX, event.clientY - clientY) > LEAST_DRAG;
      if (press.isDrag) this.#hold(press.at, event, 1);
    });
    // Not "click", which is lost if the shapes are redrawn while the button is down.
    svg.addEventListener("mouseup", (event) => {
      if (!press || press.isDrag || event.detail > 1) return; // a double click counts once
      const [row, column] = [press.at.y, press.at.x].map(Math.floor);
      const isOnPhoto = row >= 0 && column >= 0 && row < this.height && column < this.width;
      if (isOnPhoto) onClick(row, column, Number(event.target.dataset.number) || undefined);
      press = undefined;
    });
    const zoom = (event) => {
      event.preventDefault();
      if (this.view) this.#hold(this.#place(event), event, 2 ** (event.deltaY / 400));
    };
    svg.addEventListener("wheel", zoom, { passive: false });
  }

  #place({ clientX: x, clientY: y }) {
    return new DOMPoint(x, y).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  // Scales the view, and moves it so that the photo's `point` is under the pointer.
  #hold(point, event, factor) {
    const [under, { x, y, share }] = [this.#place(event), this.view];
    const wanted = Math.min(Math.max(share * factor, 1 / CLOSEST), 1);
    const ratio = wanted / share;
    this.#look(point.x - (under.x - x) * ratio, point.y - (under.y - y) * ratio, wanted);
  }

  #look(left, top, share) {
    const within = (value, side) => Math.min(Math.max(value, 0), side * (1 - share));
    const [x, y] = [within(left, this.width), within(top, this.height)];
    this.view = { x, y, share };
    this.svg.setAttribute("viewBox", [x, y, this.width * share, this.height * share].join(" "));
  }

  clear() {
    URL.revokeObjectURL(this.picture.getAttribute("href"));
    this.picture.removeAttribute("href");
    this.view = undefined;
  }

  setPhoto(blob, [height, width]) {
    Object.assign(this, { height, width });
    const attributes = { href: URL.createObjectURL(blob), width, height };
    for (const [name, value] of Object.entries(attributes)) this.picture.setAttribute(name, value);
    this.#look(0, 0, 1);
  }

  // The selected object goes on top, so that all of it takes clicks.
  show({ objects = [], shownShape } = {}, selected) {
    const ordered = objects.toSorted((a, b) => (a === selected) - (b === selected));
    const drawn = (object) => this.#drawn(object, shownShape, object === selected);
    this.shapes.replaceChildren(...ordered.map(drawn));
  }

  #drawn(object, [height, width], isSelected) {
    const transform = `scale(${this.width / width} ${this.height / height})`;
    const polygons = object.polygons.map((flat) =>
      flat.flatMap((x, i) => (i % 2 ? [] : `${x},${flat[i + 1]}`)),
    );
    const area = polygons.map((corners) => `M${corners.join(" ")}Z`).join("");
    const group = shape("g", { class: isSelected ? "selected" : "" });
    group.style.setProperty("--colour", colourOf(object));
    group.append(
      shape("path", { class: "area", d: area, transform, "data-number": object.number }),
      shape("path", { class: "edge", d: polygons.map(edgesOf).join(""), transform }),
    );
    for (const [row, column, isOn] of isSelected ? object.clicks : []) {
      const d = `M${column + 0.5},${row + 0.5}h0`;
      group.append(...["ring", isOn ? "on" : "off"].map((kind) => shape("path", { class: kind, d })));
    }
    return group;
  }
}
