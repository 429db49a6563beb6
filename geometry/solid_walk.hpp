#pragma once

#include <cmath>
#include <cstdint>

#include "geometry/voxel_walk.hpp"

/// Movement through solids of revolution, for both processors. SolidScene owns the tables.
///
/// Every solid is convex, so a ray is inside it for one span of distances. A walk keeps its ray, and advances
/// only the distance, from one end of a span to the next. It finds the same spans each time, so rounding can
/// neither lose a face nor cross one twice, even in a coating of a micrometre.
namespace voxgray {

/// In mm from the grid's corner, or in a body's own coordinates.
struct SolidRay {
  Vec3 start, direction;
};

/// With h = z - middle, the solid is x² + y² ≤ a + bh + ch² for |h| ≤ half_length. A frustum has c ≥ 0, and a
/// sphere c = -1.
struct alignas(16) SolidView {
  float middle, half_length;
  float a, b, c;
  float mass_per_mm;  // g/cm² in a path of 1 mm
  int material;
  bool is_sector;
  float first_x, first_y, second_x, second_y;  // the normals of a sector's two faces, which point inwards

  /// The span is empty unless enter < leave. It may begin behind the ray's start.
  [[nodiscard]] HOST_DEVICE RaySpan span(const SolidRay& ray) const {
    // Distances are taken from the ray's point nearest to the solid, where a float resolves it best.
    const Vec3 d = ray.direction;
    const Vec3 start{ray.start.x, ray.start.y, ray.start.z - middle};
    const float nearest = -dot(start, d);
    const Vec3 p = start + nearest * d;

    const float slowness = 1.0f / (d.z == 0 ? kLeastVelocity : d.z);
    const float to_low = (-half_length - p.z) * slowness;
    const float to_high = (half_length - p.z) * slowness;
    RaySpan inside{smaller(to_low, to_high), larger(to_low, to_high)};
    clip_to_surface(p, d, inside);
    if (is_sector) [[unlikely]] {
      clip_to_side(first_x * p.x + first_y * p.y, first_x * d.x + first_y * d.y, inside);
      clip_to_side(second_x * p.x + second_y * p.y, second_x * d.x + second_y * d.y, inside);
    }
    return {nearest + inside.enter, nearest + inside.leave};
  }

 private:
  /// Keeps the distances t with At² + 2Bt + C ≤ 0.
  HOST_DEVICE void clip_to_surface(Vec3 p, Vec3 d, RaySpan& inside) const {
    const float quadratic = d.x * d.x + d.y * d.y - c * d.z * d.z;
    const float linear = p.x * d.x + p.y * d.y - (0.5f * b + c * p.z) * d.z;
    const float constant = p.x * p.x + p.y * p.y - (a + (b + c * p.z) * p.z);
    const float discriminant = linear * linear - quadratic * constant;
    if (!(discriminant > 0)) {
      if (constant > 0) inside.leave = inside.enter;
      return;
    }
    const float q = -(linear + with_sign_of(std::sqrt(discriminant), linear));  // so that nothing cancels
    const float one_root = q / (quadratic == 0 ? kLeastVelocity : quadratic);
    const float low = smaller(one_root, constant / q);
    const float high = larger(one_root, constant / q);
    if (quadratic >= 0) {
      inside = {larger(inside.enter, low), smaller(inside.leave, high)};
    } else if (b * d.z > 0) {  // steeper than a cone's side, and towards its wide end
      inside.enter = larger(inside.enter, high);
    } else {
      inside.leave = smaller(inside.leave, low);
    }
  }

  /// Keeps those with height + t × rise ≥ 0.
  HOST_DEVICE static void clip_to_side(float height, float rise, RaySpan& inside) {
    const float crossing = -height / (rise == 0 ? kLeastVelocity : rise);
    if (rise >= 0) {
      inside.enter = larger(inside.enter, crossing);
    } else {
      inside.leave = smaller(inside.leave, crossing);
    }
  }
};

/// A stretch of a ray that lies in one solid, or in none.
struct Passage {
  const SolidView* solid;  // null in tissue
  float end;               // distance along the ray
};

/// A capsule or an applicator in its place.
struct alignas(16) BodyView {
  Vec3 centre;  // of a sphere that holds it
  float squared_radius;
  Vec3 origin, first, second, axis;
  std::uint32_t hull;  // its place among the solids; the body's own follow it
  std::uint32_t solid_count;

  [[nodiscard]] HOST_DEVICE Vec3 to_own(Vec3 vector) const {
    return {dot(vector, first), dot(vector, second), dot(vector, axis)};
  }
  [[nodiscard]] HOST_DEVICE Vec3 to_grid(Vec3 own) const {
    return origin + own.x * first + own.y * second + own.z * axis;
  }

  /// Shortens a passage, which begins at the distance `from` and has no solid yet, to the body's next face.
  /// If it begins inside the body, it gets that solid.
  HOST_DEVICE void meet(const SolidView* solids, const SolidRay& ray, float from, Passage& passage) const {
    const Vec3 to_centre = centre - ray.start;
    const Vec3 miss = to_centre - clamped(dot(to_centre, ray.direction), from, passage.end) * ray.direction;
    if (dot(miss, miss) > squared_radius) return;
    const SolidRay own{to_own(ray.start - origin), to_own(ray.direction)};
    const RaySpan whole = solids[hull].span(own);
    if (!(larger(whole.enter, from) < smaller(whole.leave, passage.end))) return;
    VOXGRAY_KEEP_LOOP
    for (const SolidView* solid = solids + hull + solid_count; solid != solids + hull; --solid) {
      const RaySpan span = solid->span(own);
      if (!(larger(span.enter, from) < span.leave)) continue;
      if (span.enter <= from) {
        passage = {solid, smaller(passage.end, span.leave)};
        return;
      }
      passage.end = smaller(passage.end, span.enter);
    }
  }
};

/// The distance from a point to a box; zero inside.
HOST_DEVICE float distance_to_box(Vec3 point, Vec3 low, Vec3 high) {
  const Vec3 nearest{clamped(point.x, low.x, high.x), clamped(point.y, low.y, high.y),
                     clamped(point.z, low.z, high.z)};
  return norm(point - nearest);
}

/// All bodies. Those that *stay* are there for every photon, and an afterloader's capsule only for its own.
///
/// A box around those that stay is cut into cells, and each cell lists the bodies within `reach` of it. So a
/// passage of up to that length needs one list, wherever it goes.
struct SceneView {
  static constexpr std::uint32_t kNoBody = UINT32_MAX;

  const SolidView* solids;
  const BodyView* bodies;
  const std::uint32_t* first_neighbours;  // [cell + 1]; null if no body stays
  const std::uint32_t* neighbours;        // the later bodies first
  Vec3 low, high;                         // of the box
  float inverse_side, reach;
  std::uint32_t stride_y, stride_z;

  /// The passage that begins at the distance `from`, and ends at `until` or sooner. `visitor` is a body that
  /// is there besides those that stay, and replaces them where it overlaps them.
  [[nodiscard]] HOST_DEVICE Passage passage(const SolidRay& ray, float from, float until,
                                            std::uint32_t visitor) const {
    Passage found{nullptr, until};
    if (visitor != kNoBody) bodies[visitor].meet(solids, ray, from, found);
    if (found.solid != nullptr || first_neighbours == nullptr) return found;

    const Vec3 place = ray.start + from * ray.direction;
    const float outside = distance_to_box(place, low, high);
    found.end = smaller(found.end, from + outside + reach);
    if (outside > 0) return found;
    const auto cell = vector_cast<std::uint32_t>(inverse_side * (place - low));
    const std::uint32_t* first = first_neighbours + (cell.x + stride_y * cell.y + stride_z * cell.z);
    const std::uint32_t end = read_only(first[1]);
    VOXGRAY_KEEP_LOOP
    for (std::uint32_t i = read_only(first[0]); i < end && found.solid == nullptr; ++i)
      bodies[read_only(neighbours[i])].meet(solids, ray, from, found);
    return found;
  }
};

}  // namespace voxgray
