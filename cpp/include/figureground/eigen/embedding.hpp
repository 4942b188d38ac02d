// Angular Embedding: the smallest eigenpairs of L z = λ D z, with L = D − M and D the row sums of
// |M|. They are the eigenvectors of Maire's eq. 9, whose eigenvalues are the squares of these.
#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"
#include "figureground/graph/graph.hpp"

namespace figureground {

enum class Solver {
  kMultilevel,  // multigrid or a Chebyshev filter, whichever suits the graph, to `tolerance`
  kSpectra,     // shift-invert Lanczos on a sparse factorisation, to near machine precision
};

struct EmbeddingOptions {
  Index vectors = 17;
  double tolerance = 1e-4;  // the estimated relative error of the eigenvalues
  Solver solver = Solver::kMultilevel;
  int max_iterations = 500;
  // Each connected component gets `vectors` of its own, instead of competing for the lowest.
  bool per_component = false;
};

// Fewer pairs than asked for come back only if fewer nodes have an edge.
template <class Real>
struct Eigenpairs {
  std::vector<double> values;        // ascending
  std::vector<double> residuals;     // ‖D^(−1/2) (L z − λ D z)‖
  Grid<std::complex<Real>> vectors;  // a row per node, z*Dz = 1; further columns are padding

  // With `per_component`, if there are several: column k of `vectors` holds vector k of each, and
  // `values` and `residuals` are the largest one's. Otherwise these are empty.
  Buffer<Node> components{};        // of each node
  Grid<double> component_values{};  // a row for each; zero where it has too few nodes
};

template <class Real>
struct Embedding {
  Eigenpairs<Real> pairs;
  Buffer<Real> order;  // ∠z₀ of each connected component, unwrapped and of zero mean there
};

struct NotConverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Real is float, which serves tolerances down to about 1e-3, or double. Nodes without an edge get
// zeros. Throws NotConverged rather than return pairs that miss the tolerance.
template <class Real>
Embedding<Real> angular_embedding(GraphView<Real> graph, const EmbeddingOptions& options,
                                  Workers& workers);

// The same for a full matrix of confidences with no ordering, without copying it. Nothing if it is
// small, not symmetric, or has a negative entry or a row whose sum is zero or extreme.
std::optional<Eigenpairs<double>> spectral_embedding(ConstView<double> weights,
                                                     const EmbeddingOptions& options,
                                                     Workers& workers);

// Whether Spectra was found when the library was built.
bool has_spectra();

}  // namespace figureground
