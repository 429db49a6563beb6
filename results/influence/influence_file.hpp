#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/influence/influence.hpp"
#include "formats/arrays/npz_file.hpp"
#include "results/description/description.hpp"
#include "setup/influence/fields.hpp"

/// A dose-influence matrix as the arrays of its .npz file; docs/influence.md describes them.
namespace voxgray {

inline constexpr int kInfluenceVersion = 1;
inline constexpr std::array<std::string_view, 2> kTailNames{"sample", "drop"};

class InfluenceFile {
 public:
  /// `description` is that of the case which was cut, with all the warnings of the matrix.
  InfluenceFile(InfluenceMatrix matrix, const InfluenceProblem& influence, const Cutting& cutting,
                const std::vector<FieldOrigin>& origins, const Description& description,
                const DeviceInfo& device);

  [[nodiscard]] const InfluenceMatrix& matrix() const { return matrix_; }

  /// They point into this object.
  [[nodiscard]] std::vector<NpyArray> arrays() const;

 private:
  /// A row of the table of beamlets.
  struct Row {
    std::int64_t field;
    double x_mm, y_mm, width_mm, height_mm;
    double histories, tail_share;
  };

  InfluenceMatrix matrix_;
  std::array<std::int64_t, 2> shape_;
  std::vector<std::int32_t> short_starts_;  // the matrix's, if they fit; SciPy would else widen all the rows
  std::vector<Row> beamlets_;
  std::string record_;  // JSON
  // The structures, as compressed sparse columns too.
  std::vector<std::int64_t> structure_starts_{0};
  std::vector<std::int32_t> structure_rows_;
  std::vector<float> structure_fractions_;
};

}  // namespace voxgray
