#pragma once

#include <vector>

#include "input/language/locator.hpp"
#include "setup/case/patient_case.hpp"

/// The sections `phantom`, `materials` and `structures` of the input language, each with its reader and its
/// writer. The readers check keys, types and ranges, and throw InputError. The schema in data/schema states
/// the same limits, and a test compares the two.
namespace voxgray {

PaintedPhantom read_painted_phantom(const JsonNode& node);
Json phantom_json(const PaintedPhantom& phantom);

ImagePhantom read_ct_phantom(const JsonNode& node, const Locator& locator);
ImagePhantom read_map_phantom(const JsonNode& node, const Locator& locator);
Json phantom_json(const ImagePhantom& ct);
/// The keys that only a label map or a map of densities has.
Json map_json(const ImagePhantom& map);

CalibrationCase read_calibration(const JsonNode& node, const Locator& locator);

/// The keys `spacing_mm` and `crop`.
void read_resampling(const JsonNode& node, ImagePhantom& phantom);

std::vector<MaterialCase> read_materials(const JsonNode& node);
/// For a part of a source. It is one of `own` or a built-in one, at the fill's density if that has one.
Material read_part_material(const JsonNode& part, const std::vector<MaterialCase>& own);
/// The same as an entry of `materials`, without the I-value, which photons do not need.
Json part_material_json(const Material& material);
Json materials_json(const std::vector<MaterialCase>& materials);

StructuresCase read_structures(const JsonNode& node, const Locator& locator);
Json structures_json(const StructuresCase& structures);
OverrideCase read_override(const JsonNode& node);
Json override_json(const OverrideCase& change);

Name read_material_name(const JsonNode& node);

/// The keys `material` and `density_g_cm3` of an object.
FillCase read_fill(const JsonNode& node);
void add_fill(Json& json, const FillCase& fill);

}  // namespace voxgray
