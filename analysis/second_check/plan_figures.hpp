#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analysis/dvh.hpp"
#include "analysis/second_check/inputs.hpp"
#include "analysis/second_check/limits.hpp"

/// The figures of one plan's second check. "Planned" is the planning system's dose, and "ours" the
/// recalculated one. Doses are in Gy, and every difference is ours minus planned.
namespace voxgray {

/// One dose figure of a structure, from both doses.
struct DoseFigure {
  double planned = 0, ours = 0;
  Figure difference;  // relative
};

struct StructureFigures {
  std::string name;
  Role role = Role::kOrgan;
  double volume = 0;          // mm³, of the whole structure
  double compared_share = 0;  // of that volume; the doses are those of this part, and mean nothing if it is 0
  DoseFigure mean;
  DoseFigure level;                 // a target's D95, or an organ's D2
  std::optional<Figure> pass_rate;  // absent if it has none of gamma's points
};

struct BeamFigures {
  BeamFacts facts;
  double share = 0;     // of our dose in the high-dose region
  bool fitted = false;  // the difference comes from the fit to the total, and not from the beam's own dose
  std::optional<Figure> difference;
  /// If the fit cannot tell this beam from others: the indices of them all. The difference is their sum's.
  std::vector<std::size_t> together;
  std::optional<double> point_dose;          // ours, around facts.point
  double point_uncertainty = 0;              // relative
  std::optional<double> planned_point_dose;  // from the beam's own planned dose
};

/// A point for which a brachytherapy plan lists a dose.
struct PointFigures {
  std::string name;
  Vec3d position;
  DoseFigure dose;
};

struct ShiftFigures {
  Vec3d vector;  // from the planned dose to ours
  Figure length;
  /// A direction along which a shift would hardly change the dose, as that of two opposed beams.
  std::optional<Vec3d> blind_direction;
};

/// The structure that a region lies in or beside.
struct RegionPlace {
  std::string structure;
  bool overridden = false;
  double our_density = 0;   // the structure's mean in our phantom, in g/cm³
  double inside_share = 0;  // of the region
};

/// The largest connected region in which gamma is above kRegionGamma.
struct RegionFigures {
  static constexpr double kRegionGamma = 1.5;

  Figure volume;          // mm³
  Vec3d position;         // of its voxel that is nearest to its centroid
  double difference = 0;  // its mean, as a part of the planned maximum
  double density = 0;     // its mean, in g/cm³
  std::optional<RegionPlace> place;
};

/// The doses differ behind a structure, as if they had been calculated with different densities in it.
struct ShadowFigures {
  std::string structure;
  bool overridden = false;
  double our_density = 0;      // its mean in our phantom, in g/cm³
  double density_change = 0;   // roughly what the planning system has more
  double explained_share = 0;  // of the squared differences that the beams' MU and a shift leave
  Figure difference;           // where the shadow is deepest, as a part of the planned maximum
};

/// Root mean squares of the difference, as parts of the planned maximum.
struct FitQuality {
  double before = 0;  // as it is
  double after = 0;   // what no change of the beams' MU, no shift and no blur explains
};

struct PlanFigures {
  CheckLimits limits;
  double maximum = 0;  // planned, without its noise; the normalisation dose
  Vec3d spacing;       // of the voxels that were compared

  Figure pass_rate;
  std::size_t gamma_points = 0;
  double mean_gamma = 0;
  /// The median standard uncertainty of the difference in the voxels above half the maximum, as a part of it.
  double noise = 0;
  /// Above 0 if noise left a figure inconclusive: how many times the histories would settle it.
  double history_factor = 0;

  std::vector<StructureFigures> structures;  // targets first
  bool target_is_high_dose = false;          // there is no target, and the first structure stands for one
  std::vector<BeamFigures> beams;
  std::optional<FitQuality> fit;
  std::optional<ShiftFigures> shift;
  RegionFigures region;
  std::optional<ShadowFigures> shadow;
  std::vector<Finding> findings;  // the set-up's, and then the check's own

  bool is_of_implant = false;   // it has points in place of beams
  bool compares_volume = true;  // else it has only those
  std::vector<PointFigures> points;

  /// The worst state of any figure or finding.
  [[nodiscard]] State worst() const;
  /// Nothing is beyond its tolerance limit, and nothing is inconclusive.
  [[nodiscard]] bool passed() const { return worst() < State::kInconclusive; }
};

/// What the page draws, on the box of the phantom's voxels around those that were compared.
struct CheckedDoses {
  static constexpr float kNotCompared = -1;

  Grid grid;
  std::vector<float> planned, ours;  // ours with its noise smoothed away; both may be kNotCompared
  std::vector<float> gamma, density;
  std::vector<Structure> targets;  // whole, for their outlines; in the order of PlanFigures::structures
  Dvh planned_dvh, our_dvh;        // likewise, of all those structures
};

struct PlanCheck {
  PlanFigures figures;
  CheckedDoses doses;
};

}  // namespace voxgray
