// A sparse Cholesky solve that two threads can share.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/SparseCholesky>
#include <array>

#include "figureground/core/workers.hpp"

namespace figureground::eigen {

// Cuts a banded matrix into two halves and the separator between them. Eigen factors each half with
// the separator ordered last, and a small dense Schur complement joins the two.
class SplitCholesky {
 public:
  using Matrix = Eigen::SparseMatrix<std::complex<double>>;

  // Factors matrix + shift·I, which must be Hermitian and positive definite.
  SplitCholesky(const Matrix& matrix, double shift, Workers& workers);

  [[nodiscard]] Eigen::VectorXcd solve(const Eigen::Ref<const Eigen::VectorXcd>& b,
                                       Workers& workers) const;

 private:
  struct Half {
    std::vector<int> nodes;  // its own in the order of elimination, then the separator's
    Eigen::SimplicialLLT<Matrix, Eigen::Upper, Eigen::NaturalOrdering<int>> factor;
    Eigen::MatrixXcd corner;  // the separator's block of the factor
  };

  std::vector<int> separator_;
  std::array<Half, 2> halves_;
  Eigen::LLT<Eigen::MatrixXcd> schur_;
};

}  // namespace figureground::eigen
