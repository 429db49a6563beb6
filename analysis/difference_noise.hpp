#pragma once

#include <cstddef>

#include "analysis/dose_map.hpp"

namespace voxgray {

/// The noise of the difference between two independent doses on the same bins, were they truly equal.
///
/// A dose that came out low by chance lacks scores, so its uncertainty came out low too, down to zero in an
/// empty bin. Taken at face value, that would make chance look significant. So the lower dose of a bin gets
/// the variance that it would have at the higher dose.
class DifferenceNoise {
 public:
  /// A dose with a larger relative uncertainty has under 25 effective scores, and is far from normal.
  static constexpr double kMaxRelativeSigma = 0.2;

  /// Bins from `level` up show how noisy each dose is as a whole. Both maps must outlive this object.
  DifferenceNoise(const DoseMap& a, const DoseMap& b, double level);

  [[nodiscard]] double sigma(std::size_t bin) const;

  /// False if even the higher dose has too few scores for a test.
  [[nodiscard]] bool testable(std::size_t bin) const;

  /// The mean of both doses by inverse variance. It is uncorrelated with their difference, so choosing bins
  /// by it biases no comparison.
  [[nodiscard]] double pooled_dose(std::size_t bin) const;

 private:
  struct Side {
    const DoseMap* map;
    double score;  // the typical variance / dose: the dose that one score brings; zero if exact
  };

  Side a_, b_;
};

}  // namespace voxgray
