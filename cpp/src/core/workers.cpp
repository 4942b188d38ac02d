#include "figureground/core/workers.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace figureground {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kPollInterval = std::chrono::milliseconds(40);
// Loops often follow each other within microseconds, which is less than it takes to wake a thread.
constexpr auto kSpinTime = std::chrono::microseconds(300);

// Unwinds a task after another one has failed; it never leaves the pool.
struct Abandoned : std::exception {};

}  // namespace

struct Workers::State {
  int threads = 1;
  std::function<void()> poll;
  std::thread::id owner = std::this_thread::get_id();
  Clock::time_point next_poll = Clock::now() + kPollInterval;

  std::vector<std::thread> helpers;
  std::mutex mutex;
  std::condition_variable changed;
  std::exception_ptr error;
  std::atomic<bool> failed = false;
  std::atomic<bool> closing = false;

  // The loop in progress. Helpers join it under the mutex, and only while `task` is set.
  const std::function<void(Index)>* task = nullptr;
  Index count = 0;
  bool looping = false;
  std::atomic<Index> next = 0;
  std::atomic<Index> generation = 0;
  std::atomic<int> joined = 0;

  void check() {
    if (failed.load(std::memory_order_relaxed)) throw Abandoned();
    if (!poll || std::this_thread::get_id() != owner || Clock::now() < next_poll) return;
    poll();
    next_poll = Clock::now() + kPollInterval;
  }

  template <class Work>
  void keep_first_error(const Work& work) {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!error) error = std::current_exception();
      failed = true;
    }
  }

  void drain(const std::function<void(Index)>& body) {
    keep_first_error([&] {
      // Tasks that run at the same time are far apart. Neighbours would fault in the same huge
      // page, and each would wait for the kernel to clear a copy of it.
      const Index lane = chunks(count, threads);
      for (Index turn = next++; turn < lane * threads; turn = next++) {
        check();
        if (const Index i = turn % threads * lane + turn / threads; i < count) body(i);
      }
    });
  }

  // Whether `ready` came true within one poll interval.
  template <class Ready>
  bool await(const Ready& ready) {
    for (const auto end = Clock::now() + kSpinTime; Clock::now() < end;) {
      if (ready()) return true;
    }
    std::unique_lock lock(mutex);
    return changed.wait_for(lock, kPollInterval, ready);
  }

  void help() {
    for (Index seen = 0; !closing;) {
      if (!await([&] { return generation != seen || closing; })) continue;
      std::unique_lock lock(mutex);
      seen = generation;
      const auto* body = task;
      if (body == nullptr) continue;
      ++joined;
      lock.unlock();
      drain(*body);
      lock.lock();
      --joined;
      lock.unlock();
      changed.notify_all();
    }
  }

  void hire(Index wanted) {
    try {
      while (std::ssize(helpers) < wanted) helpers.emplace_back([this] { help(); });
    } catch (const std::system_error&) {
      threads = static_cast<int>(helpers.size()) + 1;  // fewer threads give the same result
    }
  }
};

Workers::Workers(int threads, std::function<void()> poll) : state_(std::make_unique<State>()) {
  require(threads >= 1 && threads <= 1024, "threads must be from 1 to 1024");
  state_->threads = threads;
  state_->poll = std::move(poll);
}

Workers::~Workers() {
  {
    const std::scoped_lock lock(state_->mutex);
    state_->closing = true;
  }
  state_->changed.notify_all();
  for (auto& helper : state_->helpers) helper.join();
}

int Workers::threads() const { return state_->threads; }

int Workers::slot() const {
  const auto& helpers = state_->helpers;
  const auto found = std::ranges::find(helpers, std::this_thread::get_id(), &std::thread::get_id);
  return found == helpers.end() ? 0 : static_cast<int>(found - helpers.begin()) + 1;
}

void Workers::check() { state_->check(); }

void Workers::for_each(Index count, const std::function<void(Index)>& task) {
  State& s = *state_;
  if (count <= 1 || s.threads == 1 || s.looping) {
    for (Index i = 0; i < count; ++i) {
      s.check();
      task(i);
    }
    return;
  }

  s.hire(std::min<Index>(s.threads, count) - 1);
  {
    const std::scoped_lock lock(s.mutex);
    s.looping = true;
    s.task = &task;
    s.count = count;
    s.next = 0;
    ++s.generation;
  }
  s.changed.notify_all();
  s.drain(task);
  {
    const std::scoped_lock lock(s.mutex);
    s.task = nullptr;
  }
  while (!s.await([&] { return s.joined == 0; })) s.keep_first_error([&] { s.check(); });
  s.looping = false;
  if (s.failed.exchange(false)) std::rethrow_exception(std::exchange(s.error, nullptr));
}

}  // namespace figureground
