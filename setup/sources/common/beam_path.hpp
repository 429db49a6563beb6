#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/vec3.hpp"
#include "engine/problem/problem.hpp"
#include "setup/case/warnings.hpp"
#include "setup/sources/common/prepared_source.hpp"

/// A phantom may lack matter that a beam really passes through: a crop may have cut off a shoulder, or
/// clearing an arm. These functions trace a source's rays through the phantom and through what was taken from
/// it.
namespace voxgray {

/// A straight line in patient coordinates.
struct Ray {
  Vec3d start, direction;
  double energy = 0;  // that it brings, with its particle's weight

  [[nodiscard]] Vec3d at(double distance) const { return start + distance * direction; }
};

/// Some hundred rays as they leave a source, all of which reach the grid.
std::vector<Ray> sample_rays(const Source& source, const Grid& grid);

/// Raises a doubt if the crop took too much matter out of the rays' way. `whose` names their source or beam.
void check_crop(const std::vector<Ray>& rays, std::string_view whose, const SourceContext& context,
                Warnings& warnings);

/// Whether there is a crop to check, so that sampling rays is worth its time.
bool needs_crop_check(const SourceContext& context);

/// Raises a doubt if clearing took too much bulky matter out of the rays' way. Clearing is meant to remove a
/// scanner's couch, which is a thin shell.
void check_clearing(const std::vector<Ray>& rays, Vec3d isocentre, std::string_view whose,
                    const SourceContext& context, Warnings& warnings);

/// For a scanner's X-rays, in place of those two. They do pass through its couch, and so all matter counts.
void check_way_of_x_rays(const Source& source, std::string_view whose, const SourceContext& context,
                         Warnings& warnings);

enum class SurfaceMatch : std::uint8_t { kFound, kInAir, kBuried };

/// Whether the patient, before any crop, has a surface near the point `skin` at which a beam is said to
/// enter.
SurfaceMatch match_surface(Vec3d skin, Vec3d towards_source, const Patient& patient);

}  // namespace voxgray
