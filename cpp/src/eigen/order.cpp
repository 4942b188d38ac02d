#include "eigen/order.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "eigen/phase_refinement.hpp"

namespace figureground::eigen {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr Index kChunk = 8192;
// Past this fading, the angle of even an exact z₀ rests on the few edges that lead to its peak.
constexpr double kMostFading = 100;
constexpr double kMostAngleError = 0.1;  // radians, root mean square

// Positive floats rank as their exponents do. Anything else ranks lowest.
std::uint8_t rank_of(float agreement) {
  return agreement > 0 ? std::clamp(std::bit_cast<std::uint32_t>(agreement) >> 23, 1U, 254U) : 1;
}

// Adds whole turns along a spanning tree of the edges that the embedding satisfies best, so that
// neither an outlier nor a node where z₀ nearly vanishes decides a turn. Ranking them only to a
// factor of two lets the tree grow through nearby memory, and needs no heap.
template <class Real>
void unwrap(GraphView<Real> graph, const Buffer<std::complex<Real>>& z, Buffer<Real>& angles,
            Workers& workers) {
  constexpr std::uint8_t kReached = 255;
  Buffer<std::uint8_t> best_offer(graph.nodes(), 0);
  std::vector<std::vector<std::pair<Node, Index>>> frontier(kReached);  // a node and its entry
  std::uint8_t highest = 0;
  const auto offer = [&](Node p, Index e, bool again) {
    const Node q = graph.neighbours[e];
    if (best_offer[q] == kReached) return;
    const std::uint8_t rank = rank_of((std::conj(z[p]) * graph.weights[e] * z[q]).real());
    if (rank < best_offer[q] || (rank == best_offer[q] && !again)) return;
    best_offer[q] = rank;
    frontier[rank].emplace_back(p, e);
    highest = std::max(highest, rank);
  };
  // The nodes next to p in memory are offered last, and so taken first.
  const auto reach = [&](Node p) {
    best_offer[p] = kReached;
    for (const bool beside : {false, true}) {
      for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
        if ((std::abs(graph.neighbours[e] - p) == 1) == beside) offer(p, e, beside);
      }
    }
  };
  reach(0);
  for (Index count = 0; highest > 0; ++count) {
    workers.check_every(count);
    if (frontier[highest].empty()) {
      --highest;
      continue;
    }
    const auto [p, e] = frontier[highest].back();
    frontier[highest].pop_back();
    const Node q = graph.neighbours[e];
    if (best_offer[q] == kReached) continue;
    const double expected = angles[p] - std::arg(graph.weights[e]);
    angles[q] += 2 * kPi * std::round((expected - angles[q]) / (2 * kPi));
    reach(q);
  }
}

// The root mean square of 1/|z|, over its value for a z of even modulus. Noise that disagrees along
// a long graph confines z₀ to one stretch, outside which it decays exponentially.
template <class Real>
double fading(const Laplacian<Real>& matrix, const Buffer<std::complex<Real>>& z) {
  double volume = 0;
  double sum = 0;
  for (Index p = 0; p < matrix.nodes(); ++p) {
    volume += matrix.mass[p];
    sum += 1 / std::norm(std::complex<double>(z[p]));
  }
  return std::sqrt(sum / matrix.nodes() / volume);
}

}  // namespace

template <class Real>
Buffer<Real> unwrapped_order(const Laplacian<Real>& matrix, const Solution<Real>& solution,
                             Workers& workers) {
  const Index nodes = matrix.nodes();
  if (!matrix.has_phases()) return Buffer<Real>(nodes, 0);
  Buffer<std::complex<Real>> z(nodes);
  workers.for_rows(nodes, 1, [&](Index p) { z[p] = solution.entry(p, 0); });

  Buffer<Real> angles(nodes);
  auto all = Eigen::Array<Real, Eigen::Dynamic, 1>::Map(angles.data(), nodes);
  // The global phase is arbitrary. Measuring from the mean direction keeps most scenes clear of ±π.
  std::complex<Real> centre = 0;
  for (Index p = 0; p < nodes; p += 1 + nodes / 1024) centre += z[p];
  centre = centre == Real{0} ? 1 : std::conj(centre) / std::abs(centre);
  workers.for_chunks(nodes, kChunk, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) angles[p] = std::arg(z[p] * centre);
  });

  const double faded = fading(matrix, z);
  if (!(faded < kMostFading && faded * solution.first_vector_error < kMostAngleError)) {
    all = refined_phases(matrix.graph, all.template cast<double>(), workers).template cast<Real>();
    workers.for_rows(nodes, 1,
                     [&](Index p) { z[p] = std::polar(1 / std::sqrt(matrix.mass[p]), angles[p]); });
  }
  if (all.maxCoeff() - all.minCoeff() > kPi) unwrap(matrix.graph, z, angles, workers);
  all -= static_cast<Real>(all.template cast<double>().mean());
  return angles;
}

template Buffer<float> unwrapped_order(const Laplacian<float>&, const Solution<float>&, Workers&);
template Buffer<double> unwrapped_order(const Laplacian<double>&, const Solution<double>&,
                                        Workers&);

}  // namespace figureground::eigen
