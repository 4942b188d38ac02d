#include "figureground/cues/half_discs.hpp"

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <numbers>

namespace figureground {
namespace {

constexpr Index kMargin = 5;
constexpr Index kTileRows = 32;
constexpr Index kTileCols = 64;
constexpr Index kStrip = 32;

using Strip = Eigen::Array<float, kStrip, 1>;
using Tile = Eigen::Array<float, kTileRows + 2 * kMargin, kTileCols + 16, Eigen::RowMajor>;
// Orientation k of row r is row r · kOrientations + k.
using TileSums = Eigen::Array<float, Eigen::Dynamic, kTileCols, Eigen::RowMajor>;

// Half a disc, as offsets within a tile, sorted by angle into sectors. Sector 2k holds the pixels
// on the line that divides the disc at orientation k, and sector 2k + 1 those up to the next line.
struct Sectors {
  std::array<std::vector<Index>, 2 * kOrientations> offsets;
  float area = 0;

  explicit Sectors(int radius) {
    for (Index down = -radius; down <= radius; ++down) {
      for (Index right = -radius; right <= 0; ++right) {
        if (down * down + right * right > radius * radius + 1 || (right == 0 && down <= 0))
          continue;
        const double steps = std::atan2(-right, down) / std::numbers::pi * kOrientations;
        const bool on_line = std::abs(steps - std::round(steps)) < 1e-6;
        const Index sector = on_line ? 2 * std::lround(steps) : 2 * static_cast<Index>(steps) + 1;
        offsets[sector].push_back(down * Tile::ColsAtCompileTime + right);
        area += 1;
      }
    }
  }
};

// Adds one bin's term (g − h)² / (g + h), where g and h are its counts in the two halves. The sum
// g + h is the same for all orientations, and g − h changes by one sector from each to the next.
void add_bin(const Tile& tile, const Sectors& sectors, Shape used, TileSums& sums) {
  for (Index row = 0; row < used.rows; ++row) {
    for (Index col = 0; col < used.cols; col += kStrip) {
      const float* centre = &tile(row + kMargin, col + kMargin);
      std::array<Strip, 2 * kOrientations> excess;
      Strip total = Strip::Constant(1e-6F);
      for (std::size_t s = 0; s < excess.size(); ++s) {
        Strip near = Strip::Zero();
        Strip far = Strip::Zero();
        for (const Index offset : sectors.offsets[s]) {
          near += Strip::Map(centre + offset);
          far += Strip::Map(centre - offset);
        }
        excess[s] = near - far;
        total += near + far;
      }
      const Strip weight = total.inverse();
      Strip difference = Strip::Zero();
      for (const Strip& part : excess) difference += part;
      for (Index k = 0; k < kOrientations; ++k) {
        difference -= excess[2 * k];
        sums.row(row * kOrientations + k).segment<kStrip>(col) += difference.square() * weight;
        difference -= excess[2 * k] + 2 * excess[2 * k + 1];
      }
    }
  }
}

// Beyond the frame the image is mirrored.
Index mirror(Index i, Index size) {
  if (i < 0) i = -1 - i;
  return std::max<Index>(i < size ? i : 2 * size - 1 - i, 0);
}

void load(ConstView<float> plane, Index top, Index left, Tile& tile) {
  const Index first = std::max<Index>(kMargin - left, 0);
  const Index last = std::min<Index>(plane.cols() - left + kMargin, tile.cols());
  for (Index r = 0; r < tile.rows(); ++r) {
    const float* source = plane.row(mirror(top - kMargin + r, plane.rows()));
    const auto mirrored = [&](Index c) { return source[mirror(left - kMargin + c, plane.cols())]; };
    for (Index c = 0; c < first; ++c) tile(r, c) = mirrored(c);
    std::copy(source + left - kMargin + first, source + left - kMargin + last, &tile(r, first));
    for (Index c = last; c < tile.cols(); ++c) tile(r, c) = mirrored(c);
  }
}

// Writes the means of the tile's 2×2 squares.
void pool(const Tile& tile, Shape used, Index top, Index left, GridView<float> pooled) {
  for (Index r = 0; r < (used.rows + 1) / 2; ++r) {
    const float* upper = &tile(kMargin + 2 * r, kMargin);
    const float* lower = upper + tile.cols();
    float* out = &pooled(top / 2 + r, left / 2);
    for (Index c = 0; c < (used.cols + 1) / 2; ++c) {
      out[c] = (upper[2 * c] + upper[2 * c + 1] + lower[2 * c] + lower[2 * c + 1]) / 4;
    }
  }
}

// One octave of a pyramid of histograms: at first the values themselves, then a plane per bin.
struct Octave {
  Shape shape;
  ConstView<float> values;
  Grid<float> planes;  // one below the other

  [[nodiscard]] GridView<float> plane(Index bin) { return {planes.row(bin * shape.rows), shape}; }
};

// Appends the gradients of one octave's discs, and fills the next octave if it has planes.
void run_octave(Octave& octave, const Bins& bins, const std::vector<Sectors>& discs, Octave& next,
                std::vector<Grid<float>>& gradients, Workers& workers) {
  const Index first = std::ssize(gradients);
  for (std::size_t i = 0; i < discs.size(); ++i)
    gradients.emplace_back(octave.shape, kOrientations);
  // The bump (1 − u²)² has area 16/15, so this makes a value's shares add up to about 1.
  const float height = std::min(15 * bins.spacing / (16 * bins.reach), 1.0F);
  const Index across = Workers::chunks(octave.shape.cols, kTileCols);
  workers.for_each(Workers::chunks(octave.shape.rows, kTileRows) * across, [&](Index id) {
    const Index top = id / across * kTileRows;
    const Index left = id % across * kTileCols;
    const Shape used{std::min(kTileRows, octave.shape.rows - top),
                     std::min(kTileCols, octave.shape.cols - left)};
    std::vector<TileSums> sums(discs.size(), TileSums::Zero(used.rows * kOrientations, kTileCols));
    Tile values;
    Tile tile;
    if (!octave.values.empty()) load(octave.values, top, left, values);
    for (Index bin = 0; bin < bins.count; ++bin) {
      if (octave.values.empty()) {
        load(octave.plane(bin), top, left, tile);
      } else {
        const float centre = bins.first + bin * bins.spacing;
        tile = height * (1 - ((values - centre) * (1 / bins.reach)).square()).max(0.0F).square();
      }
      if (!next.planes.empty()) pool(tile, used, top, left, next.plane(bin));
      if (!(tile.maxCoeff() > 0)) continue;  // a tile uses few of the bins
      for (std::size_t i = 0; i < discs.size(); ++i) add_bin(tile, discs[i], used, sums[i]);
    }
    for (Index i = 0; i < std::ssize(discs); ++i) {
      for (Index r = 0; r < used.rows; ++r) {
        Eigen::Array<float, kOrientations, Eigen::Dynamic>::Map(
            &gradients[first + i](top + r, left), kOrientations, used.cols) =
            sums[i].block(r * kOrientations, 0, kOrientations, used.cols) * (0.5F / discs[i].area);
      }
    }
  });
}

}  // namespace

std::vector<Grid<float>> half_disc_gradients(ConstView<float> values, const Bins& bins,
                                             std::span<const Disc> discs, Workers& workers) {
  require(values.channels == 1 && !values.empty(), "the values must be (H, W)");
  require(bins.count >= 1 && bins.count <= 256 && bins.reach > 0, "the bins are not valid");
  require(std::ranges::is_sorted(discs, {}, &Disc::level), "discs must come in order of octave");
  for (const Disc& disc : discs) {
    require(disc.level >= 0 && disc.level < 16 && disc.radius >= 1 && disc.radius <= kMargin,
            "a disc is out of range");
  }
  std::vector<Grid<float>> gradients;
  Octave octave{values.shape, values, {}};
  for (int depth = 0; gradients.size() < discs.size(); ++depth) {
    std::vector<Sectors> here;
    for (const Disc& disc : discs) {
      if (disc.level == depth) here.emplace_back(disc.radius);
    }
    Octave next{{(octave.shape.rows + 1) / 2, (octave.shape.cols + 1) / 2}, {}, {}};
    if (depth < discs.back().level)
      next.planes = Grid<float>({bins.count * next.shape.rows, next.shape.cols});
    run_octave(octave, bins, here, next, gradients, workers);
    octave = std::move(next);
  }
  return gradients;
}

}  // namespace figureground
