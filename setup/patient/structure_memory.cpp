#include "setup/patient/structure_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/errors.hpp"
#include "engine/memory.hpp"

namespace voxgray {
namespace {

/// A voxel of a structure is an index and a fraction.
constexpr std::size_t kBytesPerVoxel = sizeof(std::uint32_t) + sizeof(float);
/// While a structure is made, its arrays double as they grow, and are then copied to their true size.
constexpr std::size_t kGrowingBytesPerVoxel = kBytesPerVoxel + sizeof(float);

}  // namespace

StructureMemory::StructureMemory(const Grid& grid, std::size_t further_bytes, std::string remedy)
    : grid_(grid),
      bytes_per_voxel_(kBytesPerVoxel + further_bytes),
      remedy_(std::move(remedy)),
      available_(memory_left()) {}

void StructureMemory::foresee(const StructureSet& set, std::span<const Roi* const> rois) {
  std::size_t voxels = 0, largest = 0;
  for (const Roi* roi : rois) {
    const std::size_t own = estimate_voxels(roi->stack, grid_);
    voxels += own;
    largest = std::max(largest, own);
  }
  take(voxels, kGrowingBytesPerVoxel * largest, set.name);
}

void StructureMemory::foresee(const MaskBox& mask, const std::string& file) {
  const std::size_t voxels = estimate_voxels(mask, grid_);
  take(voxels, kGrowingBytesPerVoxel * voxels + working_bytes(mask, grid_), file);
}

Structure StructureMemory::place(const StructureSet& set, const Roi& roi,
                                 const std::string& frame_of_reference_uid) {
  const std::size_t estimate = estimate_voxels(roi.stack, grid_);
  StructureMemory(*this).take(estimate, kGrowingBytesPerVoxel * estimate, set.name);
  Structure structure = structure_from_roi(set, roi, grid_, frame_of_reference_uid);
  take_placed(structure, estimate, set.name);
  return structure;
}

Structure StructureMemory::place(std::string name, MaskBox mask, const std::string& file) {
  const std::size_t estimate = estimate_voxels(mask, grid_);
  StructureMemory(*this).foresee(mask, file);
  Structure structure = structure_from_box(std::move(name), std::move(mask), grid_);
  take_placed(structure, estimate, file);
  return structure;
}

void StructureMemory::place_in_turn(std::size_t count, const std::function<void(std::size_t)>& place,
                                    const std::function<void(std::size_t, StructureMemory&)>& foresee) {
  const std::size_t before = taken_;
  bool foreseen = false;
  for (std::size_t done = 1; done <= count; ++done) {
    place(done - 1);
    if (foreseen || (taken_ - before) / done * (count - done) <= available_ - taken_) continue;
    StructureMemory trial = *this;
    for (std::size_t i = done; i < count; ++i) foresee(i, trial);
    foreseen = true;
  }
}

/// The next estimate may be as much too low as this one was. Room is kept for that, so that the account is
/// exceeded before the memory is.
void StructureMemory::take_placed(const Structure& structure, std::size_t estimate, const std::string& file) {
  const std::size_t voxels = structure.voxels.size(), unforeseen = voxels - std::min(voxels, estimate);
  take(voxels, (kBytesPerVoxel + kGrowingBytesPerVoxel) * unforeseen, file);
}

void StructureMemory::take(std::size_t voxels, std::size_t passing_bytes, const std::string& file) {
  const std::size_t needed = taken_ + bytes_per_voxel_ * voxels + passing_bytes;
  if (needed > available_) {
    throw InputError(fmt::format(
        "{}: with this file, the structures need about {} MiB of memory or more on the grid of {} x {} x {} "
        "voxels, "
        "and {} "
        "MiB are available; {}",
        file, (needed >> 20) + 1, grid_.size.x, grid_.size.y, grid_.size.z, available_ >> 20, remedy_));
  }
  taken_ += bytes_per_voxel_ * voxels;
}

}  // namespace voxgray
