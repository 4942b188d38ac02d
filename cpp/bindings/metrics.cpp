#include <array>
#include <tuple>

#include "convert.hpp"
#include "figureground/metrics/boundaries.hpp"
#include "figureground/metrics/matching.hpp"
#include "figureground/metrics/order.hpp"
#include "figureground/metrics/regions.hpp"
#include "figureground/metrics/thinning.hpp"

namespace figureground::bindings {
namespace {

using namespace metrics;

template <class T>
std::vector<ConstView<T>> views(const std::vector<Array<T>>& arrays) {
  std::vector<ConstView<T>> all;
  all.reserve(arrays.size());
  for (const Array<T>& array : arrays) all.push_back(view(array));
  return all;
}

// A map, the people's boundaries, the thresholds and the largest distance.
using BoundaryJob =
    std::tuple<Array<float>, std::vector<Array<std::uint8_t>>, Array<float>, double>;

// For each job, an array with a row of counts for each threshold.
py::list count_boundary_jobs(const std::vector<BoundaryJob>& jobs, int threads) {
  std::vector<Grid<Index>> tables(jobs.size());
  run(threads, [&](Workers& w) {
    w.for_each(std::ssize(jobs), [&](Index i) {
      const auto& [map, truths, thresholds, distance] = jobs[i];
      const auto counts =
          count_boundary_matches(view(map), views(truths), flat(thresholds), distance, w);
      tables[i] = Grid<Index>({std::ssize(counts), 4});
      Index* cell = tables[i].row(0);
      for (const BoundaryCounts& c : counts) {
        cell = std::ranges::copy(std::array{c.recalled, c.drawn, c.correct, c.detected}, cell).out;
      }
    });
  });
  py::list arrays;
  for (Grid<Index>& table : tables) arrays.append(to_numpy(std::move(table)));
  return arrays;
}

py::tuple to_tuple(RegionScores scores) {
  return py::make_tuple(to_numpy(std::move(scores.covering)), to_numpy(std::move(scores.rand)),
                        to_numpy(std::move(scores.variation)), scores.best_covering);
}

}  // namespace

void bind_metrics(py::module_& module) {
  module.def(
      "thin_lines",
      [](const Array<std::uint8_t>& pixels) {
        return to_numpy(run(1, [&](Workers& w) { return metrics::thin(view(pixels), w); }));
      },
      "pixels"_a);
  module.def(
      "match_pixels",
      [](const Array<std::uint8_t>& a, const Array<std::uint8_t>& b, double max_distance) {
        return to_numpy(
            run(1, [&](Workers& w) { return match_pixels(view(a), view(b), max_distance, w); }));
      },
      "a"_a, "b"_a, "max_distance"_a);
  module.def("count_boundary_matches", count_boundary_jobs, "jobs"_a, "threads"_a);
  module.def(
      "score_partitions",
      [](const std::vector<Array<Label>>& partitions, const std::vector<Array<Label>>& truths) {
        return to_tuple(run(
            1, [&](Workers& w) { return score_partitions(views(partitions), views(truths), w); }));
      },
      "partitions"_a, "truths"_a);
  module.def(
      "score_hierarchy",
      [](const Array<float>& ucm2, const Array<float>& thresholds,
         const std::vector<Array<Label>>& truths) {
        return to_tuple(run(1, [&](Workers& w) {
          return score_hierarchy(view(ucm2), flat(thresholds), views(truths), w);
        }));
      },
      "ucm2"_a, "thresholds"_a, "truths"_a);
  module.def(
      "count_ordered_pairs",
      [](const Array<double>& order, const Array<Label>& regions,
         const Array<std::uint8_t>& marked) {
        const Votes votes = run(1, [&](Workers& w) {
          return count_ordered_pairs(view(order), view(regions), view(marked), w);
        });
        return std::tuple(votes.right, votes.tied, votes.total);
      },
      "order"_a, "regions"_a, "marked"_a);
}

}  // namespace figureground::bindings
