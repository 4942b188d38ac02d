#include "figureground/hierarchy/watershed.hpp"

#include <array>
#include <limits>

namespace figureground {
namespace {

constexpr float kWall = std::numeric_limits<float>::infinity();

// The surface with a wall around the frame and on masked pixels, so that no step needs a check.
Grid<float> walled(ConstView<float> surface, Mask mask, Workers& workers) {
  Grid<float> height({surface.rows() + 2, surface.cols() + 2});
  std::fill_n(height.row(0), height.cols(), kWall);
  std::fill_n(height.row(height.rows() - 1), height.cols(), kWall);
  workers.for_rows(surface.rows(), surface.cols(), [&](Index row) {
    float* out = height.row(row + 1) + 1;
    out[-1] = out[surface.cols()] = kWall;
    for (Index col = 0; col < surface.cols(); ++col) {
      const float value = surface(row, col);
      out[col] = value < 1e30F ? value : 1e30F;  // NaN too
    }
    for (Index col = 0; mask.data != nullptr && col < surface.cols(); ++col) {
      if (mask(row, col) == 0) out[col] = kWall;
    }
  });
  return height;
}

// Points each pixel of `flats`, which have no lower neighbour, across its plateau: towards the
// nearest exit, or on a minimum towards its first pixel.
void drain_plateaus(const Grid<float>& height, const std::vector<std::vector<Label>>& flats,
                    Buffer<Label>& down, Workers& workers) {
  const auto stride = static_cast<Label>(height.cols());
  const std::array<Label, 4> steps{-stride, -1, 1, stride};
  std::vector<Label> queue;
  std::vector<Label> exits;
  const auto flood = [&](Label except) {
    for (Index head = 0; head < std::ssize(queue); ++head) {
      workers.check_every(head + 1);
      const Label p = queue[head];
      for (const Label step : steps) {
        const Label q = p + step;
        if (height[q] != height[p] || down[q] != q || q == except) continue;
        down[q] = down[p];
        queue.push_back(q);
      }
    }
  };

  for (const auto& row : flats) {
    workers.check();
    for (const Label p : row) {
      const auto leads_out = [&](Label step) {
        return height[p + step] == height[p] && down[p + step] != p + step;
      };
      const auto exit = std::ranges::find_if(steps, leads_out);
      if (exit == steps.end()) continue;
      queue.push_back(p);
      exits.push_back(p + *exit);
    }
  }
  for (std::size_t i = 0; i < queue.size(); ++i) down[queue[i]] = exits[i];
  flood(-1);

  for (const auto& row : flats) {
    for (const Label p : row) {
      if (down[p] != p) continue;
      queue.assign(1, p);
      flood(p);
    }
  }
}

}  // namespace

Partition watershed(ConstView<float> surface, Mask mask, Workers& workers) {
  require(surface.channels == 1 && !surface.empty(), "the surface must be (H, W)");
  require((surface.rows() + 2) * (surface.cols() + 2) < std::numeric_limits<Label>::max(),
          "too many pixels");
  require_mask(mask, surface.shape);
  const Grid<float> height = walled(surface, mask, workers);
  const auto stride = static_cast<Label>(height.cols());
  const auto start_of = [&](Index row) { return static_cast<Label>((row + 1) * stride + 1); };

  Buffer<Label> down(height.size());
  std::vector<std::vector<Label>> flats(surface.rows());
  workers.for_rows(surface.rows(), surface.cols(), [&](Index row) {
    const float* h = height.data;
    const Label begin = start_of(row);
    const Label end = begin + stride - 2;
    for (Label p = begin; p < end; ++p) {
      Label lowest = p;
      float least = h[p];
      for (const Label q : {p - stride, p - 1, p + 1, p + stride}) {
        lowest = h[q] < least ? q : lowest;
        least = std::min(least, h[q]);
      }
      down[p] = lowest;
    }
    for (Label p = begin; p < end; ++p) {
      if (down[p] == p && h[p] != kWall) flats[row].push_back(p);
    }
  });
  drain_plateaus(height, flats, down, workers);

  // A pixel whose basin is known holds minus its label.
  Partition basins{Grid<Label>(surface.shape)};
  for (Index row = 0; row < surface.rows(); ++row) {
    workers.check();
    for (Index col = 0; col < surface.cols(); ++col) {
      Label p = start_of(row) + static_cast<Label>(col);
      if (height[p] == kWall) {
        basins.labels(row, col) = 0;
        continue;
      }
      Label last = p;
      while (down[last] > 0 && down[last] != last) last = down[last];
      if (down[last] > 0) down[last] = -++basins.count;
      while (p != last) p = std::exchange(down[p], down[last]);
      basins.labels(row, col) = -down[last];
    }
  }
  return basins;
}

}  // namespace figureground
