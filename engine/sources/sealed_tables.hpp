#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/problem/problem.hpp"
#include "engine/sources/sealed_view.hpp"
#include "engine/sources/traits.hpp"
#include "geometry/solid_scene.hpp"
#include "physics/photon_tables.hpp"

namespace voxgray {

/// The capsules and applicators of all a problem's sealed sources, in their places.
struct SealedScene {
  SealedScene(std::span<const Source> sources, const Grid& grid);

  SolidScene scene;
  std::vector<Material> materials;            // of the solids, after water
  std::vector<std::uint32_t> first_bodies{};  // for each source, that of its first dwell

 private:
  std::size_t form_of(const Assembly& assembly);

  std::vector<const Assembly*> forms_;
};

/// Builds and owns what a SealedView reads.
class SealedTables {
 public:
  SealedTables(const Problem& problem, double photon_cutoff);

  /// `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  [[nodiscard]] SealedView view(Place&& place) const {
    SealedView view = constants_;
    view.sources = place(sources_);
    view.dwells = place(dwells_);
    view.lines = place(lines_);
    view.rings = place(rings_);
    view.scene = bodies_.scene.view(place);
    view.tissue.marks = place(marks_);
    view.tissue.entries = place(factors_);
    view.photons = photons_.view(place);
    return view;
  }

 private:
  CapsuleView add_capsule(const Capsule& capsule);
  void add_dwells(const Sealed& sealed, std::uint32_t first_body);
  void add_tissue_factors(const Grid& grid);

  SealedScene bodies_;
  PhotonTables photons_;
  std::vector<SealedSourceView> sources_;
  std::vector<DwellView> dwells_;
  std::vector<SourceBin> lines_;
  std::vector<ActiveRing> rings_;
  std::vector<std::uint32_t> marks_;
  std::vector<TissueFactors::Entry> factors_;
  SealedView constants_{};
};

SourceTraits sealed_traits(const Sealed& sealed);

}  // namespace voxgray
