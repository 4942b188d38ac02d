#include "figureground/core/buffer.hpp"

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
#include <sys/mman.h>
#endif

namespace figureground {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

}  // namespace

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)

// Faulting a large array in by 4 kB pages takes longer than most passes over it, so large arrays
// get whole huge pages. They bypass malloc, whose heap would fragment around them.
namespace {

bool is_large(std::size_t bytes) { return bytes >= kHugePage / 2; }
std::size_t whole_pages(std::size_t bytes) { return (bytes + kHugePage - 1) & ~(kHugePage - 1); }

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  if (!is_large(bytes)) return ::operator new(bytes, std::align_val_t{kCacheLine});
  const std::size_t size = whole_pages(bytes);
  void* mapped =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::size_t>(mapped);
  const std::size_t lead = whole_pages(address) - address;
  char* memory = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(memory + size, kHugePage - lead);
  madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
  if (is_large(bytes)) {
    munmap(memory, whole_pages(bytes));
  } else {
    ::operator delete(memory, std::align_val_t{kCacheLine});
  }
}

#else

void* allocate_aligned(std::size_t bytes) {
  return ::operator new(bytes, std::align_val_t{kCacheLine});
}

void free_aligned(void* memory, std::size_t /*bytes*/) noexcept {
  ::operator delete(memory, std::align_val_t{kCacheLine});
}

#endif

}  // namespace figureground
