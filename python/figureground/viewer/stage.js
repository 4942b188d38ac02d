// Draws a cut as a stack of layers, which lie on top of one another until they are slid apart.

const MAX_LAYERS = 16; // beyond this, regions that are close in the order share a layer
const MARGIN = 20; // CSS pixels, as are the next two
const MARK_SIZE = 7;
const MARK_SPACING = 34;
const SHADING = 0.3; // how much of the photo's detail shows through the order's colours
const HIGHLIGHT = "#ffe14d";

const greyOf = (red, green, blue) => (red + 2 * green + blue) / 4;

function blankCanvas(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
}

// A light line with a dark edge shows on any colour.
function strokeEdged(context, path, width, colour, scale) {
  for (const [style, extra] of [["#000a", 1.4], [colour, 0]]) {
    context.strokeStyle = style;
    context.lineWidth = (width + extra) / scale;
    context.stroke(path);
  }
}

class Stage {
  constructor(canvas, scene) {
    this.scene = scene;
    this.context = canvas.getContext("2d");
    this.backdrop = blankCanvas(1, 1); // all but the highlight, so that pointing costs little
    const photo = blankCanvas(scene.width, scene.height);
    photo.drawImage(scene.photo, 0, 0);
    this.photo = photo.getImageData(0, 0, scene.width, scene.height).data;
  }

  setCut(cut) {
    const { width, height } = this.scene;
    this.cut = cut;
    this.outlines = traceOutlines(cut.labels, width, height);
    for (const outline of this.outlines) {
      const [front, back] = [cut.regions[outline.front - 1], cut.regions[outline.back - 1]];
      outline.isOwned = back !== undefined && front.order > back.order;
      outline.line = back ? smoothed(outline.points) : outline.points;
    }

    // Regions that tie in the order stay together.
    let rank = 0;
    const ranks = cut.regions.map((region, i) =>
      i && region.order > cut.regions[i - 1].order ? ++rank : rank,
    );
    this.layerCount = Math.min(rank + 1, MAX_LAYERS);
    this.layerOf = [-1, ...ranks.map((r) => Math.floor((r * this.layerCount) / (rank + 1)))];
    this.sprites = {};
  }

  // Each pixel's colour under `fill`; masked pixels are clear.
  #paint(fill) {
    const { labels, regions } = this.cut;
    const colours = regions.map((region) =>
      fill === "order" ? orderColour(this.scene.orderColours, region.nearness) : region.colour,
    );
    const meanGreys = regions.map((region) => greyOf(...region.colour));
    const pixels = this.photo.slice();
    for (let pixel = 0, at = 0; pixel < labels.length; pixel++, at += 4) {
      if (labels[pixel] === 0) pixels[at + 3] = 0;
      if (labels[pixel] === 0 || fill === "photo") continue;
      const grey = greyOf(pixels[at], pixels[at + 1], pixels[at + 2]);
      const shade = fill === "order" ? SHADING * (grey - meanGreys[labels[pixel] - 1]) : 0;
      for (let c = 0; c < 3; c++) pixels[at + c] = colours[labels[pixel] - 1][c] + shade;
    }
    return pixels;
  }

  // For each layer, a picture of just the box around it.
  #makeSprites(fill, layerOf, count) {
    const { width, height } = this.scene;
    const { labels } = this.cut;
    const boxes = Array.from({ length: count }, () => [width, height, 0, 0]);
    for (const { points, front, back } of this.outlines) {
      for (const box of [boxes[layerOf(front)], boxes[layerOf(back)]].filter(Boolean)) {
        for (const [x, y] of points) {
          [box[0], box[1]] = [Math.min(box[0], x), Math.min(box[1], y)];
          [box[2], box[3]] = [Math.max(box[2], x), Math.max(box[3], y)];
        }
      }
    }
    const colours = new Uint32Array(this.#paint(fill).buffer);
    return boxes.map(([left, top, right, bottom], layer) => {
      // A layer can be too small to show in a picture that was shrunk.
      const image = new ImageData(Math.max(right - left, 1), Math.max(bottom - top, 1));
      const pixels = new Uint32Array(image.data.buffer);
      for (let y = top, to = 0; y < bottom; y++) {
        for (let from = y * width + left; from < y * width + right; from++, to++) {
          if (layerOf(labels[from]) === layer) pixels[to] = colours[from];
        }
      }
      const sprite = blankCanvas(image.width, image.height);
      sprite.putImageData(image, 0, 0);
      return { canvas: sprite.canvas, left, top };
    });
  }

  // From the picture to the canvas, for each layer: turned about the vertical, and fanned out.
  #place(spread, count) {
    const { width, height } = this.scene;
    const { clientWidth, clientHeight } = this.context.canvas;
    const turn = Math.min(1, 2 * spread);
    const [squeeze, slope] = [1 - 0.36 * turn, 0.2 * turn];
    const across = spread * width * Math.min(0.4 * (count - 1), 1.3);
    const down = 0.3 * across;
    const extent = [squeeze * width + across, height + slope * width + down];
    const room = [clientWidth, clientHeight].map((length) => Math.max(length - 2 * MARGIN, 1));
    this.scale = Math.min(room[0] / extent[0], room[1] / extent[1]);
    return Array.from({ length: count }, (_, layer) => {
      const nearness = layer / Math.max(count - 1, 1);
      return new DOMMatrix()
        .translate(clientWidth / 2, clientHeight / 2)
        .scale(this.scale)
        .translate(across * nearness - extent[0] / 2, down * nearness - extent[1] / 2)
        .multiply(new DOMMatrix([squeeze, -slope, 0, 1, 0, slope * width]));
    });
  }

  #enter(context, layer) {
    context.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(this.places[layer]));
    context.lineJoin = context.lineCap = "round";
  }

  #trace(context, outlines, width, colour) {
    const path = pathThrough(outlines.map((outline) => outline.line));
    strokeEdged(context, path, width, colour, this.scale);
  }

  #markOwners(context, outlines, colour) {
    const spacing = Math.max(MARK_SPACING / this.scale, 1);
    const marks = outlines
      .filter((outline) => outline.isOwned)
      .flatMap((outline) => ownerMarks(outline.points, spacing, MARK_SIZE / this.scale));
    context.fillStyle = colour;
    context.strokeStyle = "#000a";
    context.lineWidth = 1.4 / this.scale;
    const path = pathThrough(marks);
    context.stroke(path);
    context.fill(path);
  }

  draw({ fill, spread, boundaries, owners }) {
    const { width, height } = this.scene;
    const { canvas } = this.context;
    const context = this.backdrop;
    context.canvas.width = canvas.width = Math.max(canvas.clientWidth * devicePixelRatio, 1);
    context.canvas.height = canvas.height = Math.max(canvas.clientHeight * devicePixelRatio, 1);

    const count = spread > 0 ? this.layerCount : 1;
    this.shownLayer = (label) => Math.min(this.layerOf[label], count - 1);
    this.places = this.#place(spread, count);
    this.showsOwners = owners;
    this.sprites[[fill, count]] ??= this.#makeSprites(fill, this.shownLayer, count);

    context.strokeStyle = `rgb(128 136 152 / ${0.35 * Math.min(1, 4 * spread)})`;
    context.lineWidth = 1 / this.scale;
    for (let layer = 0; layer < count; layer++) {
      this.#enter(context, layer);
      context.strokeRect(0, 0, width, height);
    }

    this.sprites[[fill, count]].forEach((sprite, layer) => {
      this.#enter(context, layer);
      context.save();
      context.imageSmoothingEnabled = this.scale < 4; // a small picture shows its pixels
      context.imageSmoothingQuality = "high";
      context.shadowColor = "#0007";
      context.shadowBlur = 12 * devicePixelRatio;
      context.drawImage(sprite.canvas, sprite.left, sprite.top);
      context.restore();

      const isHere = (label) => this.shownLayer(label) === layer;
      const outlines = this.outlines.filter((o) => o.back && (isHere(o.front) || isHere(o.back)));
      if (owners) this.#markOwners(context, outlines.filter((o) => isHere(o.front)), "#fff");
      if (boundaries) this.#trace(context, outlines, 1.1, "#fff");
    });
  }

  // Shows what `draw` drew, with `region`, if any, picked out.
  show(region) {
    const { context } = this;
    context.reset();
    context.drawImage(this.backdrop.canvas, 0, 0);
    if (!region) return;
    const outlines = this.outlinesOf(region);
    this.#enter(context, this.shownLayer(region.label));
    if (this.showsOwners) this.#markOwners(context, outlines, HIGHLIGHT);
    this.#trace(context, outlines, 2.2, HIGHLIGHT);
  }

  outlinesOf({ label }) {
    return this.outlines.filter(({ front, back }) => front === label || back === label);
  }

  // The foremost region at a point of the canvas, and that point in the picture.
  pick(point) {
    const { width, height } = this.scene;
    for (let layer = this.places.length - 1; layer >= 0; layer--) {
      const { x, y } = this.places[layer].inverse().transformPoint(point);
      if (x < 0 || y < 0 || x >= width || y >= height) continue;
      const label = this.cut.labels[Math.floor(y) * width + Math.floor(x)];
      if (this.shownLayer(label) === layer) return { region: this.cut.regions[label - 1], x, y };
    }
    return {};
  }
}
