#include "figureground/core/buffer.hpp"

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
#define FIGUREGROUND_HUGE_PAGES
#include <sys/mman.h>

#include <array>
#include <atomic>
#endif

namespace figureground {
namespace {

constexpr std::align_val_t kCacheLine{64};

#ifdef FIGUREGROUND_HUGE_PAGES

// Faulting a large array in by 4 kB pages takes longer than most passes over it, so large arrays
// get whole huge pages. They bypass malloc, whose heap would fragment around them.
constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::size_t pages_for(std::size_t bytes) { return (bytes + kHugePage - 1) / kHugePage; }
bool is_large(std::size_t bytes) { return bytes >= kHugePage / 2; }

char* map_pages(std::size_t pages) {
  const std::size_t size = pages * kHugePage;
  void* mapped =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::size_t>(mapped);
  const std::size_t lead = pages_for(address) * kHugePage - address;
  char* memory = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(memory + size, kHugePage - lead);
  madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

// Freed arrays, kept for the next one of their size, since the kernel's clearing of new pages would
// be a tenth of a photo's time. It takes no lock, which keeps it sound across `fork`.
class SparePages {
 public:
  char* take(std::size_t pages) {
    for (auto& slot : slots_) {
      char* entry = slot.load();
      if (pages_of(entry) != pages || !slot.compare_exchange_strong(entry, nullptr)) continue;
      held_ -= pages;
      return entry - pages;
    }
    return nullptr;
  }

  void give(char* memory, std::size_t pages) {
    if (pages > kMostPages / 4) {
      munmap(memory, pages * kHugePage);
      return;
    }
    held_ += pages;
    for (std::size_t i = 0; held_ > kMostPages && i < slots_.size(); ++i) replace_next(nullptr);
    for (auto& slot : slots_) {
      if (char* empty = nullptr; slot.compare_exchange_strong(empty, memory + pages)) return;
    }
    replace_next(memory + pages);
  }

 private:
  static constexpr std::size_t kMostPages = 64;

  // An entry is an address plus its number of pages, for which the alignment leaves room.
  static std::size_t pages_of(char* entry) {
    return reinterpret_cast<std::size_t>(entry) % kHugePage;
  }

  void replace_next(char* entry) {
    char* old = slots_[turn_++ % slots_.size()].exchange(entry);
    if (old == nullptr) return;
    held_ -= pages_of(old);
    munmap(old - pages_of(old), pages_of(old) * kHugePage);
  }

  std::array<std::atomic<char*>, 48> slots_{};
  std::atomic<std::size_t> held_ = 0;
  std::atomic<std::size_t> turn_ = 0;
};

constinit SparePages spares;

#endif

}  // namespace

void* allocate_aligned(std::size_t bytes) {
#ifdef FIGUREGROUND_HUGE_PAGES
  if (is_large(bytes)) {
    char* spare = spares.take(pages_for(bytes));
    return spare != nullptr ? spare : map_pages(pages_for(bytes));
  }
#endif
  return ::operator new(bytes, kCacheLine);
}

void free_aligned(void* memory, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef FIGUREGROUND_HUGE_PAGES
  if (is_large(bytes)) {
    spares.give(static_cast<char*>(memory), pages_for(bytes));
    return;
  }
#endif
  ::operator delete(memory, kCacheLine);
}

}  // namespace figureground
