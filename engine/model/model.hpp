#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/model/channel_table.hpp"
#include "engine/model/kept.hpp"
#include "engine/model/matter_tables.hpp"
#include "engine/model/settings.hpp"
#include "engine/model/tally_layout.hpp"
#include "engine/problem/problem.hpp"
#include "engine/sources/sealed_tables.hpp"
#include "engine/sources/source_tables.hpp"
#include "engine/transport/transport_view.hpp"

namespace voxgray {

/// The parts of earlier models that a later one may use again. All of them belong to one phantom and its
/// materials, and are dropped when those change.
class ModelParts {
 public:
  std::shared_ptr<const MatterTables> matter(const Problem& problem, const TableRecipe& recipe);
  std::shared_ptr<const ChannelTable> channels(const Problem& problem);

 private:
  /// Enough for the energies that one treatment alternates between.
  static constexpr std::size_t kTableSets = 4;

  void turn_to(const Problem& problem);

  std::shared_ptr<const Phantom> phantom_;
  std::vector<Material> materials_;
  Kept<FillRoles, VoxelMap, 2> maps_;  // with the track-length estimator and without
  Kept<TableRecipe, MatterTables, kTableSets> matter_;
  Kept<std::shared_ptr<const std::vector<Structure>>, ChannelTable> channels_;
};

/// A problem turned into the tables that transport reads. The tables are shared and never change, so a model
/// is cheap to copy, and a back end can tell by a table's address that it has it already.
class Model {
 public:
  /// Uses those of the parts that fit, and leaves there those that it builds. They change no bit of the
  /// model. With a `pass`, it transports only that part of the dose; see engine/backend/passes.hpp.
  Model(const Problem& problem, const TransportSettings& settings, ModelParts& parts,
        std::optional<DosePart> pass = std::nullopt);
  Model(const Problem& problem, const TransportSettings& settings, ModelParts&& none = {})
      : Model(problem, settings, none) {}

  /// `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  [[nodiscard]] TransportView view(Place&& place) const {
    TransportView view = constants_;
    matter_->place_in(view, place);
    channels_->place_in(view.channels, place);
    view.sources = sources_->view(place);
    if (sealed_) view.sealed = sealed_->view(place);
    return view;
  }
  [[nodiscard]] TransportView view() const {
    return view([](const auto& elements) { return elements.data(); });
  }

  [[nodiscard]] const SourceTables& sources() const { return *sources_; }
  /// Of a back end's tally, which holds one pass.
  [[nodiscard]] const TallyLayout& layout() const { return layout_; }

  /// Nothing else depends on the seed.
  void set_seed(std::uint64_t seed) { constants_.key = seed; }

 private:
  TallyLayout layout_;
  std::shared_ptr<const MatterTables> matter_;
  std::shared_ptr<const ChannelTable> channels_;
  std::shared_ptr<const SourceTables> sources_;
  std::shared_ptr<const SealedTables> sealed_;  // null without such a source
  TransportView constants_{};                   // the view without its tables
};

}  // namespace voxgray
