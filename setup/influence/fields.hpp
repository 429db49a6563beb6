#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/influence/beamlets.hpp"
#include "setup/setup.hpp"

/// Turns the beams and plans of a case into fields, and cuts those into beamlets. All functions throw
/// InputError.
namespace voxgray {

struct Cutting {
  double beamlet_width = 5;          // mm
  std::vector<std::string> targets;  // names of structures; with none, the whole fields are cut
  double margin = 0;                 // mm around the targets' shadows
  double arc_step = 10;              // degrees between the fields of an arc
};

/// Which of the case's sources a field comes from.
struct FieldOrigin {
  std::size_t source = 0;
  std::optional<int> beam_number{};  // in its plan
};

struct CutFields {
  std::vector<Field> fields;
  std::vector<FieldOrigin> origins;  // of each field
  std::vector<Beamlet> beamlets;     // by field, and then with x running fastest
  std::vector<std::string> warnings;
};

/// Refuses sources that have no field, before any file is read for them.
void check_sources_have_fields(const Case& asked);

/// `accepted` are the names of the doubts that the case accepts.
CutFields cut_fields(const Setup& setup, const Cutting& cutting, const std::vector<std::string>& accepted);

}  // namespace voxgray
