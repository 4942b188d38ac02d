// Draws the objects over the ground, as an eye would see them that moves with the pointer.

const MOST_SHIFT = 0.05; // of the picture's sides, for the nearest object

class Parallax {
  constructor(canvas, scene) {
    this.scene = scene;
    this.context = canvas.getContext("2d");
    const outlines = traceOutlines(scene.objectLabels, scene.width, scene.height);
    this.paths = scene.objects.map(({ label }) => {
      const own = outlines.filter(({ front, back }) => front === label || back === label);
      return pathThrough(own.map(({ points }) => smoothed(points)));
    });
  }

  // Returns the foremost object under the pointer, if any.
  draw({ pointer, amount, outlines }) {
    const { context, scene } = this;
    const { width, height } = scene;
    const { canvas } = context;
    const [across, down] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = Math.max(across * devicePixelRatio, 1);
    canvas.height = Math.max(down * devicePixelRatio, 1);
    const room = (length) => Math.max(length - 2 * MARGIN, 1);
    const scale = Math.min(room(across) / width, room(down) / height);
    const centre = new DOMMatrix().translate(across / 2, down / 2).scale(scale);
    const enter = (matrix) =>
      context.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(matrix));

    // The frame crops as much as a layer can move, so an object that it cuts shows no straight edge.
    const reach = amount * MOST_SHIFT;
    const eye = pointer ? centre.inverse().transformPoint(pointer) : { x: 0, y: 0 };
    const lean = (offset, side) => -reach * side * Math.min(Math.max((2 * offset) / side, -1), 1);
    const place = ({ nearness }) =>
      centre
        .scale(1 / (1 - 2 * reach))
        .translate(nearness * lean(eye.x, width), nearness * lean(eye.y, height))
        .translate(-width / 2, -height / 2);
    enter(centre);
    context.rect(-width / 2, -height / 2, width, height);
    context.clip();

    const isInFrame = pointer && Math.abs(eye.x) < width / 2 && Math.abs(eye.y) < height / 2;
    const picked = isInFrame ? this.#pick(pointer, place) : undefined;
    context.imageSmoothingQuality = "high";
    context.lineJoin = context.lineCap = "round";
    for (const layer of [scene.ground, ...scene.objects]) {
      enter(place(layer));
      context.drawImage(layer.image, layer.left, layer.top);
      const path = this.paths[layer.label - 1];
      if (layer === picked) strokeEdged(context, path, 2.2, HIGHLIGHT, scale);
      else if (path && outlines) strokeEdged(context, path, 1.1, "#fff", scale);
    }
    return picked;
  }

  #pick(pointer, place) {
    const { objects, objectLabels, width } = this.scene;
    return objects.findLast((object) => {
      const { x, y } = place(object).inverse().transformPoint(pointer);
      return objectLabels[Math.floor(y) * width + Math.floor(x)] === object.label;
    });
  }
}
