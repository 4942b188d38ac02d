#include "eigen/prolongator.hpp"

#include <limits>

#include "eigen/sparse_sum.hpp"

namespace figureground::eigen {
namespace {

// ω. Nearer 1, the columns of small aggregates become nearly dependent and fake low modes.
constexpr double kDamping = 0.8;

template <class Real>
using Entry = std::pair<Node, std::complex<Real>>;

// Keeps the largest entries, scaled so that the row still interpolates a constant as it did. The
// first entry is the node's own aggregate.
template <class Real>
typename Prolongator<Real>::Row truncate(std::span<Entry<Real>> entries) {
  constexpr Index kEntries = Prolongator<Real>::kEntries;
  Index kept = std::min(kEntries, std::ssize(entries));
  Real gain = 1;
  if (std::ssize(entries) > kept) {
    const Node own = entries[0].first;
    const auto size = [](const auto& entry) { return std::norm(entry.second); };
    std::complex<Real> all = 0;
    std::complex<Real> left = 0;
    for (const auto& entry : entries) all += entry.second;
    for (Index i = 0; i < kept; ++i) {
      std::swap(entries[i], *std::ranges::max_element(entries.subspan(i), {}, size));
      left += entries[i].second;
    }
    if ((left * std::conj(all)).real() > std::norm(all) / 4) {
      gain = std::sqrt(std::norm(all) / std::norm(left));
    } else {  // the kept entries cancel, or hold too little of the row to stand for it
      entries[0] = {own, all};
      kept = 1;
    }
  }
  typename Prolongator<Real>::Row row;
  for (Index i = 0; i < kEntries; ++i) {
    row.coarse[i] = entries[i < kept ? i : 0].first;
    row.weights[i] = i < kept ? gain * entries[i].second : 0;
  }
  return row;
}

}  // namespace

template <class Real>
Prolongator<Real> tentative_prolongator(const Aggregates<Real>& groups) {
  Prolongator<Real> prolongator{Buffer<typename Prolongator<Real>::Row>(groups.of.size()),
                                groups.count};
  for (Index p = 0; p < std::ssize(groups.of); ++p) {
    prolongator.rows[p].coarse.fill(groups.of[p]);
    prolongator.rows[p].weights = {groups.phase[p]};
  }
  return prolongator;
}

template <class Real>
Prolongator<Real> smoothed_prolongator(const Laplacian<Real>& matrix,
                                       const Aggregates<Real>& groups, Workers& workers) {
  const Index nodes = matrix.nodes();
  const double frequency = typical_frequency(matrix);
  Prolongator<Real> prolongator{Buffer<typename Prolongator<Real>::Row>(nodes), groups.count};
  std::vector<SparseSum<Real>> sums(workers.threads());
  workers.for_chunks(nodes, 2048, [&](Index begin, Index end) {
    SparseSum<Real>& sum = sums[workers.slot()];
    sum.reserve(groups.count);
    Buffer<Entry<Real>> entries;
    for (Index p = begin; p < end; ++p) {
      // A node that is nearly cut off is a mode of its own, which smoothing would erase.
      const double diagonal = std::max<double>(matrix.diagonal[p], frequency / 3 * matrix.mass[p]);
      const Real step = diagonal > std::numeric_limits<Real>::min() ? kDamping / diagonal : 0;
      const Index first = matrix.graph.starts[p];
      const Index last = matrix.graph.starts[p + 1];
      sum.accumulate([&](const auto& add) {
        add(groups.of[p], (1 - step * matrix.diagonal[p]) * groups.phase[p]);
        for (Index e = first; e < last; ++e) {
          const Node q = matrix.graph.neighbours[e];
          if (q != p) add(groups.of[q], step * matrix.graph.weights[e] * groups.phase[q]);
        }
      });
      entries.resize(std::max(std::ssize(entries), last - first + 1));
      Index count = 0;
      sum.drain([&](Node group, std::complex<Real> weight) { entries[count++] = {group, weight}; });
      prolongator.rows[p] = truncate<Real>(std::span(entries).first(count));
    }
  });
  return prolongator;
}

#define FIGUREGROUND_INSTANTIATE(Real)                                                             \
  template Prolongator<Real> tentative_prolongator(const Aggregates<Real>&);                       \
  template Prolongator<Real> smoothed_prolongator(const Laplacian<Real>&, const Aggregates<Real>&, \
                                                  Workers&);
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
