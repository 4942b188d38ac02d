// The two solvers, for one connected graph of at least `options.vectors` nodes.
#pragma once

#include "eigen/laplacian.hpp"
#include "figureground/eigen/embedding.hpp"

namespace figureground::eigen {

template <class Real>
Eigenpairs<Real> solve_multilevel(const Laplacian<Real>& matrix, const EmbeddingOptions& options,
                                  Workers& workers);

template <class Real>
Eigenpairs<Real> solve_spectra(const Laplacian<Real>& matrix, const EmbeddingOptions& options,
                               Workers& workers);

// The first `count` of some dense pairs, with their residuals measured.
template <class Real>
Eigenpairs<Real> first_pairs(const Laplacian<Real>& matrix, const DenseEigenpairs& dense,
                             Index count, Workers& workers) {
  Block<Real> vectors = to_block<Real>(dense.vectors.leftCols(count), padded_width(count));
  Eigen::VectorXd values = Eigen::VectorXd::Zero(vectors.cols());
  values.head(count) = dense.values.head(count).cwiseMax(0.0);
  const Eigen::VectorXd norms = residual_norms(matrix, vectors, values, workers);
  return {{values.data(), values.data() + count},
          {norms.data(), norms.data() + count},
          std::move(vectors)};
}

}  // namespace figureground::eigen
