#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "core/vec3.hpp"
#include "geometry/grid.hpp"

namespace voxgray {

/// The ascending edges of bins along x, y and z. Bins may be uneven, and are linearized as a Grid's voxels.
struct BinEdges {
  std::array<std::vector<double>, 3> axes;

  static BinEdges of(const Grid& grid);

  [[nodiscard]] std::size_t size(std::size_t axis) const { return axes[axis].size() - 1; }
  [[nodiscard]] std::size_t count() const { return size(0) * size(1) * size(2); }
  [[nodiscard]] Vec3d centre(std::size_t bin) const;
  [[nodiscard]] double volume(std::size_t bin) const;
};

/// A dose from any source. No value is negative.
struct DoseMap {
  static constexpr double kMaxDose = 1e30;
  /// One score gives 1, and rounding a little more; a file in per cent is refused.
  static constexpr double kMaxRelativeUncertainty = 2;

  std::string name;  // of the file, for messages
  std::string unit;  // empty if unknown
  BinEdges edges;
  std::vector<float> dose;
  std::vector<float> sigma;              // absolute standard uncertainty, or a bound on it; empty if unknown
  std::string frame_of_reference_uid{};  // of DICOM; empty if unknown

  [[nodiscard]] double sigma_at(std::size_t bin) const { return sigma.empty() ? 0 : sigma[bin]; }
  /// Of dose over volume.
  [[nodiscard]] double integral() const;
  /// Throws InputError if the bins are uneven by more than files round them.
  [[nodiscard]] Grid even_grid() const;
};

/// Throws InputError, naming the place, for a value outside the range or not a number.
void check_range(const DoseMap& map, double min, double max);

/// Throws InputError if the stated units differ or, where one is not stated, if the evaluated dose is
/// `scale` times the reference and that looks like another unit.
void check_same_unit(const DoseMap& reference, const DoseMap& evaluated, double scale);

}  // namespace voxgray
