#include "figureground/graph/ordering_links.hpp"

#include <cmath>
#include <limits>

namespace figureground {
namespace {

Index nearest(float offset) { return static_cast<Index>(offset + std::copysign(0.5F, offset)); }

void add_links_of_row(ConstView<float> edges, ConstView<float> ownership, Mask mask,
                      const OrderingOptions& options, Index row, std::vector<Link>& links) {
  const Shape shape = edges.shape;
  const std::complex<float> step = std::polar(options.alpha, options.phi);
  for (Index col = 0; col < shape.cols; ++col) {
    const float strength = edges(row, col);
    if (!(strength > options.tau) || !keeps(mask, row * shape.cols + col)) continue;
    const float down = ownership(row, col, 0);
    const float right = ownership(row, col, 1);
    const float confidence = std::sqrt(down * down + right * right);
    if (!(confidence > 1e-6F && confidence < 1e6F)) continue;

    // The pixel at a signed distance towards the figure, or −1.
    const auto towards = [&](float distance) -> Index {
      const Index r = row + nearest(distance * down / confidence);
      const Index c = col + nearest(distance * right / confidence);
      return shape.contains(r, c) && keeps(mask, r * shape.cols + c) ? r * shape.cols + c : -1;
    };
    const auto exceeds = [&](Index pixel) { return pixel >= 0 && edges[pixel] > strength; };
    if (exceeds(towards(1)) || exceeds(towards(-1))) continue;

    const std::complex<float> weight = std::min(confidence, 1.0F) * strength * step;
    for (const float distance : options.distances) {
      const auto front = static_cast<Node>(towards(distance));
      const auto back = static_cast<Node>(towards(-distance));
      if (front < 0 || back < 0) continue;
      links.push_back({front, back, weight});
      links.push_back({back, front, std::conj(weight)});
    }
  }
}

}  // namespace

std::vector<Link> ordering_links(ConstView<float> edges, ConstView<float> ownership, Mask mask,
                                 const OrderingOptions& options, Workers& workers) {
  require(edges.channels == 1 && ownership.is(edges.shape, 2),
          "edges must be (H, W) and ownership (H, W, 2)");
  require(edges.size() < std::numeric_limits<Node>::max(), "too many pixels");
  require(options.alpha >= 0 && std::isfinite(options.phi), "alpha or phi is out of range");
  for (const float r : options.distances) require(r >= 1 && r <= 1e4F, "r must be 1 to 10,000");
  require_mask(mask, edges.shape);
  if (options.alpha == 0 || edges.empty()) return {};

  std::vector<std::vector<Link>> found(edges.rows());
  workers.for_rows(edges.rows(), edges.cols(), [&](Index row) {
    add_links_of_row(edges, ownership, mask, options, row, found[row]);
  });

  // Sorting stably keeps the sums for (p, q) and (q, p) in one order, so they stay conjugate.
  std::vector<std::vector<Link>> starting(edges.rows());
  const auto cols = static_cast<Node>(edges.cols());
  for (const auto& links : found) {
    for (const Link& link : links) starting[link.from / cols].push_back(link);
  }
  const auto key = [](const Link& link) { return (std::int64_t{link.from} << 32) | link.to; };
  workers.for_rows(edges.rows(), edges.cols(),
                   [&](Index row) { std::ranges::stable_sort(starting[row], {}, key); });

  std::vector<Link> summed;
  for (const auto& links : starting) {
    for (const Link& link : links) {
      if (!summed.empty() && key(summed.back()) == key(link)) {
        summed.back().weight += link.weight;
      } else {
        summed.push_back(link);
      }
    }
  }
  return summed;
}

}  // namespace figureground
