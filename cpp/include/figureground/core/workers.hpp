// Parallel loops and cancellation.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "figureground/core/buffer.hpp"

namespace figureground {

// A pool of threads that lives for one call, so that nothing is left to go stale across `fork`.
//
// Results are the same for any number of threads as long as the tasks are cut by the data alone
// and partial sums are added in task order.
class Workers {
 public:
  // `poll` runs now and then on the constructing thread, and cancels the work by throwing.
  explicit Workers(int threads = 1, std::function<void()> poll = {});
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  [[nodiscard]] int threads() const;

  // Which thread this is, in [0, threads()), for indexing scratch space from inside a task.
  [[nodiscard]] int slot() const;

  // Throws if the work is cancelled. Runs between tasks; long serial loops call it themselves.
  void check();
  void check_every(Index step) {
    if ((step & 0x3fff) == 0) check();
  }

  // Runs task(0) .. task(count - 1) and rethrows the first exception. Nested loops run serially.
  void for_each(Index count, const std::function<void(Index)>& task);

  // Runs body(begin, end) over [0, count) in pieces of `chunk`.
  template <class Body>
  void for_chunks(Index count, Index chunk, const Body& body) {
    for_each(chunks(count, chunk),
             [&](Index i) { body(i * chunk, std::min(count, (i + 1) * chunk)); });
  }

  // Runs body(row) for each row of an image, about 8,000 pixels to a task.
  template <class Body>
  void for_rows(Index rows, Index cols, const Body& body) {
    for_chunks(rows, 1 + 8192 / (cols + 1), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) body(row);
    });
  }

  static Index chunks(Index count, Index chunk) { return (count + chunk - 1) / chunk; }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace figureground
