#include <numbers>

#include "figureground/eigen/embedding.hpp"
#include "figureground/graph/pixel_graph.hpp"
#include "helpers.hpp"

using namespace figureground;
using namespace figureground::testing;

namespace {

std::vector<Solver> solvers() {
  if (has_spectra()) return {Solver::kMultilevel, Solver::kSpectra};
  return {Solver::kMultilevel};
}

// Separate cycles of `length` nodes, in which each node is `turn` in front of the one before.
template <class Real>
Graph<Real> cycles(Node count, Node length, Real turn) {
  Graph<Real> graph;
  graph.starts.assign(1, 0);
  for (Node p = 0; p < count * length; ++p) {
    for (const int step : {-1, 1}) {
      graph.neighbours.push_back(p / length * length + (p + length + step) % length);
      graph.weights.push_back(std::polar<Real>(1, -step * turn));
    }
    graph.starts.push_back(std::ssize(graph.neighbours));
  }
  return graph;
}

Graph<float> photo_graph(Shape shape, Workers& workers) {
  Grid<float> edges = noise(shape);
  for (Index p = 0; p < edges.size(); ++p)
    edges[p] = p % shape.cols % 20 == 9 ? 0.4F : edges[p] / 20;
  const auto links = ordering_links(edges, noise(shape, 2), {}, {}, workers);
  return pixel_graph(edges, {}, {}, links, workers);
}

// The vectors have unit length under D, and their residuals are as reported and below `bound`.
template <class Real>
void check_residuals(const Graph<Real>& graph, const Eigenpairs<Real>& pairs, double bound) {
  using Complex = std::complex<double>;
  for (Index k = 0; k < std::ssize(pairs.values); ++k) {
    double length = 0;
    double squares = 0;
    for (Index p = 0; p < graph.view().nodes(); ++p) {
      double degree = 0;
      Complex pull = 0;
      for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
        degree += std::abs(Complex(graph.weights[e]));
        pull += Complex(graph.weights[e]) * Complex(pairs.vectors(graph.neighbours[e], k));
      }
      const Complex z = pairs.vectors(p, k);
      length += degree * std::norm(z);
      squares += std::norm((1 - pairs.values[k]) * degree * z - pull) / degree;
    }
    CHECK(length == doctest::Approx(1).epsilon(1e-3));
    CHECK(std::sqrt(squares) < bound);
    CHECK(std::abs(std::sqrt(squares) - pairs.residuals[k]) < bound / 100);
  }
}

}  // namespace

TEST_CASE("both solvers find a cycle's spectrum, with its repeats") {
  Workers workers;
  for (const Solver solver : solvers()) {
    for (const auto& [count, length, turn] :
         {std::tuple(1, 20, 0.0), {1, 150, 0.0}, {1, 150, 0.3}, {2, 90, 0.01}}) {
      std::vector<double> exact(Index{count} * length);
      for (Index k = 0; k < std::ssize(exact); ++k) {
        exact[k] = 1 - std::cos(2 * std::numbers::pi * k / length + turn);
      }
      std::ranges::sort(exact);
      const auto graph = cycles(count, length, turn);
      const auto [pairs, order] = angular_embedding(graph.view(), {5, 1e-8, solver}, workers);
      REQUIRE(pairs.values.size() == 5);
      for (Index k = 0; k < 5; ++k) CHECK(std::abs(pairs.values[k] - exact[k]) < 1e-9);
      check_residuals(graph, pairs, 1e-5);
    }
  }
}

TEST_CASE("single precision meets a rough tolerance on a pixel graph") {
  Workers workers;
  const Graph<float> graph = photo_graph({30, 40}, workers);
  const auto rough = angular_embedding(graph.view(), {9, 0.02}, workers).pairs;
  check_residuals(graph, rough, 0.01);
  const auto exact = angular_embedding(graph.view(), {9, 1e-3, solvers().back()}, workers).pairs;
  for (Index k = 1; k < 9; ++k) CHECK(std::abs(rough.values[k] / exact.values[k] - 1) < 0.02);
}

TEST_CASE("graphs of degenerate shapes have as many pairs as they can") {
  Workers workers;
  for (const Solver solver : solvers()) {
    for (const Shape shape : kDegenerateShapes) {
      const Graph<float> graph = photo_graph(shape, workers);
      const auto [pairs, order] = angular_embedding(graph.view(), {5, 0.02, solver}, workers);
      CHECK(std::ssize(pairs.values) ==
            (shape.pixels() == 1 ? 0 : std::min<Index>(shape.pixels(), 5)));
      CHECK(std::ssize(order) == shape.pixels());
      check_residuals(graph, pairs, 0.01);
    }
  }
}

TEST_CASE("a missed tolerance and a malformed graph throw") {
  Workers workers;
  auto graph = cycles(1, 150, 0.3);
  CHECK_THROWS_AS(angular_embedding(graph.view(), {5, 1e-12, Solver::kMultilevel, 1}, workers),
                  NotConverged);
  graph.neighbours[7] = 150;
  CHECK_THROWS_AS(angular_embedding(graph.view(), {}, workers), std::invalid_argument);
}

TEST_CASE("the solvers can be cancelled") {
  for (const Solver solver : solvers()) {
    Workers workers(2, [] { throw std::domain_error("cancelled"); });
    const auto graph = cycles(1, 5000, 0.3);
    const auto endless = [&] {
      while (true) angular_embedding(graph.view(), {5, 1e-4, solver}, workers);
    };
    CHECK_THROWS_AS(endless(), std::domain_error);
  }
}

TEST_CASE("embeddings have the same bits for any number of threads") {
  for (const Solver solver : solvers()) {
    check_same_for_any_threads([&](Workers& w) {
      const auto photo = angular_embedding(photo_graph({70, 64}, w).view(), {3, 2e-3, solver}, w);
      const auto parts = angular_embedding(cycles(6, 70, 0.01).view(), {3, 1e-4, solver}, w);
      return std::tuple(photo.pairs.values, photo.order, parts.pairs.values, parts.order);
    });
  }
}
