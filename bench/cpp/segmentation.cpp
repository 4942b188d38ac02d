// Every kernel of `segment`, at four sizes and with one and two threads.
#include <benchmark/benchmark.h>

#include <cmath>
#include <optional>
#include <random>

#include "figureground/core/fill.hpp"
#include "figureground/core/filters.hpp"
#include "figureground/cues/colour.hpp"
#include "figureground/cues/geometric_blur.hpp"
#include "figureground/cues/multiscale.hpp"
#include "figureground/cues/orientation.hpp"
#include "figureground/cues/textons.hpp"
#include "figureground/eigen/embedding.hpp"
#include "figureground/graph/pixel_graph.hpp"
#include "figureground/hierarchy/enlarge.hpp"
#include "figureground/hierarchy/regroup.hpp"
#include "figureground/hierarchy/spectral_contours.hpp"
#include "figureground/hierarchy/watershed.hpp"

namespace {

using namespace figureground;

constexpr Shape kPhoto{321, 481};
constexpr std::array<Shape, 4> kShapes{{{96, 128}, kPhoto, {1200, 1600}, {3000, 4000}}};

// Overlapping discs, about forty to a photo, under fine texture.
Grid<float> paint_discs(Shape shape, Workers& workers) {
  std::mt19937 random(0);
  const auto uniform = [&] { return static_cast<float>(random() % 1000) / 1000; };
  Grid<float> rgb(shape, 3, 0.4F);
  for (Index disc = 0; disc < shape.pixels() / 4000; ++disc) {
    const Index centre = random() % shape.pixels();
    const Index radius = 10 + random() % 50;
    const std::array colour{0.8F * uniform(), 0.8F * uniform(), 0.8F * uniform()};
    for (Index down = -radius; down <= radius; ++down) {
      for (Index right = -radius; right <= radius; ++right) {
        const Index row = centre / shape.cols + down;
        const Index col = centre % shape.cols + right;
        if (down * down + right * right > radius * radius || !shape.contains(row, col)) continue;
        std::ranges::copy(colour, &rgb(row, col));
      }
    }
  }
  for (float& value : rgb.values()) value += 0.2F * uniform();
  return gaussian_blur(rgb, 0.8F, workers);
}

// A picture, and what each stage makes of it.
struct Inputs {
  Workers workers{2};
  Shape shape;
  Grid<float> rgb = paint_discs(shape, workers);
  Grid<float> lightness = std::move(to_lab(rgb, workers)[0]);
  Grid<float> weights{{1, kGradients}, 1, 0.1F};
  Grid<float> oriented = std::move(multiscale_contours(rgb, weights, {}, workers)[0]);
  ThinContours thin = thin_contours(oriented, workers);
  Grid<float> edges = channel_maximum(oriented, workers);
  Grid<float> normals = estimate_normals(edges, workers);
  Grid<float> shapemes{{64, kDescriptorSize}, 1, 0.07F};
  Grid<float> ownership{shape, 2};
  Grid<std::uint8_t> bytes{shape, 3};
  Grid<std::uint8_t> mask{shape};
  std::vector<Index> crest;
  std::vector<Link> links;
  Hierarchy hierarchy;

  explicit Inputs(Shape extent) : shape(extent) {
    for (float& value : oriented.values()) value = std::clamp(value, 0.0F, 1.0F);
    std::ranges::transform(rgb.values(), bytes.row(0), [](float value) { return 255 * value; });
    for (Index p = 0; p < shape.pixels(); ++p) {
      ownership[2 * p] = std::sin(thin.normal[p]);
      ownership[2 * p + 1] = std::cos(thin.normal[p]);
      mask[p] = lightness[p] > 45 ? 1 : 0;
      if (thin.strength[p] > 0.1F) crest.push_back(p);
    }
    links = ordering_links(edges, ownership, {}, {}, workers);
    hierarchy = owt_ucm(oriented, {}, 30, workers);
  }
};

// Only one size is kept, as the largest takes a gigabyte.
const Inputs& inputs_of(const benchmark::State& state) {
  static std::optional<Inputs> inputs;
  const Shape shape{state.range(0), state.range(1)};
  if (!inputs || inputs->shape != shape) inputs.emplace(shape);
  return *inputs;
}

template <class Kernel>
void measure(benchmark::State& state, const Kernel& kernel) {
  const Inputs& in = inputs_of(state);
  for ([[maybe_unused]] auto _ : state) {
    Workers workers(static_cast<int>(state.range(2)));
    benchmark::DoNotOptimize(kernel(in, workers));
  }
  state.SetItemsProcessed(state.iterations() * in.shape.pixels());
}

// These kernels need more than `Inputs` holds, and prepare it outside the timed loop.

void embedding(benchmark::State& state, Solver solver) {
  const Inputs& in = inputs_of(state);
  Workers setup(2);
  const Graph<float> graph = pixel_graph(in.edges, {}, {}, in.links, setup);
  measure(state, [&](const Inputs&, Workers& w) {
    return angular_embedding(graph.view(), {17, 0.02, solver}, w);
  });
}

void spectral(benchmark::State& state) {
  Grid<std::complex<float>> vectors(inputs_of(state).shape, 20);
  for (Index i = 0; i < vectors.size(); ++i) vectors[i] = inputs_of(state).lightness[i / 20];
  std::vector<float> weights(17, 1);
  weights[0] = 0;
  measure(state,
          [&](const Inputs&, Workers& w) { return spectral_contours(vectors, weights, 8, {}, w); });
}

void mixing(benchmark::State& state) {
  Grid<float> global(inputs_of(state).shape, kOrientations, 1);
  measure(state, [&](const Inputs& in, Workers& w) {
    mix_contours(in.oriented, global, 0.2F, 0.5F, w);
    return global[0];
  });
}

void merging(benchmark::State& state, bool by_mean) {
  const Inputs& in = inputs_of(state);
  Workers setup(2);
  const auto arcs = weigh_arcs(in.hierarchy.leaves, in.oriented, setup);
  const std::vector<double> areas(in.hierarchy.tree.leaves + 1, 30);
  measure(state, [&](const Inputs&, Workers& w) {
    return by_mean ? merge_by_mean(areas, arcs, 30, w)
                   : merge_by_minimum(in.hierarchy.tree.leaves, arcs, w);
  });
}

void regrouping(benchmark::State& state) {
  const std::vector<float> weights((kBorderFeatures + 1) * (kHiddenUnits + 1) + kHiddenUnits,
                                   0.01F);
  measure(state, [&](const Inputs& in, Workers& w) {
    const Appearance look{in.lightness, in.lightness, in.lightness,
                          in.edges,     in.oriented,  in.oriented};
    return regroup(in.hierarchy.leaves, in.hierarchy.tree, look, weights, w);
  });
}

void reading_ucm2(benchmark::State& state) {
  const Hierarchy& hierarchy = inputs_of(state).hierarchy;
  Workers setup(2);
  const Grid<float> ucm2 = to_ucm2(hierarchy.leaves, hierarchy.tree, setup);
  measure(state, [&](const Inputs&, Workers& w) { return from_ucm2(ucm2, w); });
}

// From the working size, or from half the size of a picture that is no larger.
void enlarging(benchmark::State& state) {
  const Inputs& in = inputs_of(state);
  const Shape shape{std::min(kPhoto.rows, in.shape.rows / 2),
                    std::min(kPhoto.cols, in.shape.cols / 2)};
  const Inputs small(shape);
  const ReducedScene reduced{small.bytes, small.hierarchy.leaves, small.edges,
                             small.hierarchy.tree};
  measure(state, [&](const Inputs&, Workers& w) { return enlarge(reduced, in.bytes, {}, w); });
}

// Sizes vary slowest, so that each one's inputs are made once.
bool register_all() {
  constexpr std::array<Disc, 3> kDiscs{{{0, 3}, {0, 5}, {1, 5}}};
  constexpr Bins kBins{.count = 13, .first = -10, .spacing = 10, .reach = 20};
  for (const Shape shape : kShapes) {
    const auto add = [&](const char* name, auto body, auto... arguments) {
      benchmark::RegisterBenchmark(name, body, arguments...)
          ->ArgsProduct({{shape.rows}, {shape.cols}, {1, 2}})
          ->ArgNames({"rows", "cols", "threads"})
          ->Unit(benchmark::kMillisecond)
          ->UseRealTime();
    };
    const auto kernel = [&](const char* name, auto call) {
      add(name, measure<decltype(call)>, call);
    };
    using In = const Inputs&;
    kernel("fill_masked", [](In in, Workers& w) { return fill_masked(in.bytes, in.mask, w); });
    kernel("gaussian_blur", [](In in, Workers& w) { return gaussian_blur(in.edges, 2.5F, w); });
    kernel("channel_maximum", [](In in, Workers& w) { return channel_maximum(in.oriented, w); });
    kernel("resample",
           [](In in, Workers& w) { return resample(in.normals, in.shape, 0.5F, 0.5F, w); });
    kernel("to_lab", [](In in, Workers& w) { return to_lab(in.rgb, w); });
    kernel("find_textons", [](In in, Workers& w) { return find_textons(in.lightness, {}, w); });
    kernel("half_disc_gradients",
           [=](In in, Workers& w) { return half_disc_gradients(in.lightness, kBins, kDiscs, w); });
    kernel("fit_parabolas", [](In in, Workers& w) { return fit_parabolas(in.oriented, 5, w); });
    kernel("multiscale_contours",
           [](In in, Workers& w) { return multiscale_contours(in.rgb, in.weights, {}, w); });
    kernel("estimate_normals", [](In in, Workers& w) { return estimate_normals(in.edges, w); });
    kernel("orient", [](In in, Workers& w) { return orient(in.edges, in.normals, 0.7F, w); });
    kernel("thin_contours", [](In in, Workers& w) { return thin_contours(in.oriented, w); });
    kernel("geometric_blur", [](In in, Workers& w) {
      return geometric_blur(in.thin.strength, in.thin.normal, in.crest, w);
    });
    kernel("shapeme_features", [](In in, Workers& w) {
      return shapeme_features(in.thin.strength, in.thin.normal, in.crest, in.shapemes, w);
    });
    kernel("ordering_links",
           [](In in, Workers& w) { return ordering_links(in.edges, in.ownership, {}, {}, w); });
    kernel("pixel_graph",
           [](In in, Workers& w) { return pixel_graph(in.edges, {}, {}, in.links, w); });
    add("regroup", regrouping);
    add("embedding_multilevel", embedding, Solver::kMultilevel);
    if (has_spectra() && shape.pixels() <= kPhoto.pixels())
      add("embedding_spectra", embedding, Solver::kSpectra);
    add("spectral_contours", spectral);
    add("mix_contours", mixing);
    kernel("watershed", [](In in, Workers& w) { return watershed(in.edges, {}, w); });
    kernel("weigh_arcs",
           [](In in, Workers& w) { return weigh_arcs(in.hierarchy.leaves, in.oriented, w); });
    add("merge_by_mean", merging, true);
    add("merge_by_minimum", merging, false);
    kernel("owt_ucm", [](In in, Workers& w) { return owt_ucm(in.oriented, {}, 30, w); });
    kernel("to_ucm2",
           [](In in, Workers& w) { return to_ucm2(in.hierarchy.leaves, in.hierarchy.tree, w); });
    kernel("corner_levels", [](In in, Workers& w) {
      return corner_levels(in.hierarchy.leaves, in.hierarchy.tree, w);
    });
    add("from_ucm2", reading_ucm2);
    kernel("find_borders", [](In in, Workers& w) { return find_borders(in.hierarchy.leaves, w); });
    kernel("region_sums", [](In in, Workers& w) {
      return region_sums<float>(in.hierarchy.leaves, in.hierarchy.tree.leaves, in.edges, w);
    });
    kernel("cut_and_split", [](In in, Workers& w) {
      Grid<Label> labels(in.shape);
      const MergeTree& tree = in.hierarchy.tree;
      relabel(in.hierarchy.leaves, Ultrametric(tree).regions_after(tree.leaves - 20), labels, w);
      return split_connected(labels, w);
    });
    add("enlarge", enlarging);
  }
  return true;
}

const bool kRegistered = register_all();

}  // namespace
