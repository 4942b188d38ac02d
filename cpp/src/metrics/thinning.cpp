#include "figureground/metrics/thinning.hpp"

#include <algorithm>

namespace figureground::metrics {
namespace {

using Word = std::uint64_t;

constexpr Index kBandRows = 8;  // rows that are skipped together once they have settled

Word at_least_two(Word a, Word b, Word c, Word d) {
  return (a & b) | (c & d) | ((a | b) & (c | d));
}

// Marks in `doomed` the pixels of `count` words that one pass removes, and says if there are any.
template <bool kSecondPass>
bool find_removable(const Word* words, Index stride, Index count, Word* __restrict doomed) {
  const auto east = [](const Word* at) { return (at[0] >> 1) | (at[1] << 63); };
  const auto west = [](const Word* at) { return (at[0] << 1) | (at[-1] >> 63); };
  Word any = 0;
  for (Index i = 0; i < count; ++i) {
    const Word* here = words + i;
    const Word n = here[-stride], ne = east(here - stride), nw = west(here - stride);
    const Word s = here[stride], se = east(here + stride), sw = west(here + stride);
    const Word e = east(here), w = west(here);

    // The ring of neighbours in pairs, cut in its two possible ways.
    const Word a1 = e | ne, a2 = n | nw, a3 = w | sw, a4 = s | se;
    const Word b1 = ne | n, b2 = nw | w, b3 = sw | s, b4 = se | e;
    const Word c1 = ~e & b1, c2 = ~n & b2, c3 = ~w & b3, c4 = ~s & b4;
    const Word one_piece = (c1 | c2 | c3 | c4) & ~at_least_two(c1, c2, c3, c4);
    const Word no_end = at_least_two(a1, a2, a3, a4) & at_least_two(b1, b2, b3, b4);
    const Word enclosed = a1 & a2 & a3 & a4 & b1 & b2 & b3 & b4;
    const Word far_side = kSecondPass ? (b3 | ~nw) & w : (b1 | ~se) & e;
    doomed[i] = *here & one_piece & no_end & ~enclosed & ~far_side;
    any |= doomed[i];
  }
  return any != 0;
}

}  // namespace

Bitmap::Bitmap(Shape shape)
    : shape_(shape),
      stride_(Workers::chunks(shape.cols, kBits) + 1),
      words_((shape.rows + 2) * stride_ + 2) {}

Bitmap::Bitmap(Mask pixels) : Bitmap(pixels.shape) {
  require(pixels.channels == 1, "a binary image must have one channel");
  for (Index row = 0; row < shape_.rows; ++row) {
    for (Index col = 0; col < shape_.cols; ++col) {
      if (pixels(row, col) != 0) set(row, col);
    }
  }
}

void Bitmap::thin(Workers& workers) {
  const Index bands = Workers::chunks(shape_.rows, kBandRows);
  const Index band_words = kBandRows * stride_, all_words = shape_.rows * stride_;
  Word* const words = words_.data() + start(0);
  Buffer<Word> doomed(all_words);
  std::vector<Index> changed;
  // A band has settled when a pass of each kind has left it and the bands beside it alone.
  std::vector<Index> last_pass(bands, 1);

  for (Index pass = 0, end = 1; pass <= end; ++pass) {
    workers.check();
    changed.clear();
    const auto find = pass % 2 == 0 ? find_removable<false> : find_removable<true>;
    for (Index band = 0; band < bands; ++band) {
      const Index first = band * band_words, count = std::min(band_words, all_words - first);
      if (pass <= last_pass[band] && find(words + first, stride_, count, doomed.data() + first)) {
        changed.push_back(band);
      }
    }
    for (const Index band : changed) {
      const Index stop = std::min((band + 1) * band_words, all_words);
      for (Index i = band * band_words; i < stop; ++i) words[i] &= ~doomed[i];
      end = pass + 2;
      std::fill(last_pass.begin() + std::max<Index>(band - 1, 0),
                last_pass.begin() + std::min(band + 2, bands), end);
    }
  }
}

Grid<std::uint8_t> thin(Mask pixels, Workers& workers) {
  Bitmap bits(pixels);
  bits.thin(workers);
  Grid<std::uint8_t> lines(pixels.shape, 1, 0);
  bits.for_differences(Bitmap(pixels.shape), [&](Index pixel) { lines[pixel] = 1; });
  return lines;
}

}  // namespace figureground::metrics
