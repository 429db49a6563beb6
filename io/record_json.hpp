#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "core/vec3.hpp"
#include "io/input.hpp"

/// What the writers of run.json share.
namespace voxgray {

using Json = nlohmann::ordered_json;

template <class T>
Json list(Vector3<T> vector) {
  return {vector.x, vector.y, vector.z};
}

inline std::string record_text(const Json& json) {
  // A file's name in a warning need not be UTF-8, and must not cost the result.
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

/// Absolute.
std::string path_text(const std::filesystem::path& path);

/// The resolved input's sources.
Json sources_json(const Input& input);

/// The fields of run.json for activity images, and for what lies in the structures.
Json activity_record(const Input& input);

void add_phase_space_keys(Json& json, const Input& input);
void add_plan_keys(Json& json, const PlanRecipe& recipe);
Json linac_json(const LinacModel& model);

/// The fields of run.json for a phase space or a plan.
Json beam_record(const Input& input);

/// The fields of run.json that follow from the input alone.
Json input_record(const Input& input);

}  // namespace voxgray
