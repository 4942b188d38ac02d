#include "convert.hpp"
#include "figureground/graph/pixel_graph.hpp"

namespace figureground::bindings {

void bind_graph(py::module_& module) {
  module.def(
      "pixel_graph",
      [](const Array<float>& edges, const std::optional<Array<float>>& ownership,
         const std::optional<Array<float>>& known_order, const OptionalMask& mask, float rho,
         int radius, float alpha, float phi, float tau, const std::vector<float>& distances,
         int threads) {
        Graph<float> graph = run(threads, [&](Workers& w) {
          const auto links =
              ownership
                  ? ordering_links(view(edges), view(*ownership), view_mask(mask),
                                   {alpha, phi, tau, distances}, w, view_or_empty(known_order))
                  : std::vector<Link>{};
          return pixel_graph(view(edges), view_mask(mask), {rho, radius}, links, w);
        });
        return std::tuple(to_numpy(std::move(graph.weights)), to_numpy(std::move(graph.neighbours)),
                          to_numpy(std::move(graph.starts)));
      },
      "edges"_a, "ownership"_a, "known_order"_a, "mask"_a, "rho"_a, "radius"_a, "alpha"_a, "phi"_a,
      "tau"_a, "distances"_a, "threads"_a);
  module.def(
      "ordering_links",
      [](const Array<float>& edges, const Array<float>& ownership,
         const std::optional<Array<float>>& known_order, const OptionalMask& mask, float alpha,
         float phi, float tau, const std::vector<float>& distances, int threads) {
        const auto links = run(threads, [&](Workers& w) {
          return ordering_links(view(edges), view(ownership), view_mask(mask),
                                {alpha, phi, tau, distances}, w, view_or_empty(known_order));
        });
        return std::tuple(column(links, &Link::weight), column(links, &Link::from),
                          column(links, &Link::to));
      },
      "edges"_a, "ownership"_a, "known_order"_a, "mask"_a, "alpha"_a, "phi"_a, "tau"_a,
      "distances"_a, "threads"_a);
}

}  // namespace figureground::bindings
