#include "eigen/aggregation.hpp"

#include <cmath>

namespace figureground::eigen {
namespace {

// A tie is strong above this share of the typical frequency. In a graph of high degree no tie is
// that large, and the second share, of a node's strongest tie, applies.
constexpr double kStrongShareOfFrequency = 0.085;
constexpr double kStrongShareOfBest = 0.68;
constexpr double kWeakestTie = 1e-16;
// ω. Nearer 1, the columns of small aggregates become nearly dependent and fake low modes.
constexpr double kDamping = 0.8;
constexpr Node kUnassigned = -1;

template <class Real>
Real squared(std::complex<Real> z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

template <class Real>
struct Aggregates {
  Buffer<Node> of;
  // The smoothest vector within an aggregate: each node's phase relative to the aggregate's root.
  Buffer<std::complex<Real>> phase;
  Node count = 0;

  void join(Index node, Node member, std::complex<Real> weight_to_member) {
    of[node] = of[member];
    phase[node] = phase[member];
    if (weight_to_member.imag() != 0 || weight_to_member.real() < 0) {
      phase[node] *= weight_to_member / std::abs(weight_to_member);
    }
  }
};

// Tying p to q removes a mode of frequency about |w| / mass. Only ties above `cutoff` are made, so
// a small region behind a strong contour stays apart for as long as it could be an eigenvector.
template <class Real>
Aggregates<Real> aggregate(const Laplacian<Real>& matrix, double cutoff, bool attractive_only,
                           Workers& workers) {
  const auto starts = matrix.graph.starts;
  const auto neighbours = matrix.graph.neighbours;
  const auto weights = matrix.graph.weights;
  const Index nodes = matrix.nodes();
  Aggregates<Real> result{Buffer<Node>(nodes, kUnassigned), Buffer<std::complex<Real>>(nodes, 1),
                          0};
  // Coarse matrices have entries of the wrong sign between neighbours' neighbours: no ties at all.
  const auto tie = [&](Index e) -> double {
    const std::complex<double> w = weights[e];
    return attractive_only && w.real() < -std::abs(w.imag()) ? 0 : squared(w);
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
  for_unassigned([&](Node p) {
    const double bar = cutoff * cutoff * matrix.mass[p];
    const auto strong = [&](Index e) {
      return tie(e) >= bar * matrix.mass[neighbours[e]] && neighbours[e] != p;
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
      if (strong(e)) result.join(neighbours[e], p, std::conj(weights[e]));
    }
  });

  const Buffer<Node> rooted = result.of;
  for_unassigned([&](Node p) {
    // Aggregates would grow into chains if late joiners drew others in as readily as members do.
    Index best = -1;
    double strongest = 0;
    for (Index e = starts[p]; e < starts[p + 1]; ++e) {
      const double pull = tie(e) * (rooted[neighbours[e]] == kUnassigned ? 0.25 : 1);
      if (pull > strongest && neighbours[e] != p) {
        strongest = pull;
        best = e;
      }
    }
    const double bar = cutoff * matrix.mass[p] / 4;
    if (best < 0 || strongest < bar * bar) {
      result.of[p] = p;
      return;
    }
    if (result.of[neighbours[best]] == kUnassigned) result.of[neighbours[best]] = neighbours[best];
    result.join(p, neighbours[best], weights[best]);
  });

  // Numbering by first member hands the narrow bandwidth down to the next level.
  Buffer<Node> renumbered(nodes, kUnassigned);
  for (Node& id : result.of) {
    if (renumbered[id] == kUnassigned) renumbered[id] = result.count++;
    id = renumbered[id];
  }
  return result;
}

// Keeps the largest entries, scaled so that the row still interpolates a constant as it did.
template <class Real>
typename Prolongator<Real>::Row truncate(std::span<std::pair<Node, std::complex<Real>>> entries) {
  constexpr Index kEntries = Prolongator<Real>::kEntries;
  const Index kept = std::min(kEntries, std::ssize(entries));
  Real gain = 1;
  if (std::ssize(entries) > kept) {
    const auto size = [](const auto& entry) { return squared(entry.second); };
    std::ranges::partial_sort(entries, entries.begin() + kept, std::greater{}, size);
    std::complex<Real> all = 0;
    std::complex<Real> left = 0;
    for (Index i = 0; i < std::ssize(entries); ++i) (i < kept ? left : all) += entries[i].second;
    all += left;
    if (squared(left) > squared(all) / 16) gain = std::sqrt(squared(all) / squared(left));
  }
  typename Prolongator<Real>::Row row;
  for (Index i = 0; i < kEntries; ++i) {
    row.coarse[i] = entries[i < kept ? i : 0].first;
    row.weights[i] = i < kept ? gain * entries[i].second : 0;
  }
  return row;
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
      if (q != p) best = std::max(best, squared<double>(matrix.graph.weights[e]) / matrix.mass[q]);
    }
    return std::sqrt(best / matrix.mass[p]);
  });
}

}  // namespace

template <class Real>
double typical_frequency(const Laplacian<Real>& matrix) {
  return median_over_nodes(matrix.nodes(),
                           [&](Index p) { return matrix.diagonal[p] / matrix.mass[p]; });
}

template <class Real>
bool is_phased(const Laplacian<Real>& matrix) {
  return median_over_nodes(matrix.nodes(), [&](Index p) {
           const auto row = matrix.graph.weights.subspan(
               matrix.graph.starts[p], matrix.graph.starts[p + 1] - matrix.graph.starts[p]);
           return std::abs(std::arg(std::ranges::max(row, {}, squared<Real>)));
         }) > 0;
}

template <class Real>
Prolongator<Real> smoothed_aggregation(const Laplacian<Real>& matrix, bool phased,
                                       Workers& workers) {
  const Index nodes = matrix.nodes();
  const double frequency = typical_frequency(matrix);
  const double cutoff =
      std::min(kStrongShareOfFrequency * frequency, kStrongShareOfBest * typical_best_tie(matrix));
  Aggregates<Real> groups = aggregate(matrix, cutoff, !phased, workers);
  // Weaker ties are admitted by degrees, so that the lowest modes are the last to go.
  for (double lower = std::max(cutoff, kWeakestTie); groups.count > nodes / 2 && lower > 0;) {
    lower = lower > kWeakestTie ? lower / 8 : 0;
    groups = aggregate(matrix, lower, false, workers);
  }

  // P = (I − ω diag(L)⁻¹ L) · tentative P
  Prolongator<Real> prolongator{Buffer<typename Prolongator<Real>::Row>(nodes), groups.count};
  std::vector<Buffer<Node>> places(workers.threads());
  workers.for_chunks(nodes, 2048, [&](Index begin, Index end) {
    Buffer<Node>& place = places[workers.slot()];  // of each aggregate in `entries`, from 1
    place.resize(groups.count, 0);
    std::vector<std::pair<Node, std::complex<Real>>> entries;
    for (Index p = begin; p < end; ++p) {
      // A node that is nearly cut off is a mode of its own, which smoothing would erase.
      const double diagonal = std::max<double>(matrix.diagonal[p], frequency / 3 * matrix.mass[p]);
      const Real step = diagonal > 0 ? kDamping / diagonal : 0;
      entries.clear();
      const auto add = [&](Node q, std::complex<Real> weight) {
        Node& at = place[groups.of[q]];
        if (at == 0) {
          entries.emplace_back(groups.of[q], 0);
          at = static_cast<Node>(entries.size());
        }
        entries[at - 1].second += weight * groups.phase[q];
      };
      add(p, 1 - step * matrix.diagonal[p]);
      for (Index e = matrix.graph.starts[p], last = matrix.graph.starts[p + 1]; e < last; ++e) {
        const Node q = matrix.graph.neighbours[e];
        if (q != p) add(q, step * matrix.graph.weights[e]);
      }
      for (const auto& entry : entries) place[entry.first] = 0;
      prolongator.rows[p] = truncate<Real>(entries);
    }
  });
  return prolongator;
}

template bool is_phased(const Laplacian<float>&);
template bool is_phased(const Laplacian<double>&);
template double typical_frequency(const Laplacian<float>&);
template double typical_frequency(const Laplacian<double>&);
template Prolongator<float> smoothed_aggregation(const Laplacian<float>&, bool, Workers&);
template Prolongator<double> smoothed_aggregation(const Laplacian<double>&, bool, Workers&);

}  // namespace figureground::eigen
