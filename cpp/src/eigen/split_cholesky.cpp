#include "eigen/split_cholesky.hpp"

#include <Eigen/OrderingMethods>
#include <numeric>

#include "figureground/eigen/embedding.hpp"

namespace figureground::eigen {
namespace {

using Matrix = SplitCholesky::Matrix;

Matrix principal_submatrix(const Matrix& matrix, const std::vector<int>& nodes) {
  std::vector<int> place(matrix.rows(), -1);
  for (int i = 0; i < std::ssize(nodes); ++i) place[nodes[i]] = i;
  std::vector<Eigen::Triplet<std::complex<double>>> entries;
  for (const int node : nodes) {
    for (Matrix::InnerIterator entry(matrix, node); entry; ++entry) {
      if (place[entry.row()] >= 0)
        entries.emplace_back(place[entry.row()], place[node], entry.value());
    }
  }
  Matrix part(std::ssize(nodes), std::ssize(nodes));
  part.setFromTriplets(entries.begin(), entries.end());
  return part;
}

std::vector<int> least_fill_order(const Matrix& matrix, const std::vector<int>& nodes) {
  if (nodes.empty()) return {};
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(principal_submatrix(matrix, nodes), order);
  std::vector<int> ordered;
  ordered.reserve(nodes.size());
  for (const int i : order.indices()) ordered.push_back(nodes[i]);
  return ordered;
}

}  // namespace

SplitCholesky::SplitCholesky(const Matrix& matrix, double shift, Workers& workers) {
  const auto size = static_cast<int>(matrix.rows());
  for (int node = 0; node < size; ++node) {
    const bool reaches_back = Matrix::InnerIterator(matrix, node).row() < size / 2;
    (node < size / 2 ? halves_[0].nodes
     : reaches_back  ? separator_
                     : halves_[1].nodes)
        .push_back(node);
  }
  if (std::ssize(separator_) > 6 * std::sqrt(size)) {  // not flat enough to gain from a cut
    separator_.clear();
    halves_[1].nodes.clear();
    halves_[0].nodes.resize(size);
    std::iota(halves_[0].nodes.begin(), halves_[0].nodes.end(), 0);
  }

  const Index shared = std::ssize(separator_);
  std::array<Eigen::MatrixXcd, 2> complements;
  workers.for_each(2, [&](Index i) {
    Half& half = halves_[i];
    half.nodes = least_fill_order(matrix, half.nodes);
    half.nodes.insert(half.nodes.end(), separator_.begin(), separator_.end());
    if (half.nodes.empty()) return;
    half.factor.setShift(shift).compute(principal_submatrix(matrix, half.nodes));
    if (half.factor.info() != Eigen::Success) throw NotConverged("the factorisation failed");
    half.corner = half.factor.matrixL().nestedExpression().bottomRightCorner(shared, shared);
    complements[i] = half.corner * half.corner.adjoint();
  });
  if (shared == 0) return;
  Eigen::MatrixXcd own = principal_submatrix(matrix, separator_);
  own.diagonal().array() += shift;
  schur_.compute(complements[0] + complements[1] - own);  // each half counted `own`
  if (schur_.info() != Eigen::Success) throw NotConverged("the factorisation failed");
}

Eigen::VectorXcd SplitCholesky::solve(const Eigen::Ref<const Eigen::VectorXcd>& b,
                                      Workers& workers) const {
  const Index shared = std::ssize(separator_);
  const Index count = halves_[1].nodes.empty() ? 1 : 2;
  std::array<Eigen::VectorXcd, 2> parts;
  workers.for_each(count, [&](Index i) {
    parts[i] = b(halves_[i].nodes);
    parts[i].tail(shared) /= 2;
    halves_[i].factor.matrixL().solveInPlace(parts[i]);
    parts[i].tail(shared) = halves_[i].corner * parts[i].tail(shared);
  });

  Eigen::VectorXcd x(b.size());
  Eigen::VectorXcd middle;
  if (shared > 0) middle = schur_.solve(parts[0].tail(shared) + parts[1].tail(shared));
  x(separator_) = middle;
  workers.for_each(count, [&](Index i) {
    const Half& half = halves_[i];
    parts[i].tail(shared) = half.corner.adjoint() * middle;
    half.factor.matrixU().solveInPlace(parts[i]);
    for (Index k = 0; k < parts[i].size() - shared; ++k) x[half.nodes[k]] = parts[i][k];
  });
  return x;
}

}  // namespace figureground::eigen
