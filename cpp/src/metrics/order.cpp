#include "figureground/metrics/order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace figureground::metrics {
namespace {

std::vector<double> region_medians(ConstView<double> values, LabelMap regions, Workers& workers) {
  const Index count = label_bound(regions, values.shape);
  std::vector<Index> starts(count + 1);
  for (const Label label : regions.values()) ++starts[label];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<double> grouped(values.size());
  for (Index pixel = 0; pixel < values.size(); ++pixel) {
    require(std::isfinite(values[pixel]), "the order must be finite");
    grouped[--starts[regions[pixel]]] = values[pixel];
  }

  std::vector<double> medians(count);
  workers.for_each(count, [&](Index label) {
    const auto begin = grouped.begin() + starts[label], end = grouped.begin() + starts[label + 1];
    if (begin == end) return;
    const auto middle = begin + (end - begin) / 2;
    std::nth_element(begin, middle, end);
    const bool even = (end - begin) % 2 == 0;
    medians[label] = even ? std::midpoint(*std::max_element(begin, middle), *middle) : *middle;
  });
  return medians;
}

}  // namespace

Votes count_ordered_pairs(ConstView<double> order, LabelMap regions, Mask marked,
                          Workers& workers) {
  require(order.channels == 1 && marked.is(order.shape),
          "the order and the marks must have one channel and the same shape");
  const std::vector<double> medians = region_medians(order, regions, workers);
  Votes votes;
  for (Index row = 0; row < order.rows(); ++row) {
    for (Index col = 0; col < order.cols(); ++col) {
      if (marked(row, col) == 0) continue;
      const Label figure = regions(row, col);
      for (const auto& [r, c] :
           {std::pair{row - 1, col}, {row + 1, col}, {row, col - 1}, {row, col + 1}}) {
        if (!order.shape.contains(r, c) || marked(r, c) != 0 || regions(r, c) == figure) continue;
        votes.right += medians[figure] > medians[regions(r, c)];
        votes.tied += medians[figure] == medians[regions(r, c)];
        ++votes.total;
      }
    }
  }
  return votes;
}

}  // namespace figureground::metrics
