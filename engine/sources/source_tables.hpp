#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/problem/problem.hpp"
#include "engine/sources/feeder.hpp"
#include "engine/sources/source_view.hpp"

namespace voxgray {

/// A problem's sources, made ready for transport: flat tables for the sampled ones, a Feeder for each of the
/// others, and the alias table by which a history picks among them all.
class SourceTables {
 public:
  /// With a `part`, each source keeps its share of the histories, but emits only that part's particles.
  SourceTables(std::span<const Source> sources, const Grid& grid,
               std::optional<DosePart> part = std::nullopt);

  /// `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  [[nodiscard]] SourceView view(Place&& place) const {
    return {place(emitters_), place(bins_), place(draws_), place(cells_), first_draw_};
  }
  [[nodiscard]] SourceView view() const {
    return view([](const auto& elements) { return elements.data(); });
  }

  /// Takes a range of histories through the intake, each with the particles of the source that it picks.
  void deliver(HistoryRange range, const RandomKey& key, Intake& intake) const;

  [[nodiscard]] bool has_feeders() const { return !feeders_.empty(); }
  [[nodiscard]] bool has_sealed() const { return has_sealed_; }
  /// The most that any Feeder needs.
  [[nodiscard]] std::uint32_t extra_stack() const;

 private:
  struct FedSource {
    std::uint32_t source;
    std::unique_ptr<Feeder> feeder;
  };

  std::vector<Emitter> emitters_;  // one for each source
  std::vector<SourceBin> bins_;
  std::vector<TableRange> draws_;
  std::vector<SourceCell> cells_;
  TableRange first_draw_{};
  std::vector<FedSource> feeders_;
  bool has_sampled_ = false, has_sealed_ = false;
};

}  // namespace voxgray
