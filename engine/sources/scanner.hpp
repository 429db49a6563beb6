#pragma once

#include <memory>
#include <vector>

#include "engine/problem/scanner.hpp"
#include "engine/sources/feeder.hpp"
#include "engine/sources/traits.hpp"

namespace voxgray {

/// Builds and owns what a ScannerView reads.
class ScannerTables {
 public:
  ScannerTables(const Scanner& scanner, const Grid& grid);

  /// `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  [[nodiscard]] ScannerView view(Place&& place) const {
    ScannerView view = constants_;
    view.bins = place(bins_);
    view.attenuations = place(attenuations_);
    view.thicknesses = thicknesses_.empty() ? nullptr : place(thicknesses_);
    view.sweeps = place(sweeps_);
    return view;
  }

  /// The share of the draws that give a photon; see FieldCone::kLeastEfficiency.
  [[nodiscard]] double efficiency() const {
    return passing_solid_angle() / constants_.cone.drawn_solid_angle();
  }

  /// The photons per cm² and history on the central ray at the axis, in vacuum, with their energies.
  [[nodiscard]] std::vector<Emission> central_fluence() const;

 private:
  /// The field's solid angle, with each ray weighted by its transmission over that of the thinnest part.
  [[nodiscard]] double passing_solid_angle() const;
  /// Beyond the thinnest part's, in mm.
  [[nodiscard]] double extra_path(double angle, double sine) const;

  std::vector<Emission> emissions_;  // of the bins; the yields sum to one
  std::vector<SourceBin> bins_;
  std::vector<float> attenuations_, thicknesses_;
  std::vector<SweepView> sweeps_;
  ScannerView constants_{};
};

SourceTraits fed_traits(const Scanner& scanner);
std::unique_ptr<Feeder> make_feeder(const Scanner& scanner, const Grid& grid);

}  // namespace voxgray
