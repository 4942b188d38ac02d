#include "convert.hpp"
#include "figureground/eigen/embedding.hpp"

namespace figureground::bindings {
namespace {

template <class Real>
void bind_embedding(py::module_& module, const char* name) {
  module.def(
      name,
      [](const Array<std::complex<Real>>& weights, const Array<Node>& neighbours,
         const Array<Index>& starts, Index vectors, double tolerance, bool exact,
         int max_iterations, int threads) {
        const GraphView<Real> graph{flat(starts), flat(neighbours), flat(weights)};
        const EmbeddingOptions options{
            vectors, tolerance, exact ? Solver::kSpectra : Solver::kMultilevel, max_iterations};
        auto [pairs, order] =
            run(threads, [&](Workers& w) { return angular_embedding(graph, options, w); });
        return std::tuple(to_numpy(std::move(pairs.values)), to_numpy(std::move(pairs.vectors)),
                          to_numpy(std::move(pairs.residuals)), to_numpy(std::move(order)));
      },
      "weights"_a, "neighbours"_a, "starts"_a, "vectors"_a, "tolerance"_a, "exact"_a,
      "max_iterations"_a, "threads"_a);
}

}  // namespace

void bind_eigen(py::module_& module) {
  py::register_local_exception<NotConverged>(module, "ConvergenceError", PyExc_RuntimeError);
  module.attr("has_spectra") = has_spectra();
  bind_embedding<float>(module, "embed_single");
  bind_embedding<double>(module, "embed_double");
}

}  // namespace figureground::bindings
