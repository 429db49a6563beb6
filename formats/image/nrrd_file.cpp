#include "formats/image/nrrd_file.hpp"

#include <NrrdIO.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "formats/files/files.hpp"
#include "formats/files/gzip_file.hpp"
#include "formats/files/input_files.hpp"
#include "formats/image/image_header.hpp"
#include "formats/text/plain_numbers.hpp"
#include "geometry/structure.hpp"

// Through NrrdIO, whose header describes the fields. ITK's reader on top of it drops the units.
namespace voxgray {
namespace {

using OwnedNrrd = std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)>;

std::string_view text_or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

OwnedNrrd load_nrrd(const std::filesystem::path& path, bool with_values) {
  static std::mutex one_at_a_time;  // the library keeps its errors in a global list
  const std::scoped_lock lock(one_at_a_time);
  const PlainNumbers plain_numbers;
  OwnedNrrd nrrd(nrrdNew(), nrrdNuke);
  const std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)> state(nrrdIoStateNew(), nrrdIoStateNix);
  state->skipData = state->keepNrrdDataFileOpen = with_values ? 0 : 1;
  if (nrrdLoad(nrrd.get(), path.c_str(), state.get()) != 0) {
    // A line for each function that failed, with the cause last.
    const std::unique_ptr<char, void (*)(void*)> lines(biffGetDone(NRRD), std::free);
    std::string_view cause = text_or_empty(lines.get());
    cause = cause.substr(0, cause.find_last_not_of('\n') + 1);
    throw InputError(
        fmt::format("{}: not a readable image: {}", path.string(), cause.substr(cause.rfind('\n') + 1)));
  }
  std::filesystem::path data_path = path;
  for (unsigned i = 0; i < state->dataFNArr->len; ++i) {
    data_path = path.parent_path() / state->dataFN[i];
    note_input(data_path);
  }
  // Values that lie in a single file are left open at their beginning.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> data(with_values ? nullptr : state->dataFile,
                                                             std::fclose);
  if (data && state->encoding == nrrdEncodingGzip) check_packed_data(data_path, std::ftell(data.get()));
  return nrrd;
}

/// The numbers of the axes that run through space.
std::vector<unsigned> spatial_axes(const Nrrd& nrrd) {
  std::vector<unsigned> axes;
  for (unsigned axis = 0; axis < nrrd.dim; ++axis) {
    if (!std::isnan(nrrd.axis[axis].spaceDirection[0])) axes.push_back(axis);
  }
  if (!axes.empty()) return axes;
  axes.resize(NRRD_DIM_MAX);
  axes.resize(nrrdDomainAxesGet(&nrrd, axes.data()));
  return axes;
}

/// The factors that turn the file's space into the patient's, whose axes run to the left, back and head.
Vec3d signs_of_space(const Nrrd& nrrd, const std::string& name) {
  if (nrrd.space == nrrdSpaceRightAnteriorSuperior) return {-1, -1, 1};
  if (nrrd.space == nrrdSpaceLeftAnteriorSuperior) return {1, -1, 1};
  if (nrrd.space != nrrdSpace3DLeftHanded) return {1, 1, 1};
  throw InputError(fmt::format(
      "{}: space is 3D-left-handed, which does not say which axis is mirrored; expected LPS, RAS or LAS",
      name));
}

void place_image(const Nrrd& nrrd, std::vector<unsigned> axes, const std::string& name, StoredImage& image) {
  const auto count = static_cast<unsigned>(axes.size());
  if (nrrd.spaceDim != 0 && nrrd.spaceDim != count) {
    throw InputError(fmt::format("{}: the image has {} dimensions in a space of {}; expected as many", name,
                                 count, nrrd.spaceDim));
  }
  // Without a space, the axes are the patient's, and "axis mins" are the origin.
  std::array<double, NRRD_DIM_MAX> origin{};
  if (nrrd.spaceDim > 0) {
    std::copy_n(nrrd.spaceOrigin, count, origin.begin());
  } else {
    nrrdOriginCalculate(&nrrd, axes.data(), count, nrrdCenterCell, origin.data());
  }
  Vec3d factors = signs_of_space(nrrd, name);
  for (int i = 0; i < static_cast<int>(count); ++i) {
    double spacing = 0;
    std::array<double, NRRD_SPACE_DIM_MAX> direction{};
    const int status = nrrdSpacingCalculate(&nrrd, axes[i], &spacing, direction.data());
    if (status == nrrdSpacingStatusDirection) {
      image.steps[i] = spacing * Vec3d{direction[0], direction[1], count == 3 ? direction[2] : 0};
      factors[i] *= millimetres_in(text_or_empty(nrrd.spaceUnits[i]), "space units", name);
    } else if (status == nrrdSpacingStatusScalarNoSpace) {
      image.steps[i] = spacing * image.steps[i];
      factors[i] *= millimetres_in(text_or_empty(nrrd.axis[axes[i]].units), "units", name);
    } else {
      throw InputError(fmt::format(
          "{}: the size of the voxels is not stated; expected space directions or, without a space, spacings",
          name));
    }
    image.origin[i] = std::isnan(origin[i]) ? 0 : origin[i];
  }
  scale_coordinates(image, factors);
}

void check_values(const Nrrd& nrrd, const std::string& name) {
  if (nrrd.type == nrrdTypeBlock) throw InputError(fmt::format("{}: type is block; expected numbers", name));
  if (nrrd.type == nrrdTypeFloat || nrrd.type == nrrdTypeDouble) return;
  if (std::isnan(nrrd.oldMin) || std::isnan(nrrd.oldMax)) return;
  throw InputError(fmt::format(
      "{}: old min and old max say that the integers stand for values from {:g} to {:g}; expected "
      "the values themselves",
      name, nrrd.oldMin, nrrd.oldMax));
}

}  // namespace

struct NrrdFile::Contents {
  OwnedNrrd nrrd;
};

NrrdFile::NrrdFile(const std::filesystem::path& path) : name_(path.string()) {
  open_file(path);  // for the system's own reason, if it fails
  const OwnedNrrd header = load_nrrd(path, /*with_values=*/false);
  const std::vector<unsigned> axes = spatial_axes(*header);
  std::vector<std::size_t> sizes;
  std::size_t stride = 1;
  for (unsigned axis = 0; axis < header->dim; ++axis) {
    const std::size_t size = header->axis[axis].size;
    // A second list counts as a dimension, and so is refused.
    if (std::ranges::count(axes, axis) > 0 || (size > 1 && layer_count_ > 1)) {
      sizes.push_back(size);
    } else if (size > 1) {
      layer_count_ = size;
      layer_stride_ = stride;
    }
    stride *= size;
  }
  const bool is_list = layer_count_ <= Structure::kMaxCount && sizes.size() == axes.size();
  header_ = sized_image(sizes, is_list ? 1 : layer_count_, name_);
  place_image(*header, axes, name_, header_);
  check_placement(header_, name_);
  check_values(*header, name_);
  contents_ = std::make_shared<const Contents>(Contents{load_nrrd(path, /*with_values=*/true)});
  header_.unit = value_of(kImageUnitKey).value_or(std::string(text_or_empty(header->sampleUnits)));
}

std::optional<std::string> NrrdFile::value_of(const std::string& key) const {
  const Nrrd& nrrd = *contents_->nrrd;
  for (std::size_t i = 0; i < nrrdKeyValueSize(&nrrd); ++i) {
    if (key == nrrd.kvp[2 * i]) return nrrd.kvp[2 * i + 1];
  }
  return std::nullopt;
}

StoredImage NrrdFile::layer(std::size_t index) const {
  const Nrrd& nrrd = *contents_->nrrd;
  const auto value_at = nrrdFLookup[nrrd.type];
  StoredImage image = header_;
  image.values.resize(image.voxel_count());
  // The layers take turns, in runs of layer_stride_ values.
  for (std::size_t run = 0; run < image.values.size(); run += layer_stride_) {
    const std::size_t first = run * layer_count_ + index * layer_stride_;
    for (std::size_t i = 0; i < layer_stride_; ++i) image.values[run + i] = value_at(nrrd.data, first + i);
  }
  return image;
}

StoredImage NrrdFile::image() const {
  if (layer_count_ == 1) return layer(0);
  throw InputError(fmt::format("{}: the image has {} values a voxel; expected 1", name_, layer_count_));
}

}  // namespace voxgray
