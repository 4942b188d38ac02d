#include "convert.hpp"

#include "figureground/hierarchy/enlarge.hpp"
#include "figureground/hierarchy/regroup.hpp"
#include "figureground/hierarchy/spectral_contours.hpp"
#include "figureground/hierarchy/superpixels.hpp"

namespace figureground::bindings {
namespace {

using Floats = Array<float>;
using Labels = Array<Label>;
using Bytes = Array<std::uint8_t>;
using TreeArrays = std::tuple<Label, Array<std::int32_t>, Floats>;  // leaves, children, levels

MergeTree to_tree(const TreeArrays& arrays) {
  const auto children = flat(std::get<1>(arrays));
  const auto levels = flat(std::get<2>(arrays));
  return {std::get<0>(arrays), {children.begin(), children.end()}, {levels.begin(), levels.end()}};
}

auto to_arrays(Hierarchy hierarchy) {
  return std::tuple(to_numpy(std::move(hierarchy.leaves)),
                    to_numpy(std::move(hierarchy.tree.children)),
                    to_numpy(std::move(hierarchy.tree.levels)));
}

template <class T>
void bind_region_sums(py::module_& module, const char* name) {
  module.def(
      name,
      [](const Labels& labels, Label count, const Array<T>& values, int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return region_sums(view(labels), count, view(values), w);
        }));
      },
      "labels"_a, "count"_a, "values"_a, "threads"_a);
}

template <auto Draw>
void bind_drawing(py::module_& module, const char* name) {
  module.def(
      name,
      [](const Labels& leaves, const TreeArrays& tree, int threads) {
        return to_numpy(
            run(threads, [&](Workers& w) { return Draw(view(leaves), to_tree(tree), w); }));
      },
      "leaves"_a, "tree"_a, "threads"_a);
}

void bind_contours(py::module_& module) {
  module.def(
      "spectral_weights",
      [](const Array<double>& values) { return to_numpy(spectral_weights(flat(values))); },
      "values"_a);
  module.def(
      "spectral_contours",
      [](const Array<std::complex<float>>& vectors, const Floats& weights, Index orientations,
         const OptionalMask& mask, int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return spectral_contours(view(vectors), flat(weights), orientations, view_mask(mask), w);
        }));
      },
      "vectors"_a, "weights"_a, "orientations"_a, "mask"_a, "threads"_a);
  module.def(
      "mix_contours",
      [](const Floats& local, Floats& spectral, float share, float half, int threads) {
        const auto target = mutable_view(spectral);
        run(threads, [&](Workers& w) { mix_contours(view(local), target, share, half, w); });
      },
      "local"_a, "spectral"_a.noconvert(), "share"_a, "half"_a, "threads"_a);
}

void bind_partitions(py::module_& module) {
  bind_region_sums<float>(module, "region_sums");
  bind_region_sums<std::uint8_t>(module, "region_byte_sums");
  module.def(
      "find_borders",
      [](const Labels& labels, int threads) {
        const auto borders =
            run(threads, [&](Workers& w) { return find_borders(view(labels), w); });
        return std::tuple(column(borders, &Border::a), column(borders, &Border::b),
                          column(borders, &Border::cracks));
      },
      "labels"_a, "threads"_a);
  module.def(
      "region_boxes",
      [](const Labels& labels, Label count) {
        return to_numpy(run(1, [&](Workers& w) { return region_boxes(view(labels), count, w); }));
      },
      "labels"_a, "count"_a);
  module.def(
      "connected_pieces",
      [](const Labels& labels) {
        Grid<Label> pieces(view(labels).shape, view(labels).channels);
        std::ranges::copy(flat(labels), pieces.row(0));
        run(1, [&](Workers& w) { split_connected(pieces, w); });
        return to_numpy(std::move(pieces));
      },
      "labels"_a);
  module.def(
      "relabel",
      [](const Labels& labels, const Labels& table, int threads) {
        Grid<Label> result(view(labels).shape);
        run(threads, [&](Workers& w) { relabel(view(labels), flat(table), result, w); });
        return to_numpy(std::move(result));
      },
      "labels"_a, "table"_a, "threads"_a);
}

void bind_trees(py::module_& module) {
  bind_drawing<to_ucm2>(module, "to_ucm2");
  bind_drawing<corner_levels>(module, "corner_levels");
  module.def(
      "owt_ucm",
      [](const Floats& oriented, const OptionalMask& mask, float small_area, int threads) {
        return to_arrays(run(threads, [&](Workers& w) {
          return owt_ucm(view(oriented), view_mask(mask), small_area, w);
        }));
      },
      "oriented"_a, "mask"_a, "small_area"_a, "threads"_a);
  module.def(
      "from_ucm2",
      [](const Floats& ucm2) {
        return to_arrays(run(1, [&](Workers& w) { return from_ucm2(view(ucm2), w); }));
      },
      "ucm2"_a);
  module.def(
      "regions_after",
      [](const TreeArrays& tree, Index merges) {
        return to_numpy(Ultrametric(to_tree(tree)).regions_after(merges));
      },
      "tree"_a, "merges"_a);
  module.def(
      "levels_between",
      [](const TreeArrays& tree, const Labels& a, const Labels& b) {
        require(a.size() == b.size(), "the two lists of leaves must be equally long");
        const Ultrametric metric(to_tree(tree));
        std::vector<float> levels(a.size());
        std::ranges::transform(flat(a), flat(b), levels.begin(),
                               [&](Label p, Label q) { return metric.level(p, q); });
        return to_numpy(std::move(levels));
      },
      "tree"_a, "a"_a, "b"_a);
  module.def(
      "merge_to_superpixels",
      [](const Labels& pieces, const Labels& leaf_of_piece, const TreeArrays& tree, Index count,
         int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return merge_to_superpixels(view(pieces), flat(leaf_of_piece), to_tree(tree), count, w);
        }));
      },
      "pieces"_a, "leaf_of_piece"_a, "tree"_a, "count"_a, "threads"_a);
  module.def(
      "enlarge",
      [](const Bytes& small_rgb, const Labels& leaves, const Floats& order, const TreeArrays& tree,
         const Bytes& rgb, const OptionalMask& mask, int threads) {
        EnlargedScene scene = run(threads, [&](Workers& w) {
          return enlarge({view(small_rgb), view(leaves), view(order), to_tree(tree)}, view(rgb),
                         view_mask(mask), w);
        });
        return std::tuple(to_arrays(std::move(scene.hierarchy)), to_numpy(std::move(scene.order)));
      },
      "small_rgb"_a, "leaves"_a, "order"_a, "tree"_a, "rgb"_a, "mask"_a, "threads"_a);
}

void bind_regrouping(py::module_& module) {
  using Maps = std::array<Floats, 6>;  // in the order of Appearance's fields
  const auto appearance = [](const Maps& m) {
    return Appearance{view(m[0]), view(m[1]), view(m[2]), view(m[3]), view(m[4]), view(m[5])};
  };
  module.def(
      "regroup",
      [=](const Labels& leaves, const TreeArrays& tree, const Maps& maps, const Floats& weights,
          int threads) {
        MergeTree result = run(threads, [&](Workers& w) {
          return regroup(view(leaves), to_tree(tree), appearance(maps), flat(weights), w);
        });
        return std::tuple(to_numpy(std::move(result.children)), to_numpy(std::move(result.levels)));
      },
      "leaves"_a, "tree"_a, "maps"_a, "weights"_a, "threads"_a);
  module.def(
      "border_samples",
      [=](const Labels& leaves, const TreeArrays& tree, const Maps& maps, const Floats& drawn,
          int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return border_samples(view(leaves), to_tree(tree), appearance(maps), view(drawn), w);
        }));
      },
      "leaves"_a, "tree"_a, "maps"_a, "drawn"_a, "threads"_a);
}

}  // namespace

void bind_hierarchy(py::module_& module) {
  bind_contours(module);
  bind_partitions(module);
  bind_trees(module);
  bind_regrouping(module);
}

}  // namespace figureground::bindings
