#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "engine/backend/column.hpp"
#include "engine/influence/beamlets.hpp"
#include "engine/simulation.hpp"

/// Calculates a dose-influence matrix: the dose of each beamlet in each voxel. Beamlet j has the histories
/// from j N to (j + 1) N of the seed, so the columns are independent, and none depends on who calculates it.
namespace voxgray {

/// What becomes of the entries under the threshold; see engine/backend/column.hpp.
enum class Tail : std::uint8_t { kSample, kDrop };

struct InfluenceProblem {
  static constexpr std::size_t kMaxBeamlets = 1'000'000;
  static constexpr std::uint64_t kMaxHistories = ColumnView::kMaxHistories;

  /// The phantom, the seed, and the sources that the fields are made from, which decide the settings.
  Problem problem;
  std::vector<Field> fields;
  std::vector<Beamlet> beamlets;
  std::uint64_t histories = 0;  // N, at least two
  double threshold = 0;         // a part of each column's maximum
  Tail tail = Tail::kSample;
};

/// What is known of a column besides its entries.
struct ColumnFigures {
  double histories = 0;  // that the beamlet stands for at the weight 1
  double energy = 0;     // MeV that all the voxels scored, at that weight
  double tail = 0;       // those of them that lay under the threshold
};

/// In compressed sparse columns, with a row for each voxel of the phantom.
struct InfluenceMatrix {
  static constexpr std::size_t kBytesPerEntry = sizeof(std::int32_t) + sizeof(float) + sizeof(double);

  std::vector<std::int64_t> starts{0};  // of each column's entries, and then their end
  std::vector<std::int32_t> rows;
  std::vector<float> dose;
  std::vector<double> variance;
  std::vector<ColumnFigures> columns;
  double seconds = 0;  // from the first history until the last column is in

  /// The part of the energy of all beamlets, at the weight 1, that lay under the threshold.
  [[nodiscard]] double tail_share() const;
};

struct InfluenceControl {
  ProgressCallback progress{};
  /// Gets the entries that the matrix is expected to have, after a few beamlets from all over it.
  std::function<void(std::size_t)> estimated = [](std::size_t) {};
};

/// Nothing is returned if `progress` abandoned the work. Throws InputError if the matrix or the tally would
/// not fit in memory, and RunFault, also when a beamlet loses energy.
std::optional<InfluenceMatrix> calculate_influence(const InfluenceProblem& influence,
                                                   const TransportSettings& settings,
                                                   const DeviceInfo& device,
                                                   const InfluenceControl& control = {});

}  // namespace voxgray
