#include "eigen/aggregation.hpp"

#include <cmath>

namespace figureground::eigen {
namespace {

// A tie is strong above this share of the typical frequency. In a graph of high degree no tie is
// that large, and the second share, of a node's strongest tie, applies.
constexpr double kStrongShareOfFrequency = 0.085;
constexpr double kStrongShareOfBest = 0.68;
constexpr double kWeakestTie = 1e-16;
constexpr float kLeastAttraction = 1.0F / 64;
constexpr Node kUnassigned = -1;

template <class Real>
void join(Aggregates<Real>& groups, Index node, Node member, std::complex<Real> weight_to_member,
          Phases phases) {
  groups.of[node] = groups.of[member];
  groups.phase[node] = groups.phase[member];
  if (phases != Phases::kNone && (weight_to_member.imag() != 0 || weight_to_member.real() < 0)) {
    groups.phase[node] *= weight_to_member / std::abs(weight_to_member);
  }
}

// Tying p to q removes a mode of frequency about |w| / mass. Only ties above `cutoff` are made, so
// a small region behind a strong contour stays apart for as long as it could be an eigenvector.
template <class Real>
Aggregates<Real> aggregate_above(const Laplacian<Real>& matrix, double cutoff, bool attractive_only,
                                 Phases phases, Workers& workers) {
  const auto starts = matrix.graph.starts;
  const auto neighbours = matrix.graph.neighbours;
  const auto weights = matrix.graph.weights;
  const Index nodes = matrix.nodes();
  Aggregates<Real> result{Buffer<Node>(nodes, kUnassigned), Buffer<std::complex<Real>>(nodes, 1), 0,
                          0};
  // Coarse matrices have entries of the wrong sign between neighbours' neighbours: no ties at all.
  // Weights are divided by a mass before they are squared, as their own squares can underflow.
  const auto tie = [&](Index e, double per_mass) -> double {
    const auto w = std::complex<double>(weights[e]) * per_mass;
    return attractive_only && w.real() < -std::abs(w.imag()) ? 0 : std::norm(w);
  };

  // Until they are numbered, aggregates are named by their roots.
  const Bands bands(nodes, 2 * matrix.bandwidth);
  const auto for_unassigned = [&](const auto& visit) {
    bands.run(0, workers, [&](Index, Index begin, Index end) {
      for (auto p = static_cast<Node>(begin); p < end; ++p) {
        workers.check_every(p);
        if (result.of[p] == kUnassigned) visit(p);
      }
    });
  };
  // With no cutoff a root would take all its neighbours, so each node then only joins its best.
  for_unassigned([&](Node p) {
    if (cutoff == 0) return;
    const double per_mass = 1.0 / matrix.mass[p];
    const double bar = cutoff * cutoff * per_mass;
    const auto strong = [&](Index e) {
      return tie(e, per_mass) > bar * matrix.mass[neighbours[e]] && neighbours[e] != p;
    };
    bool any = false;
    bool free = true;
    for (Index e = starts[p]; free && e < starts[p + 1]; ++e) {
      if (!strong(e)) continue;
      any = true;
      free = result.of[neighbours[e]] == kUnassigned;
    }
    if (!any || !free) return;
    result.of[p] = p;
    for (Index e = starts[p]; e < starts[p + 1]; ++e) {
      if (strong(e)) join(result, neighbours[e], p, std::conj(weights[e]), phases);
    }
  });

  // Aggregates would grow into chains if late joiners drew others in as readily as members do, so
  // each join leaves the newcomer a quarter of the attraction.
  Buffer<float> attraction(nodes);
  workers.for_rows(nodes, 1,
                   [&](Index p) { attraction[p] = result.of[p] == kUnassigned ? 0.25F : 1; });
  for_unassigned([&](Node p) {
    Index best = -1;
    double strongest = -1;
    const double per_mass = 1.0 / matrix.mass[p];
    for (Index e = starts[p]; e < starts[p + 1]; ++e) {
      const double pull = tie(e, per_mass) * attraction[neighbours[e]];
      if (pull > strongest && neighbours[e] != p) {
        strongest = pull;
        best = e;
      }
    }
    const double bar = cutoff / 4;
    if (best < 0 || strongest < bar * bar) {
      result.of[p] = p;
      return;
    }
    if (result.of[neighbours[best]] == kUnassigned) result.of[neighbours[best]] = neighbours[best];
    join(result, p, neighbours[best], weights[best], phases);
    attraction[p] = std::max(attraction[neighbours[best]] / 4, kLeastAttraction);
  });

  result.cutoff = cutoff;
  // Numbering by first member hands the narrow bandwidth down to the next level.
  Buffer<Node> renumbered(nodes, kUnassigned);
  for (Node& id : result.of) {
    if (renumbered[id] == kUnassigned) renumbered[id] = result.count++;
    id = renumbered[id];
  }
  return result;
}

template <class Measure>
double median_over_nodes(Index nodes, const Measure& measure) {
  std::vector<double> sample;
  for (Index p = 0; p < nodes; p += 1 + nodes / 512) sample.push_back(measure(p));
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  return std::max(*middle, 0.0);
}

template <class Real>
double typical_best_tie(const Laplacian<Real>& matrix) {
  return median_over_nodes(matrix.nodes(), [&](Index p) {
    double best = 0;
    for (Index e = matrix.graph.starts[p]; e < matrix.graph.starts[p + 1]; ++e) {
      const Node q = matrix.graph.neighbours[e];
      if (q == p) continue;
      best = std::max(best, modulus(matrix.graph.weights[e]) / std::sqrt(double{matrix.mass[q]}));
    }
    return best / std::sqrt(double{matrix.mass[p]});
  });
}

}  // namespace

template <class Real>
double typical_frequency(const Laplacian<Real>& matrix) {
  return median_over_nodes(matrix.nodes(),
                           [&](Index p) { return matrix.diagonal[p] / matrix.mass[p]; });
}

template <class Real>
Phases phases_of(const Laplacian<Real>& finest) {
  if (!finest.has_phases()) return Phases::kNone;
  const double typical_angle = median_over_nodes(finest.nodes(), [&](Index p) {
    const auto row = finest.graph.weights.subspan(
        finest.graph.starts[p], finest.graph.starts[p + 1] - finest.graph.starts[p]);
    return std::abs(std::arg(std::ranges::max(row, {}, modulus<Real>)));
  });
  return typical_angle > 0 ? Phases::kMost : Phases::kFew;
}

template <class Real>
Aggregates<Real> aggregate(const Laplacian<Real>& matrix, Phases phases, Workers& workers) {
  const double cutoff = std::max(std::min(kStrongShareOfFrequency * typical_frequency(matrix),
                                          kStrongShareOfBest * typical_best_tie(matrix)),
                                 kWeakestTie);
  Aggregates<Real> groups =
      aggregate_above(matrix, cutoff, phases != Phases::kMost, phases, workers);
  // Weaker ties are admitted by degrees, so that the lowest modes are the last to go.
  for (double lower = cutoff; groups.count > matrix.nodes() / 2 && lower > 0;) {
    lower = lower > kWeakestTie ? lower / 8 : 0;
    groups = aggregate_above(matrix, lower, false, phases, workers);
  }
  return groups;
}

#define FIGUREGROUND_INSTANTIATE(Real)                       \
  template Phases phases_of(const Laplacian<Real>&);         \
  template double typical_frequency(const Laplacian<Real>&); \
  template Aggregates<Real> aggregate(const Laplacian<Real>&, Phases, Workers&);
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
