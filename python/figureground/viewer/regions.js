// The scene's data, and the regions of one cut of its hierarchy.

const TOTALS = 5; // for each leaf: its area, then the sums of its order, red, green and blue

async function unpack(base64, ArrayType) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new ArrayType(await new Response(stream).arrayBuffer());
}

async function decoded(src) {
  const image = Object.assign(new Image(), { src });
  await image.decode();
  return image;
}

async function loadObjects({ ground, objects, objectLabels }) {
  if (!objects) return {};
  const load = async (layer) => ({ ...layer, image: await decoded(layer.image) });
  return {
    ground: await load(ground),
    objects: await Promise.all(objects.map(load)),
    objectLabels: await unpack(objectLabels, Int32Array),
  };
}

async function loadScene(data) {
  const [leaves, totals, merges, levels, photo, layers] = await Promise.all([
    unpack(data.leaves, Int32Array),
    unpack(data.totals, Float64Array),
    unpack(data.merges, Int32Array),
    unpack(data.levels, Float32Array),
    decoded(data.photo),
    loadObjects(data),
  ]);
  const leafCount = totals.length / TOTALS;
  const fewest = leafCount - levels.length; // parts that a mask keeps apart never merge
  return { ...data, ...layers, photo, leaves, totals, merges, levels, leafCount, fewest };
}

// `nearness` runs from 0, at the back, to 1.
function orderColour(stops, nearness) {
  const position = nearness * (stops.length - 1);
  const low = Math.min(Math.floor(position), stops.length - 2);
  return stops[low].map((value, c) => value + (position - low) * (stops[low + 1][c] - value));
}

// Returns `regions` from back to front, numbered from 1, and each pixel's number in `labels`.
function cutScene(scene, count) {
  const { leafCount, merges, totals } = scene;

  // As in a SciPy linkage, merge i makes node leafCount + i. Each node learns its root in turn.
  const root = Int32Array.from({ length: 2 * leafCount - count }, (_, node) => node);
  for (let merge = leafCount - count - 1; merge >= 0; merge--) {
    root[merges[2 * merge]] = root[merges[2 * merge + 1]] = root[leafCount + merge];
  }
  const members = new Map();
  for (let leaf = 0; leaf < leafCount; leaf++) {
    if (!members.has(root[leaf])) members.set(root[leaf], []);
    members.get(root[leaf]).push(leaf);
  }

  // Leaves are in raster order and the sort is stable, so ties fall to the first pixel.
  const regions = Array.from(members.values(), (leaves) => {
    const total = (column) => leaves.reduce((sum, leaf) => sum + totals[TOTALS * leaf + column], 0);
    const area = total(0);
    const colour = [2, 3, 4].map((column) => total(column) / area);
    return { leaves, area, order: Math.fround(total(1) / area), colour };
  }).sort((a, b) => a.order - b.order);

  // The colour scale spans the regions that are not specks, if those differ.
  const speck = scene.speckShare * regions.reduce((sum, region) => sum + region.area, 0);
  const large = regions.filter((region) => region.area >= speck);
  const ends = large.at(-1)?.order > large[0]?.order ? large : regions;
  const [least, most] = [ends[0].order, ends.at(-1).order];
  const labelOfLeaf = new Int32Array(leafCount + 1);
  regions.forEach((region, index) => {
    region.label = index + 1;
    const nearness = most > least ? (region.order - least) / (most - least) : 0.5;
    region.nearness = Math.min(Math.max(nearness, 0), 1);
    for (const leaf of region.leaves) labelOfLeaf[leaf + 1] = region.label;
  });
  return { regions, least, most, labels: scene.leaves.map((leaf) => labelOfLeaf[leaf]) };
}
