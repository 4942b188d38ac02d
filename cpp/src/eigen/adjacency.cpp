#include "eigen/adjacency.hpp"

#include "eigen/block_algebra.hpp"
#include "eigen/laplacian.hpp"

namespace figureground::eigen {
namespace {

constexpr Index kEntriesPerTask = 4096;
constexpr Index kDenseRowsPerTask = 48;
constexpr Index kLookAhead = 16;  // entries: about one wait for memory

// Smaller entries change no float, and their products would be subnormal, which is slow.
float rounded(double entry) { return std::abs(entry) < 1e-20 ? 0 : static_cast<float>(entry); }

template <class Real, class Row, class Own, class Out>
EIGEN_ALWAYS_INLINE void combine(Combination mix, const Row& product, const Own& own, Out out) {
  if (mix.kept == 0) {
    out = Real(mix.product) * product + Real(mix.own) * own;
  } else {
    out = Real(mix.product) * product + Real(mix.own) * own + Real(mix.kept) * out;
  }
}

// `entry(p, e)` is a real or a complex number. `Width` columns from `first` on.
template <int Width, class Real, class Entry>
[[gnu::flatten]] void sparse_panel(std::span<const Index> starts, std::span<const Node> neighbours,
                                   Entry entry, Combination mix, const Block<Real>& x,
                                   Block<Real>& y, Index first, Index begin, Index end) {
  using Row = typename Panel<Real, Width>::Row;
  const Panel<Real, Width> panel{first};
  const Real* const source = panel.at(x, 0).data();
  const Index stride = 2 * x.cols();
  const Index last = std::ssize(neighbours) - 1;
  for (Index p = begin; p < end; ++p) {
    Row sum = Row::Zero();
    for (Index e = starts[p], stop = starts[p + 1]; e < stop; ++e) {
      const Real* coming = source + neighbours[std::min(e + kLookAhead, last)] * stride;
      for (std::size_t i = 0; i < 2 * Width; i += 64 / sizeof(Real)) {
        Eigen::internal::prefetch(coming + i);
      }
      sum += Real(std::real(entry(p, e))) * Row::Map(source + neighbours[e] * stride);
    }
    if constexpr (!std::is_floating_point_v<decltype(entry(p, 0))>) {
      Row turned = Row::Zero();
      for (Index e = starts[p], stop = starts[p + 1]; e < stop; ++e) {
        turned += Real(entry(p, e).imag()) * Row::Map(source + neighbours[e] * stride);
      }
      sum += panel.times_i(turned);
    }
    combine<Real>(mix, sum, panel.at(x, p), panel.at(y, p));
  }
}

template <class Weight, class Real, class Entry>
void sparse_rows(GraphView<Weight> graph, const Entry& entry, Combination mix, const Block<Real>& x,
                 Block<Real>& y, Index begin, Index end) {
  constexpr int kWide = 4 * kColumnStep;
  for (Index first = 0; first < x.cols();) {
    const auto run = [&]<int Width>() {
      sparse_panel<Width>(graph.starts, graph.neighbours, entry, mix, x, y, first, begin, end);
      first += Width;
    };
    const Index left = x.cols() - first;
    if (left >= kWide) {
      run.template operator()<kWide>();
    } else if (left >= 2 * kColumnStep) {
      run.template operator()<2 * kColumnStep>();
    } else {
      run.template operator()<kColumnStep>();
    }
  }
}

}  // namespace

template <class Real>
SparseAdjacency<Real>::SparseAdjacency(GraphView<Real> graph, Packing graph_packing,
                                       Workers& workers)
    : graph_(graph), entries_(graph.weights.size() * graph_packing.lanes_per_vector) {
  packing = graph_packing;
  rows_per_task = 1 + kEntriesPerTask * graph.nodes() / std::ssize(graph.weights);
  scale.resize(graph.nodes());
  workers.for_chunks(nodes(), rows_per_task, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      double degree = 0;
      for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
        degree += modulus(graph.weights[e]);
      }
      scale[p] = 1 / std::sqrt(degree);
    }
  });
  workers.for_chunks(nodes(), rows_per_task, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
        const std::complex<double> value = entry(p, e);
        entries_[e * packing.lanes_per_vector] = rounded(value.real());
        if (!packing.real()) entries_[2 * e + 1] = rounded(value.imag());
      }
    }
  });
}

template <class Real>
void SparseAdjacency<Real>::apply_to_rows(Combination mix, const Block<float>& x, Block<float>& y,
                                          Index begin, Index end) const {
  const float* stored = entries_.data();
  if (packing.real()) {
    sparse_rows(graph_, [=](Index, Index e) { return stored[e]; }, mix, x, y, begin, end);
  } else {
    const auto pair = [=](Index, Index e) {
      return std::complex(stored[2 * e], stored[2 * e + 1]);
    };
    sparse_rows(graph_, pair, mix, x, y, begin, end);
  }
}

template <class Real>
void SparseAdjacency<Real>::apply_to_rows(Combination mix, const Block<double>& x, Block<double>& y,
                                          Index begin, Index end) const {
  if (packing.real()) {
    sparse_rows(
        graph_, [&](Index p, Index e) { return entry(p, e).real(); }, mix, x, y, begin, end);
  } else {
    sparse_rows(graph_, [&](Index p, Index e) { return entry(p, e); }, mix, x, y, begin, end);
  }
}

template class SparseAdjacency<float>;
template class SparseAdjacency<double>;

namespace {

// `entries` are the matrix's rows from `begin` to `end`.
template <class Real>
void dense_rows(const Real* entries, Combination mix, const Block<Real>& x, Block<Real>& y,
                Index begin, Index end) {
  constexpr Index kCached = 16384;  // lanes of x that stay in the second-level cache
  RealMatrix<Real> product = RealMatrix<Real>::Zero(end - begin, 2 * x.cols());
  const Index depth = std::max<Index>(kCached / product.cols(), 64);
  for (Index from = 0; from < x.rows(); from += depth) {
    const Index to = std::min(from + depth, x.rows());
    add_thin_product(entries + from, x.rows(), 1, end - begin, to - from, lanes(x, from, to).data(),
                     product.data(), product.cols());
  }
  combine<Real>(mix, product, lanes(x, begin, end), lanes(y, begin, end));
}

}  // namespace

DenseAdjacency::DenseAdjacency(ConstView<double> weights, const Eigen::VectorXd& degrees,
                               Workers& workers)
    : weights_(weights), entries_(weights.shape) {
  scale = degrees.cwiseSqrt().cwiseInverse();
  packing = {1};
  rows_per_task = kDenseRowsPerTask;
  workers.for_rows(nodes(), nodes(), [&](Index p) {
    for (Index q = 0; q < nodes(); ++q)
      entries_(p, q) = rounded(weights(p, q) * scale[p] * scale[q]);
  });
}

void DenseAdjacency::apply_to_rows(Combination mix, const Block<float>& x, Block<float>& y,
                                   Index begin, Index end) const {
  dense_rows(entries_.row(begin), mix, x, y, begin, end);
}

void DenseAdjacency::apply_to_rows(Combination mix, const Block<double>& x, Block<double>& y,
                                   Index begin, Index end) const {
  Grid<double> rows({end - begin, nodes()});
  for (Index p = begin; p < end; ++p) {
    Eigen::ArrayXd::Map(rows.row(p - begin), nodes()) =
        Eigen::ArrayXd::Map(weights_.row(p), nodes()) * scale[p] * scale.array();
  }
  dense_rows(rows.data, mix, x, y, begin, end);
}

}  // namespace figureground::eigen
