#pragma once

#include <algorithm>
#include <climits>

#include "geometry/phantom.hpp"

namespace voxgray {

/// Adds up the pieces of matter that fall into one voxel. The voxel gets their mean density, and the material
/// that has most mass; of two that are level, the one that got there first.
class Mixture {
 public:
  /// `masses` is room for a number for each material, all zero. `take` leaves them so.
  explicit Mixture(double* masses) : masses_(masses) {}

  void add(int material, double density, double volume) {
    if (material != latest_) turn_to(material);
    latest_mass_ += density * volume;
    mass_ += density * volume;
    volume_ += volume;
    if (latest_mass_ > most_) {
      most_ = latest_mass_;
      heaviest_ = material;
    }
  }

  [[nodiscard]] double volume() const { return volume_; }

  /// Ends the mixture.
  Fill take() {
    if (lowest_ <= highest_) std::fill(masses_ + lowest_, masses_ + highest_ + 1, 0.0);
    return {heaviest_, mass_ / volume_};
  }

 private:
  static constexpr int kNone = -1;

  /// Most voxels have one material, and so never write to `masses_`.
  void turn_to(int material) {
    if (latest_ != kNone) {
      masses_[latest_] = latest_mass_;
      lowest_ = std::min(lowest_, latest_);
      highest_ = std::max(highest_, latest_);
    }
    latest_ = material;
    latest_mass_ = masses_[material];
  }

  double* masses_;
  int lowest_ = INT_MAX, highest_ = kNone;  // the part of it that was written to
  double mass_ = 0, volume_ = 0;
  int latest_ = kNone;  // the material of the last piece
  double latest_mass_ = 0;
  int heaviest_ = 0;
  double most_ = 0;  // its mass
};

}  // namespace voxgray
