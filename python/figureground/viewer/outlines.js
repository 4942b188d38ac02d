// Traces the cracks between regions. Pixel (row, column) is the square from (column, row) to
// (column + 1, row + 1), so outlines run between pixels.

const STEP_X = [1, 0, -1, 0]; // east, south, west, north: each is a right turn from the last
const STEP_Y = [0, 1, 0, -1];

// Returns outlines from junction to junction, or in a loop: { points, front, back }. Walking along
// `points`, the label `front` is on the right, and is the greater. Label 0 is masked or outside.
function traceOutlines(labels, width, height) {
  // With a border of zeros, each corner has four pixels. A corner goes by its upper left one.
  const stride = width + 2;
  const padded = new Int32Array(stride * (height + 2));
  for (let y = 0; y < height; y++) {
    padded.set(labels.subarray(y * width, (y + 1) * width), (y + 1) * stride + 1);
  }
  const onRight = [stride + 1, stride, 0, 1];
  const onLeft = [1, stride + 1, stride, 0];
  const walked = new Uint8Array(padded.length); // a bit for each heading

  const right = (corner, heading) => padded[corner + onRight[heading]];
  const left = (corner, heading) => padded[corner + onLeft[heading]];
  const isOpen = (corner, heading) =>
    right(corner, heading) > left(corner, heading) && !(walked[corner] & (1 << heading));
  const cracksAt = (corner) =>
    (right(corner, 0) !== left(corner, 0)) + (right(corner, 1) !== left(corner, 1)) +
    (right(corner, 2) !== left(corner, 2)) + (right(corner, 3) !== left(corner, 3));

  function walk(corner, heading) {
    const outline = { points: [], front: right(corner, heading), back: left(corner, heading) };
    let x = corner % stride;
    let y = (corner - x) / stride;
    outline.points.push([x, y]);
    while (heading !== undefined) {
      walked[corner] |= 1 << heading;
      x += STEP_X[heading];
      y += STEP_Y[heading];
      corner = y * stride + x;
      outline.points.push([x, y]);
      heading = cracksAt(corner) === 2 ? [0, 1, 2, 3].find((h) => isOpen(corner, h)) : undefined;
    }
    return outline;
  }

  const junctions = [];
  const others = []; // what the walks from junctions leave of these are loops
  for (let y = 0; y <= height; y++) {
    for (let corner = y * stride; corner <= y * stride + width; corner++) {
      const cracks = cracksAt(corner);
      if (cracks) (cracks > 2 ? junctions : others).push(corner);
    }
  }
  const outlines = [];
  for (const corner of junctions.concat(others)) {
    for (let heading = 0; heading < 4; heading++) {
      if (isOpen(corner, heading)) outlines.push(walk(corner, heading));
    }
  }
  return outlines;
}

// The same line with its steps rounded into slopes. It moves by under a pixel; its ends stay.
function smoothed(points) {
  let line = points;
  for (let pass = 0; pass < 3; pass++) {
    const middles = line.slice(1).map(([x, y], i) => [(x + line[i][0]) / 2, (y + line[i][1]) / 2]);
    line = [points[0], ...middles, points.at(-1)];
  }
  return line;
}

// Triangles that stand on the line, `spacing` cracks apart, and point to its right.
function ownerMarks(points, spacing, size) {
  const count = Math.round((points.length - 1) / spacing);
  const reach = Math.ceil(size); // far enough along the line to see past its steps
  return Array.from({ length: count }, (_, mark) => {
    const at = Math.floor(((mark + 0.5) * (points.length - 1)) / count);
    const [x0, y0] = points[Math.max(at - reach + 1, 0)];
    const [x1, y1] = points[Math.min(at + reach, points.length - 1)];
    const scale = size / (Math.hypot(x1 - x0, y1 - y0) || Infinity);
    const [dx, dy] = [(x1 - x0) * scale, (y1 - y0) * scale];
    const [x, y] = [0, 1].map((axis) => (points[at][axis] + points[at + 1][axis]) / 2);
    return [
      [x - 0.6 * dx, y - 0.6 * dy],
      [x - dy, y + dx],
      [x + 0.6 * dx, y + 0.6 * dy],
    ];
  });
}

function pathThrough(lines) {
  const path = new Path2D();
  for (const points of lines) {
    points.forEach(([x, y], i) => (i ? path.lineTo(x, y) : path.moveTo(x, y)));
  }
  return path;
}
