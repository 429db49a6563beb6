#pragma once

#include <cstddef>
#include <vector>

#include "engine/problem.hpp"
#include "io/input.hpp"
#include "io/json_node.hpp"
#include "physics/material.hpp"

/// The readers of the input's sections, and the limits that they share. docs/input.md and the schema in
/// data/schema state the same limits.
namespace voxgray {

inline constexpr std::size_t kMaxMaterials = 255;
inline constexpr Range kCoordinateRange{-1e5, 1e5};
inline constexpr Range kLengthRange{1e-6, 1e5};
/// From under hydrogen gas to over osmium, so that kg/m³ is refused.
inline constexpr Range kDensityRange{1e-5, 25};

/// The user's own materials; none if the section is missing.
std::vector<Material> read_materials(const JsonNode& node);

/// The user's material of that name, else the built-in one.
Material find_material(const JsonNode& name, const std::vector<Material>& own);

PhantomRecipe read_phantom(const JsonNode& node, const std::vector<Material>& own);

std::vector<Source> read_sources(const JsonNode& node);

}  // namespace voxgray
