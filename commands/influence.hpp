#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commands/callbacks.hpp"
#include "commands/simulation_options.hpp"
#include "results/influence/influence_file.hpp"

/// The dose-influence matrix of an input's beams or plan; see docs/influence.md.
namespace voxgray::commands {

inline constexpr WholeOption kHistoriesPerBeamlet{"histories_per_beamlet", 2,
                                                  InfluenceProblem::kMaxHistories};

Tail tail_named(std::string_view word);

struct InfluenceOptions {
  DeviceOptions device{};
  std::optional<std::uint64_t> seed{};
  VarianceReduction variance_reduction = VarianceReduction::kAuto;
  std::optional<std::uint64_t> histories_per_beamlet{};  // else the beamlets share the input's histories

  std::optional<double> beamlet_mm{}, target_margin_mm{}, arc_step_deg{};  // the defaults are Cutting's
  std::vector<std::string> target{};
  std::optional<double> threshold{};  // a part of each beamlet's maximum
  Tail tail = Tail::kSample;

  std::optional<std::filesystem::path> output{};  // an .npz file
  bool overwrite = false;
};

/// What is known of a matrix after its first few beamlets.
struct InfluenceEstimate {
  std::size_t fields = 0, beamlets = 0;
  std::uint64_t histories_per_beamlet = 0;
  std::size_t entries = 0;
  DeviceInfo device;
};

struct InfluenceCallbacks : Callbacks<InfluenceFile> {
  std::function<void(const InfluenceEstimate&)> estimated = [](const InfluenceEstimate&) {};
  ProgressCallback progress{};
};

/// Nothing is returned or written if `progress` abandoned the work.
std::optional<InfluenceFile> influence(const CaseInput& input, const InfluenceOptions& options,
                                       const InfluenceCallbacks& callbacks = {});

/// Writes the arrays of a matrix that was kept in memory.
void save_influence(std::span<const NpyArray> arrays, const std::filesystem::path& path, bool overwrite);

}  // namespace voxgray::commands
