// The solvers, for a graph of at least `options.vectors` nodes that all have an edge.
#pragma once

#include <optional>

#include "eigen/adjacency.hpp"
#include "eigen/laplacian.hpp"
#include "eigen/solution.hpp"
#include "figureground/eigen/embedding.hpp"

namespace figureground::eigen {

// Multigrid, for a connected graph whose lowest vectors are smooth. Nothing if they are not.
template <class Real>
std::optional<Solution<Real>> solve_multilevel(const Laplacian<Real>& matrix,
                                               const EmbeddingOptions& options, Workers& workers);

// Whether the next solver may return nothing, on finding that multigrid would be quicker.
enum class Handover { kAllowed, kForbidden };

// Chebyshev-filtered subspace iteration, for a graph whose lowest eigenvalues are not tiny.
template <class Real>
std::optional<Solution<Real>> solve_chebyshev(const Adjacency& matrix,
                                              const EmbeddingOptions& options, Handover handover,
                                              Workers& workers);

// Inverse subspace iteration, for a graph about `length` steps long whose envelope is narrow.
template <class Real>
Solution<Real> solve_banded(const SparseAdjacency<Real>& matrix, const EmbeddingOptions& options,
                            double length, Workers& workers);

// Shift-invert Lanczos, to rounding.
template <class Real>
Solution<Real> solve_spectra(const SparseAdjacency<Real>& matrix, const EmbeddingOptions& options,
                             Workers& workers);

// Up to this many nodes the iterative solvers have no room for their blocks, and a dense solve is
// quicker.
inline Index most_dense_nodes(Index vectors) { return 4 * vectors + 60; }

[[noreturn]] void give_up(const char* solver, int iterations, double error, double tolerance);

}  // namespace figureground::eigen
