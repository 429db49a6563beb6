#include "input/language/doubt_names.hpp"

#include <array>

namespace voxgray {

std::span<const std::string_view> doubt_names() {
  static constexpr auto kNames = std::to_array<std::string_view>({
      // The phantom
      "coarse_shape",
      "unused_material",
      "not_hounsfield",
      "ct_unit",
      "ct_energy",
      "ct_padding",
      "nan_in_ct",
      "falling_calibration",
      "short_calibration",
      "metal",
      // Structures
      "other_patient",
      "body_beyond_ct",
      "cleared_device",
      "empty_device",
      "overlapping_densities",
      "skipped_slices",
      // Plans and beams
      "beam_path",
      "ssd",
      "planned_densities",
      "particles_left_out",
      "other_structure_set",
      "other_scan",
      // Sealed sources
      "ungrouped_setup",
      "overlapping_seeds",
      "source_in_solid",
      "seed_in_metal",
      "missing_shield",
      // Activity
      "no_attenuation_correction",
      "missing_slices",
      "vendor_scale",
      "suv_basis",
      "nan_in_activity",
      "activity_in_air",
      "scan_time",
      "partial_scan",
      "unregistered",
      "poor_registration",
      "wrong_transform",
      "steep_curve",
      "rising_curve",
      "single_time_point",
      "cut_structure",
      "activity_beyond_structures",
      "mixed_dose_rates",
      "high_yield",
      "annihilation_photons",
  });
  return kNames;
}

}  // namespace voxgray
