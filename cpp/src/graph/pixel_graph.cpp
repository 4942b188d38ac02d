#include "figureground/graph/pixel_graph.hpp"

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <numeric>

namespace figureground {
namespace {

// The way from a pixel to one neighbour, as offsets into the padded image of passabilities.
struct Path {
  Index neighbour = 0;  // as an offset between pixel numbers
  std::vector<Index> pixels;
  // A diagonal step squeezes between two pixels, and is blocked only if both are contour.
  std::vector<std::pair<Index, Index>> gates;
};

Path trace(Index down, Index right, Index cols, Index stride) {
  Path path{down * cols + right, {}, {}};
  // Tracing always from the earlier end makes the affinity symmetric.
  const bool backwards = down < 0 || (down == 0 && right < 0);
  const Index sign = backwards ? -1 : 1;
  const Index origin = backwards ? down * stride + right : 0;
  const Index steps = std::max(std::abs(down), std::abs(right));
  path.pixels = {origin};
  for (Index i = 1, r0 = 0, c0 = 0; i <= steps; ++i) {
    const Index r = std::lround(static_cast<double>(sign * down * i) / steps);
    const Index c = std::lround(static_cast<double>(sign * right * i) / steps);
    path.pixels.push_back(origin + r * stride + c);
    if (r != r0 && c != c0) {
      path.gates.emplace_back(origin + r0 * stride + c, origin + r * stride + c0);
    }
    r0 = r;
    c0 = c;
  }
  return path;
}

// exp(−edges/ρ), and 0 in a margin and where masked. As exp is monotonic, an affinity is the
// least of these along its path: one exp per pixel, not per pair.
Grid<float> passability(ConstView<float> edges, Mask mask, float rho, Index margin,
                        Workers& workers) {
  Grid<float> padded({edges.rows() + 2 * margin, edges.cols() + 2 * margin}, 1, 0);
  workers.for_rows(edges.rows(), edges.cols(), [&](Index row) {
    auto out = Eigen::ArrayXf::Map(&padded(row + margin, margin), edges.cols());
    out = (Eigen::ArrayXf::Map(edges.row(row), edges.cols()) * (-1 / rho))
              .exp()
              .max(kWeakestAffinity);
    for (Index col = 0; mask.data != nullptr && col < edges.cols(); ++col) {
      if (mask(row, col) == 0) out[col] = 0;
    }
  });
  return padded;
}

class RowBuilder {
 public:
  RowBuilder(ConstView<float> edges, Mask mask, const AffinityOptions& options,
             std::span<const Link> links, Workers& workers)
      : cols_(edges.cols()),
        radius_(options.radius),
        open_(passability(edges, mask, options.rho, radius_, workers)),
        links_(links) {
    for (Index down = -radius_; down <= radius_; ++down) {
      for (Index right = -radius_; right <= radius_; ++right) {
        const Index square = down * down + right * right;
        if (square == 0 || square > radius_ * (radius_ + 1)) continue;
        paths_.push_back(trace(down, right, cols_, open_.cols()));
      }
    }
  }

  // Calls emit(pixel, neighbour, weight) for each entry of one image row, in order.
  template <class Emit>
  void visit(Index row, const Emit& emit) const {
    const Eigen::ArrayXXf affinity = affinities(row);
    const Link* link =
        std::to_address(std::ranges::lower_bound(links_, row * cols_, {}, &Link::from));
    const Link* const last = links_.data() + links_.size();
    for (Index col = 0; col < cols_; ++col) {
      const Index pixel = row * cols_ + col;
      const auto pending = [&] { return link != last && link->from == pixel; };
      const bool linked = pending();
      for (Index k = 0; k < std::ssize(paths_); ++k) {
        std::complex<float> weight = affinity(col, k);
        if (!(weight.real() > 0)) continue;
        const Index neighbour = pixel + paths_[k].neighbour;
        for (; linked && pending() && link->to <= neighbour; ++link) {
          if (link->to == neighbour) {
            weight += link->weight;
          } else {
            emit(pixel, link->to, link->weight);
          }
        }
        emit(pixel, neighbour, weight);
      }
      for (; pending(); ++link) emit(pixel, link->to, link->weight);
    }
  }

 private:
  [[nodiscard]] Eigen::ArrayXXf affinities(Index row) const {
    const auto shifted = [&](Index offset) {
      return Eigen::ArrayXf::Map(&open_(row + radius_, radius_) + offset, cols_);
    };
    Eigen::ArrayXXf result(cols_, paths_.size());
    for (Index k = 0; k < result.cols(); ++k) {
      auto least = result.col(k);
      least = shifted(0);
      for (const Index pixel : paths_[k].pixels) least = least.min(shifted(pixel));
      for (const auto& [a, b] : paths_[k].gates) least = least.min(shifted(a).max(shifted(b)));
    }
    return result;
  }

  Index cols_;
  Index radius_;
  Grid<float> open_;
  std::span<const Link> links_;
  std::vector<Path> paths_;
};

}  // namespace

Graph<float> pixel_graph(ConstView<float> edges, Mask mask, const AffinityOptions& options,
                         std::span<const Link> links, Workers& workers) {
  require(edges.channels == 1 && !edges.empty(), "edges must be (H, W)");
  require(edges.size() < std::numeric_limits<Node>::max(), "too many pixels");
  require(options.rho > 0 && options.radius >= 1 && options.radius <= 64,
          "rho must be positive, and radius from 1 to 64");
  require_mask(mask, edges.shape);
  const RowBuilder builder(edges, mask, options, links, workers);

  std::vector<Index> row_starts(edges.rows() + 1, 0);
  workers.for_rows(edges.rows(), edges.cols(), [&](Index row) {
    Index count = 0;
    builder.visit(row, [&](Index, Index, std::complex<float>) { ++count; });
    row_starts[row + 1] = count;
  });
  std::partial_sum(row_starts.begin(), row_starts.end(), row_starts.begin());

  Graph<float> graph{Buffer<Index>(edges.size() + 1), Buffer<Node>(row_starts.back()),
                     Buffer<std::complex<float>>(row_starts.back())};
  graph.starts.back() = row_starts.back();
  workers.for_rows(edges.rows(), edges.cols(), [&](Index row) {
    Index entry = row_starts[row];
    Index unstarted = row * edges.cols();
    builder.visit(row, [&](Index pixel, Index neighbour, std::complex<float> weight) {
      while (unstarted <= pixel) graph.starts[unstarted++] = entry;
      graph.neighbours[entry] = static_cast<Node>(neighbour);
      graph.weights[entry++] = weight;
    });
    while (unstarted < (row + 1) * edges.cols()) graph.starts[unstarted++] = entry;
  });
  return graph;
}

}  // namespace figureground
