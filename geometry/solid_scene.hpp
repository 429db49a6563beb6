#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geometry/phantom.hpp"
#include "geometry/revolved_solid.hpp"
#include "geometry/solid_walk.hpp"

namespace voxgray {

/// A body's hull in the patient's coordinates: all of it lies within `radius` of the line between two points.
struct Rod {
  Vec3d start, end;
  double radius = 0;

  [[nodiscard]] double distance_from_axis(Vec3d point) const;
};

/// The solid as rays meet it.
SolidView view_of(const RevolvedSolid& solid, Fill fill = {});

/// Builds and owns the tables of a SceneView: capsules and applicators, each in its place. Many bodies may
/// share one *form*, which is a list of solids.
class SolidScene {
 public:
  /// `corner` is the origin of the view's coordinates.
  explicit SolidScene(Vec3d corner = {}) : corner_(corner) {}

  /// `fills` has an entry for each of the solids' materials. Returns the form's number.
  std::size_t add_form(std::span<const RevolvedSolid> solids, std::span<const Fill> fills);
  /// Returns the body's number. Where two overlap, the later replaces the earlier.
  std::uint32_t add_body(std::size_t form, const Pose& pose, bool stays);
  /// To be called after the last body.
  void list_neighbours();

  [[nodiscard]] const Rod& rod(std::uint32_t body) const { return rods_[body]; }
  [[nodiscard]] std::span<const std::uint32_t> staying() const { return staying_; }

  /// `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  [[nodiscard]] SceneView view(Place&& place) const {
    SceneView view = cells_;
    view.solids = place(solids_);
    view.bodies = place(bodies_);
    view.first_neighbours = staying_.empty() ? nullptr : place(first_neighbours_);
    view.neighbours = place(neighbours_);
    return view;
  }
  [[nodiscard]] SceneView view() const {
    return view([](const auto& elements) { return elements.data(); });
  }

 private:
  struct Form {
    std::uint32_t first, count;
    Hull hull;
  };

  Vec3d corner_;
  std::vector<Form> forms_;
  std::vector<SolidView> solids_;
  std::vector<BodyView> bodies_;
  std::vector<Rod> rods_;
  std::vector<std::uint32_t> staying_, first_neighbours_, neighbours_;
  SceneView cells_{};  // without its tables
};

/// The voxels whose centres lie within `margin` of a rod, by ascending index.
std::vector<std::uint32_t> voxels_near(const Rod& rod, double margin, const Grid& grid);

}  // namespace voxgray
