#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/brachy/channel.hpp"
#include "formats/dicom/dicom_file.hpp"

/// Reads a brachytherapy RT Plan (DICOM PS3.3, C.8.8.13 and C.8.8.15). All functions throw InputError.
///
/// A plan holds *application setups*, and fraction groups, which say how often each is delivered. A setup has
/// *channels*, such as the catheters of an implant, and each channel has one of the plan's sources.
namespace voxgray {

struct BrachySource {
  double air_kerma_strength = 0;    // U, which is also µGy/h at 1 m
  std::optional<double> half_life;  // s
  std::vector<std::string> names;   // whatever the plan calls it
  std::vector<std::string> afterloader_names{};
};

struct BrachyChannel {
  int number = 0;
  int source = 0;  // its number
  int pulses = 1;  // in a fraction
  std::vector<ChannelStop> stops;
  /// By the number of a dose reference: the channel's dose there in one pulse, over its setup's dose.
  std::map<int, double> dose_coefficients;
};

struct ApplicationSetup {
  int number = 0;
  std::vector<BrachyChannel> channels;
  std::optional<double> total_air_kerma;  // µGy at 1 m
  bool has_shield = false;
};

struct BrachyGroup {
  int number = 0;
  std::optional<int> fractions;
  std::map<int, std::optional<double>> setups;  // their numbers, each with its dose in Gy in a fraction
};

struct DoseReference {
  int number = 0;
  std::string name;
  std::optional<Vec3d> point;
  std::optional<double> prescription;  // Gy, of all fractions
};

struct BrachyPlan {
  std::string uid, structure_set_uid;
  DicomContext context;
  std::string type;  // HDR, PDR, MDR, LDR or MANUAL
  bool is_permanent = false;
  std::map<int, BrachySource> sources;
  std::vector<ApplicationSetup> setups;
  std::vector<BrachyGroup> groups;  // a plan need have none
  std::vector<DoseReference> references;

  /// Whether an afterloader moves one capsule from place to place.
  bool is_stepped() const { return type == "HDR" || type == "PDR"; }
};

/// Whether an RTPLAN has application setups.
bool is_brachy_plan(const DicomElements& file);

BrachyPlan read_brachy_plan(const DicomElements& file);

}  // namespace voxgray
