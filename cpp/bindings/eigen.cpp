#include "convert.hpp"
#include "figureground/eigen/embedding.hpp"

namespace figureground::bindings {
namespace {

EmbeddingOptions options_of(Index vectors, double tolerance, bool exact, int max_iterations) {
  return {vectors, tolerance, exact ? Solver::kSpectra : Solver::kMultilevel, max_iterations};
}

template <class Real>
void bind_embedding(py::module_& module, const char* name) {
  module.def(
      name,
      [](const Array<std::complex<Real>>& weights, const Array<Node>& neighbours,
         const Array<Index>& starts, Index vectors, double tolerance, bool exact,
         int max_iterations, bool per_component, int threads) {
        const GraphView<Real> graph{flat(starts), flat(neighbours), flat(weights)};
        EmbeddingOptions options = options_of(vectors, tolerance, exact, max_iterations);
        options.per_component = per_component;
        auto [pairs, order] =
            run(threads, [&](Workers& w) { return angular_embedding(graph, options, w); });
        return std::tuple(to_numpy(std::move(pairs.values)), to_numpy(std::move(pairs.vectors)),
                          to_numpy(std::move(pairs.residuals)), to_numpy(std::move(order)),
                          to_numpy(std::move(pairs.components)),
                          to_numpy(std::move(pairs.component_values)));
      },
      "weights"_a, "neighbours"_a, "starts"_a, "vectors"_a, "tolerance"_a, "exact"_a,
      "max_iterations"_a, "per_component"_a, "threads"_a);
}

}  // namespace

void bind_eigen(py::module_& module) {
  py::register_local_exception<NotConverged>(module, "ConvergenceError", PyExc_RuntimeError);
  module.attr("has_spectra") = has_spectra();
  bind_embedding<float>(module, "embed_single");
  bind_embedding<double>(module, "embed_double");
  module.def(
      "embed_dense",
      [](const Array<double>& weights, Index vectors, double tolerance, bool exact,
         int max_iterations, int threads) {
        const EmbeddingOptions options = options_of(vectors, tolerance, exact, max_iterations);
        auto pairs =
            run(threads, [&](Workers& w) { return spectral_embedding(view(weights), options, w); });
        return pairs ? std::optional(std::tuple(to_numpy(std::move(pairs->values)),
                                                to_numpy(std::move(pairs->vectors)),
                                                to_numpy(std::move(pairs->residuals))))
                     : std::nullopt;
      },
      "weights"_a, "vectors"_a, "tolerance"_a, "exact"_a, "max_iterations"_a, "threads"_a);
}

}  // namespace figureground::bindings
