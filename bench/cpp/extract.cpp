#include <benchmark/benchmark.h>

#include <array>
#include <cmath>
#include <random>

#include "figureground/extract/guided.hpp"
#include "figureground/extract/kde.hpp"
#include "figureground/extract/matte.hpp"
#include "figureground/extract/tiles.hpp"
#include "figureground/extract/upsampling.hpp"
#include "figureground/graph/region_graph.hpp"

namespace {

using namespace figureground;

// A noisy orange disc on blue.
struct Disc {
  Grid<std::uint8_t> image;
  Grid<std::uint8_t> mask;
  Grid<std::uint8_t> hints;
  Grid<float> figure;

  explicit Disc(Index side)
      : image({side, side}, 3),
        mask({side, side}),
        hints({side, side}, 1, kFree),
        figure({side, side}) {
    std::mt19937 random(0);
    for (Index i = 0; i < mask.size(); ++i) {
      const bool inside = std::hypot(i / side - side / 2, i % side - side / 2) < 0.35 * side;
      mask[i] = inside ? 1 : 0;
      figure[i] = mask[i];
      const auto colour = inside ? std::array{190, 110, 30} : std::array{40, 90, 170};
      for (int k = 0; k < 3; ++k) image[3 * i + k] = colour[k] + random() % 60;
    }
  }
};

void count_pixels(benchmark::State& state) {
  state.SetItemsProcessed(state.iterations() * state.range(0) * state.range(0));
}

void extract_by_kde(benchmark::State& state) {
  const Disc disc(state.range(0));
  const float half = static_cast<float>(state.range(0)) / 2;
  const std::array scales{0.5F, 0.6F, 0.7F, 0.8F};
  Workers workers;
  for ([[maybe_unused]] auto _ : state) {
    const Sampler sampler(disc.image, disc.hints, 0);
    benchmark::DoNotOptimize(
        extract_kde(sampler, {half, half, half, half}, scales, {}, {}, workers));
  }
  count_pixels(state);
}

void extract_on_regions(benchmark::State& state) {
  const Disc disc(state.range(0));
  Grid<float> zeros(disc.mask.shape, 1, 0.0F);
  Workers workers;
  for ([[maybe_unused]] auto _ : state) {
    const Partition tiles = tiled_basins({}, zeros, 6, workers);
    std::vector<RegionPair> links;
    std::vector<float> lengths;
    for (const RegionLink& link : region_links(tiles.labels, zeros, {}, 1, {}, workers)) {
      links.push_back({link.a, link.b});
      lengths.push_back(link.length);
    }
    std::vector<float> evidence(tiles.count + 1);
    for (Index i = 0; i < zeros.size(); ++i) evidence[tiles.labels[i]] = disc.figure[i] - 0.5F;
    const Guidance guidance{tiles.labels, links, lengths, evidence, zeros, 0.5F, 0.3F};
    Sampler sampler(disc.image, disc.hints, 0);
    benchmark::DoNotOptimize(extract_guided(sampler, guidance, {}, workers));
  }
  count_pixels(state);
}

void upsample_assignment(benchmark::State& state) {
  const Disc fine(state.range(0));
  const Disc coarse(state.range(0) / 2);
  Workers workers;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(
        upsample_along_edges(coarse.figure, coarse.image, fine.image, 0.5F, 0.5F, workers));
  }
  count_pixels(state);
}

void matte(benchmark::State& state) {
  const Disc disc(state.range(0));
  Workers workers;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(cut_out(disc.image, disc.mask, {}, workers));
  }
  count_pixels(state);
}

BENCHMARK(extract_by_kde)->Arg(128)->Arg(512)->Unit(benchmark::kMillisecond);
BENCHMARK(extract_on_regions)->Arg(256)->Unit(benchmark::kMillisecond);
BENCHMARK(upsample_assignment)->Arg(400)->Arg(3464)->Unit(benchmark::kMillisecond);
BENCHMARK(matte)->Arg(400)->Arg(3464)->Unit(benchmark::kMillisecond);

}  // namespace
