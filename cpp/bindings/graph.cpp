#include "convert.hpp"
#include "figureground/graph/pixel_graph.hpp"
#include "figureground/graph/region_graph.hpp"

namespace figureground::bindings {
namespace {

auto to_arrays(Graph<float> graph) {
  return std::tuple(to_numpy(std::move(graph.weights)), to_numpy(std::move(graph.neighbours)),
                    to_numpy(std::move(graph.starts)));
}

}  // namespace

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
        return to_arrays(std::move(graph));
      },
      "edges"_a, "ownership"_a, "known_order"_a, "mask"_a, "rho"_a, "radius"_a, "alpha"_a, "phi"_a,
      "tau"_a, "distances"_a, "threads"_a);
  module.def(
      "region_graph",
      [](const Array<Label>& regions, Label count, const Array<float>& edges,
         const std::optional<Array<float>>& ownership,
         const std::optional<Array<float>>& known_order, float rho, float alpha, float phi,
         float tau, const std::vector<float>& distances, int threads) {
        require(count <= regions.size(), "there cannot be more regions than pixels");
        const auto links = run(threads, [&](Workers& w) {
          return region_links(view(regions), view(edges), view_or_empty(ownership), rho,
                              {alpha, phi, tau, distances}, w, view_or_empty(known_order));
        });
        const std::tuple borders(column(links, &RegionLink::a), column(links, &RegionLink::b),
                                 column(links, &RegionLink::length),
                                 column(links, &RegionLink::contour),
                                 column(links, &RegionLink::ownership));
        return std::tuple(to_arrays(region_graph(links, count)), borders);
      },
      "regions"_a, "count"_a, "edges"_a, "ownership"_a, "known_order"_a, "rho"_a, "alpha"_a,
      "phi"_a, "tau"_a, "distances"_a, "threads"_a);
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
