#include <map>

#include "figureground/graph/pixel_graph.hpp"
#include "helpers.hpp"

using namespace figureground;
using namespace figureground::testing;

namespace {

using Entries = std::map<std::pair<Index, Index>, std::complex<float>>;

Entries entries_of(const Graph<float>& graph) {
  Entries entries;
  for (Index p = 0; p < graph.view().nodes(); ++p) {
    for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
      entries[{p, graph.neighbours[e]}] = graph.weights[e];
    }
  }
  CHECK(entries.size() == graph.weights.size());
  return entries;
}

Graph<float> random_graph(Shape shape, int radius, Workers& workers) {
  const Grid<float> edges = noise(shape);
  const auto links = ordering_links(edges, noise(shape, 2), {}, {.distances = {1, 4}}, workers);
  return pixel_graph(edges, {}, {.radius = radius}, links, workers);
}

}  // namespace

TEST_CASE("an affinity falls with the strongest contour between two pixels") {
  Workers workers;
  const auto edges = grid_of<float>({1, 5}, {0, 0.2F, 0.1F, 0, 0});
  const auto mask = grid_of<std::uint8_t>({1, 5}, {1, 1, 1, 0, 1});
  const Entries entries = entries_of(pixel_graph(edges, mask, {0.1F, 2}, {}, workers));
  CHECK(entries.size() == 6);  // nothing reaches or crosses the masked pixel
  CHECK(entries.at({0, 2}).real() == doctest::Approx(std::exp(-2)));
}

TEST_CASE("a diagonal contour does not leak") {
  Workers workers;
  const auto edges = grid_of<float>({2, 2}, {0, 0.5F, 0.3F, 0});
  const Entries entries = entries_of(pixel_graph(edges, {}, {}, {}, workers));
  CHECK(entries.at({0, 3}).real() == doctest::Approx(std::exp(-3)));
}

TEST_CASE("repeated links add up, and those that leave the image are dropped") {
  Workers workers;
  const auto edges = grid_of<float>({1, 5}, {0, 0, 1, 0, 0});
  Grid<float> ownership({1, 5}, 2, 0);
  ownership(0, 2, 1) = 0.5F;
  const auto links = ordering_links(edges, ownership, {}, {0.2F, 0.4F, 0.3F, {2, 2, 3}}, workers);
  REQUIRE(links.size() == 2);
  CHECK(std::pair(links[1].from, links[1].to) == std::pair(4, 0));
  CHECK(std::abs(links[1].weight - std::polar(0.2F, 0.4F)) < 1e-6F);
}

TEST_CASE("the graph is exactly Hermitian, whatever the shape") {
  Workers workers;
  for (const Shape shape : kDegenerateShapes) {
    const Entries entries = entries_of(random_graph(shape, 3, workers));
    CHECK(std::ranges::all_of(entries, [&](const auto& entry) {
      return entries.at({entry.first.second, entry.first.first}) == std::conj(entry.second);
    }));
  }
}

TEST_CASE("the graph has the same bits for any number of threads") {
  check_same_for_any_threads([](Workers& w) {
    const Graph<float> graph = random_graph(kSeveralTasks, 1, w);
    return std::tuple(graph.starts, graph.neighbours, graph.weights);
  });
}
