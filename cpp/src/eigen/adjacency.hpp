// The normalised adjacency matrix N = D^(−1/2) M D^(−1/2), as an operator on blocks. With
// y = D^(1/2) z, the problem L z = λ D z is (I − N) y = λ y, whatever the scale of the weights.
#pragma once

#include "eigen/block.hpp"
#include "figureground/graph/graph.hpp"

namespace figureground::eigen {

// y ← product · N x + own · x + kept · y. If `kept` is zero, y may be unset.
struct Combination {
  double product = 1;
  double own = 0;
  double kept = 0;
};

constexpr Combination kNormalisedLaplacian{.product = -1, .own = 1};

class Adjacency {
 public:
  Adjacency() = default;
  Adjacency(const Adjacency&) = delete;
  Adjacency& operator=(const Adjacency&) = delete;
  virtual ~Adjacency() = default;

  // On the rows from `begin` to `end`.
  virtual void apply_to_rows(Combination mix, const Block<float>& x, Block<float>& y, Index begin,
                             Index end) const = 0;
  virtual void apply_to_rows(Combination mix, const Block<double>& x, Block<double>& y, Index begin,
                             Index end) const = 0;

  template <class Real>
  void apply(Combination mix, const Block<Real>& x, Block<Real>& y, Workers& workers) const {
    workers.for_chunks(nodes(), rows_per_task,
                       [&](Index begin, Index end) { apply_to_rows(mix, x, y, begin, end); });
  }

  [[nodiscard]] Index nodes() const { return scale.size(); }

  Eigen::VectorXd scale;  // D^(−1/2)
  Packing packing;
  Index rows_per_task = 1;
};

template <class Real>
class SparseAdjacency : public Adjacency {
 public:
  SparseAdjacency(GraphView<Real> graph, Packing graph_packing, Workers& workers);

  void apply_to_rows(Combination mix, const Block<float>& x, Block<float>& y, Index begin,
                     Index end) const override;
  void apply_to_rows(Combination mix, const Block<double>& x, Block<double>& y, Index begin,
                     Index end) const override;

  [[nodiscard]] GraphView<Real> graph() const { return graph_; }
  [[nodiscard]] std::complex<double> entry(Index p, Index e) const {
    return std::complex<double>(graph_.weights[e]) * scale[p] * scale[graph_.neighbours[e]];
  }

 private:
  GraphView<Real> graph_;
  Buffer<float> entries_;  // packed as the vectors are
};

// For a real matrix with few zeros. `degrees` are its row sums.
class DenseAdjacency : public Adjacency {
 public:
  DenseAdjacency(ConstView<double> weights, const Eigen::VectorXd& degrees, Workers& workers);

  void apply_to_rows(Combination mix, const Block<float>& x, Block<float>& y, Index begin,
                     Index end) const override;
  void apply_to_rows(Combination mix, const Block<double>& x, Block<double>& y, Index begin,
                     Index end) const override;

 private:
  ConstView<double> weights_;
  Grid<float> entries_;
};

}  // namespace figureground::eigen
