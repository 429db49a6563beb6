#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/settings.hpp"
#include "engine/run_state.hpp"
#include "formats/dose/rtdose.hpp"
#include "results/report/figures.hpp"
#include "results/report/text_rows.hpp"
#include "setup/setup.hpp"

/// All that the results of a run say about its problem. They are written from a Description and a tally
/// alone, and a checkpoint stores both, so runs can be merged where their CT is not at hand.
namespace voxgray {

/// What lies in a structure.
struct StructureContent {
  double mass = 0;  // g
  /// Of the sources with a nuclide: Bq for a dose rate, decays for a dose, and else decays per history.
  std::optional<double> activity;
  std::optional<double> fit_uncertainty{};  // relative, of that activity, if kinetics have fitted it
};

/// The report's text and figures about a problem, without paths, UIDs and the patient's name. It is made
/// while those are still known, since a Description that comes from a checkpoint could no longer recognise
/// them.
struct RedactedText {
  std::string quantity;
  TextRows sources;
  std::vector<std::string> warnings;
  Figures figures{};
};

/// It is cheap to copy, and needs neither its Setup nor any file. A new member must also be stored: see
/// results/checkpoint/packed_description.cpp.
struct Description {
  std::string name;     // of the input or the checkpoint that it came from, for messages
  std::string version;  // of the program that ran the histories

  // What was scored, and where.
  std::shared_ptr<const Phantom> phantom;
  std::shared_ptr<const std::vector<Structure>> structures;
  std::vector<StructureContent> contents;  // of each structure
  std::vector<TissueShare> displaced;      // what seeds and applicators leave of their voxels
  DoseQuantity quantity = DoseQuantity::kToMedium;
  DoseUnit unit = DoseUnit::kPerHistory;
  /// The source particles or decays that the dose stands for, in all or in a second; none if the dose is per
  /// history.
  std::optional<double> source_particles;
  bool has_parts = false;  // the tally has a pass for electrons and one for photons
  std::shared_ptr<const std::vector<float>> alpha_dose;  // Gy per history; null without alphas
  double alpha_energy = 0;                          // MeV per history, that is emitted as alphas and recoils
  std::shared_ptr<const EffectModel> effect_model;  // null without a radiobiology

  // How it was transported.
  TransportSettings settings;
  VarianceReduction variance_reduction = VarianceReduction::kAuto;
  double max_history_energy = 0;  // MeV; the tolerance of the energy balance depends on it
  /// Whether history n starts with the same particles under every seed, as it does from a phase space.
  bool replays_particles = false;

  // What the results say in words.
  std::string input;          // JSON: the resolved input
  std::string record;         // JSON: the fields of run.json that tell what setting up found
  std::string quantity_text;  // "dose to medium in Gy, from 1e+12 decays"
  std::vector<std::string> warnings;
  RedactedText report;

  /// What an RTDOSE says of its dose. A checkpoint leaves out the patient, the study and the plan.
  DoseReferences references;
  /// Whether the problem has such an identity, and `references` has lost it on the way through a checkpoint.
  bool lacks_identity = false;

  /// "Gy" or "Gy/s" if the sources have strengths, else "Gy per history".
  [[nodiscard]] std::string unit_name() const;
  /// "dose to medium" or "dose to water".
  [[nodiscard]] std::string quantity_name() const;
  /// Those that its result has, in their order.
  [[nodiscard]] std::vector<DosePart> parts() const;
};

/// Shares the phantom and the structures, and copies neither. `settings` are those that the run uses.
Description describe(const Setup& setup, const TransportSettings& settings,
                     VarianceReduction variance_reduction);

/// The resolved input, with the count of histories and the seed of a state in place of those that were asked
/// for.
std::string input_text(const Description& description, const RunState& state);

}  // namespace voxgray
