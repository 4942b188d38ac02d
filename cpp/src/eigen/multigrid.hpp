// A hierarchy of ever smaller copies of a problem, and the passes that move blocks through it.
#pragma once

#include <deque>
#include <limits>

#include "eigen/galerkin.hpp"

namespace figureground::eigen {

// The right side b of L x = b: a stored block, or else λ·D·x itself, which needs no storage.
template <class Real>
struct RightSide {
  const Block<Real>* block = nullptr;
  const Eigen::VectorXd* values = nullptr;  // λ of each vector
};

template <class Real>
struct CoarseCorrection {
  Block<Real> step;  // on the next level; interpolate it to apply it
  // For each vector, with r = b − L x:
  Eigen::VectorXd residual;       // r* D⁻¹ r
  Eigen::VectorXd rough_energy;   // r* diag(L)⁻¹ r, the error that smoothing would remove
  Eigen::VectorXd smooth_energy;  // r* P step, the error that the step would remove
};

template <class Real>
class Multigrid {
 public:
  // Coarsens down to `coarsest_nodes`. `width` is how many eigenvectors are being sought.
  Multigrid(const Laplacian<Real>& fine, Index coarsest_nodes, Index width, Workers& workers);

  [[nodiscard]] Index coarsest() const { return std::ssize(levels_) - 1; }
  [[nodiscard]] const Laplacian<Real>& matrix(Index level) const { return *levels_[level].matrix; }
  [[nodiscard]] const Eigen::MatrixXcd& coarsest_vectors() const { return dense_.vectors; }

  // About the lowest eigenvalue of a vector on `level` that the next level cannot represent.
  [[nodiscard]] double lowest_lost(Index level) const { return levels_[level].lowest_lost; }

  // Adapts the cycle to `top`, the highest eigenvalue of the block that it is to refine.
  void aim_at(double top);

  // P · coarse, on `level`, in its first `width` columns.
  [[nodiscard]] Block<Real> interpolate(Index level, const Block<Real>& coarse, Index width) const;
  void add_interpolated(Index level, const Block<Real>& coarse, Block<Real>& x) const;

  // One Gauss-Seidel sweep on L x = b.
  void smooth(Index level, RightSide<Real> b, Block<Real>& x, bool backwards) const;

  [[nodiscard]] CoarseCorrection<Real> correction(Index level, RightSide<Real> b,
                                                  const Block<Real>& x) const;

  // One V-cycle from zero: approximately L⁻¹ b.
  [[nodiscard]] Block<Real> cycle(Index level, const Block<Real>& b) const;

 private:
  struct Level {
    const Laplacian<Real>* matrix = nullptr;
    Prolongator<Real> prolongator;  // from the next level
    Bands sweeps;
    Bands transfers;
    double lowest_lost = 0;
  };

  template <bool kAdd>
  void transfer_up(Index level, const Block<Real>& coarse, Block<Real>& x) const;

  Workers& workers_;
  std::vector<Level> levels_;
  std::deque<CoarseProblem<Real>> problems_;
  DenseEigenpairs dense_;
  RealMatrix<Real> inverse_;  // of the coarsest level: the real part above the imaginary one
  // Lower frequencies are inverted as if they were this one. They belong to vectors already in the
  // block, which a true inverse would amplify until they drowned the rest.
  Real lowest_frequency_ = std::numeric_limits<Real>::infinity();
};

}  // namespace figureground::eigen
