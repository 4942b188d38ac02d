#include <cstring>

#include "convert.hpp"
#include "figureground/extract/guided.hpp"
#include "figureground/extract/kde.hpp"
#include "figureground/extract/matte.hpp"
#include "figureground/extract/specks.hpp"
#include "figureground/extract/tiles.hpp"
#include "figureground/extract/upsampling.hpp"

namespace figureground::bindings {
namespace {

using Bytes = Array<std::uint8_t>;

// An (n, k) array as n rows, and back.
template <class Row>
std::vector<Row> to_rows(const Array<typename Row::value_type>& array) {
  require(array.ndim() == 2 && array.shape(1) == std::tuple_size_v<Row>,
          "an array has the wrong number of columns");
  std::vector<Row> rows(array.shape(0));
  if (!rows.empty()) std::memcpy(rows.data(), array.data(), array.nbytes());
  return rows;
}

template <class T, std::size_t kColumns>
py::array_t<T> from_rows(const std::vector<std::array<T, kColumns>>& rows) {
  return py::array_t<T>(std::vector<Index>{std::ssize(rows), kColumns},
                        reinterpret_cast<const T*>(rows.data()));
}

// (figure, (colours, weights, bandwidth), significance, rounds)
py::tuple to_python(Assignment&& result) {
  ColourModel& model = result.model;
  return py::make_tuple(
      to_numpy(std::move(result.figure)),
      py::make_tuple(from_rows(model.colours), to_numpy(std::move(model.figure)), model.bandwidth),
      result.significance, result.rounds);
}

// (H, W, 3) bytes whose rows may lie anywhere, as a slice's do.
RgbCrop crop_of(const py::array_t<std::uint8_t>& image) {
  require(image.ndim() == 3 && image.shape(2) == 3 && image.strides(2) == 1 &&
              (image.strides(1) == 3 || image.shape(1) == 1),
          "expected an RGB image with contiguous rows");
  return {image.data(), {image.shape(0), image.shape(1)}, image.strides(0)};
}

template <auto Upsample>
void bind_upsampling(py::module_& module, const char* name) {
  module.def(
      name,
      [](const Array<float>& figure, const py::array_t<std::uint8_t>& coarse,
         const py::array_t<std::uint8_t>& fine, float row_step, float col_step, int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return Upsample(view(figure), crop_of(coarse), crop_of(fine), row_step, col_step, w);
        }));
      },
      "figure"_a, "coarse"_a, "fine"_a, "row_step"_a, "col_step"_a, "threads"_a);
}

void bind_loops(py::module_& module) {
  module.def(
      "extract_kde",
      [](const Bytes& image, const Bytes& hints, const std::array<float, 4>& ellipse,
         const std::vector<float>& scales, const std::optional<Array<float>>& evidence,
         std::uint64_t seed, int most_rounds, float stable_share, int threads) {
        auto result = run(threads, [&](Workers& w) {
          const Sampler sampler(view(image), view(hints), seed);
          return extract_kde(sampler, {ellipse[0], ellipse[1], ellipse[2], ellipse[3]}, scales,
                             evidence ? view(*evidence) : ConstView<float>{},
                             {most_rounds, stable_share}, w);
        });
        return py::make_tuple(to_python(std::move(result.assignment)), result.scale);
      },
      "image"_a, "hints"_a, "ellipse"_a, "scales"_a, "evidence"_a, "seed"_a, "most_rounds"_a,
      "stable_share"_a, "threads"_a);
  module.def(
      "extract_guided",
      [](const Bytes& image, const Bytes& hints, const Array<Label>& regions,
         const Array<Label>& links, const Array<float>& affinity, const Array<float>& evidence,
         const Array<float>& detail, float region_colour, float pixel_colour, float jump,
         float anchor, std::uint64_t seed, int most_rounds, float stable_share, int threads) {
        const auto pairs = to_rows<RegionPair>(links);
        const Guidance guidance{view(regions),  pairs,        flat(affinity),
                                flat(evidence), view(detail), region_colour,
                                pixel_colour,   jump,         anchor};
        return to_python(run(threads, [&](Workers& w) {
          Sampler sampler(view(image), view(hints), seed);
          return extract_guided(sampler, guidance, {most_rounds, stable_share}, w);
        }));
      },
      "image"_a, "hints"_a, "regions"_a, "links"_a, "affinity"_a, "evidence"_a, "detail"_a,
      "region_colour"_a, "pixel_colour"_a, "jump"_a, "anchor"_a, "seed"_a, "most_rounds"_a,
      "stable_share"_a, "threads"_a);
}

}  // namespace

void bind_extract(py::module_& module) {
  bind_loops(module);
  module.def(
      "colour_log_ratio",
      [](const Array<float>& colours, const Array<float>& figure, const Rgs& bandwidth,
         const Bytes& image, int threads) {
        const auto weights = flat(figure);
        const ColourModel model{to_rows<Rgs>(colours), {weights.begin(), weights.end()}, bandwidth};
        return to_numpy(
            run(threads, [&](Workers& w) { return colour_log_ratio(model, view(image), w); }));
      },
      "colours"_a, "figure"_a, "bandwidth"_a, "image"_a, "threads"_a);
  module.def(
      "tiled_basins",
      [](const std::optional<Array<Label>>& basins, const Array<float>& contours,
         std::int32_t tile) {
        return to_numpy(run(1, [&](Workers& w) {
          return tiled_basins(view_or_empty(basins), view(contours), tile, w).labels;
        }));
      },
      "basins"_a, "contours"_a, "tile"_a);
  module.def(
      "remove_specks",
      [](Bytes& mask, double least_area, int threads) {
        const auto target = mutable_view(mask);
        run(threads, [&](Workers& w) { remove_specks(target, least_area, w); });
      },
      "mask"_a.noconvert(), "least_area"_a, "threads"_a);
  module.def(
      "halve",
      [](const Bytes& image, int threads) {
        return to_numpy(run(threads, [&](Workers& w) { return halve(view(image), w); }));
      },
      "image"_a, "threads"_a);
  bind_upsampling<upsample_along_edges>(module, "upsample_along_edges");
  bind_upsampling<upsample_to_mask>(module, "upsample_to_mask");
  module.def(
      "cut_out",
      [](const Bytes& image, const OptionalMask& figure, const OptionalMask& present, int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return cut_out(view(image), view_mask(figure), view_mask(present), w);
        }));
      },
      "image"_a, "figure"_a, "present"_a, "threads"_a);
}

}  // namespace figureground::bindings
