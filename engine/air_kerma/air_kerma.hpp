#pragma once

#include <span>

#include "physics/nuclide.hpp"
#include "physics/photon_tables.hpp"

/// The kerma in dry air, by which X-ray beams and sealed sources are calibrated. It comes from the same cross
/// sections as the dose, so that their errors largely cancel.
namespace voxgray {

/// Photon tables of some materials, and then of air. They follow fluorescence as far down as there are data.
class TablesWithAir {
 public:
  TablesWithAir(std::vector<Material> materials, double max_energy);

  [[nodiscard]] const PhotonView& view() const { return view_; }

  /// In Gy, for one photon of that energy per cm².
  [[nodiscard]] double kerma(int material, float energy) const;
  [[nodiscard]] double air_kerma(float energy) const { return kerma(air_, energy); }

 private:
  int air_;
  PhotonTables tables_;
  PhotonView view_;
};

/// In Gy, for photons whose yields are fluences per cm².
double air_kerma(std::span<const Emission> fluence);

}  // namespace voxgray
