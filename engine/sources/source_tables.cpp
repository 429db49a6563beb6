#include "engine/sources/source_tables.hpp"

#include <algorithm>
#include <cstddef>

#include "core/assert.hpp"
#include "engine/sources/emissions.hpp"
#include "engine/sources/kinds.hpp"
#include "engine/sources/traits.hpp"

namespace voxgray {
namespace {

/// The bins of one draw, before they get their alias table.
struct Lottery {
  std::vector<SourceBin> bins;
  std::vector<double> probabilities;

  /// What the group's yields lack of one goes to a bin without energy, which stands for no particle.
  void add(std::span<const Emission> group, double weight, std::size_t emitter) {
    const auto add_bin = [&](const Emission& emission) {
      bins.push_back({static_cast<float>(emission.low),
                      static_cast<float>(emission.high - emission.low),
                      {},
                      static_cast<std::uint16_t>(emitter),
                      emission.particle});
      probabilities.push_back(weight * emission.yield);
    };
    Emission nothing{.yield = 1};
    for (const Emission& emission : group) {
      add_bin(emission);
      nothing.yield -= emission.yield;
    }
    constexpr double kRounding = 1e-10;
    if (nothing.yield > kRounding) add_bin(nothing);
  }

  TableRange append_to(std::vector<SourceBin>& table) {
    const std::vector<AliasColumn> columns = make_alias_table(probabilities);
    const auto first = static_cast<std::uint32_t>(table.size());
    for (std::size_t i = 0; i < bins.size(); ++i) {
      bins[i].column = {columns[i].keep, first + columns[i].alias};
      table.push_back(bins[i]);
    }
    return {first, static_cast<std::uint32_t>(bins.size())};
  }
};

}  // namespace

SourceTables::SourceTables(std::span<const Source> sources, const Grid& grid, std::optional<DosePart> part) {
  VOXGRAY_ASSERT(!sources.empty() && sources.size() <= UINT16_MAX);
  Lottery first_draw;
  for (const Source& source : sources) {
    const auto number = static_cast<std::uint32_t>(emitters_.size());
    const auto add_sampled = [&](const SampledKind auto& kind) {
      has_sampled_ = true;
      auto [emitter, cells] = make_emitter(kind, grid);
      emitter.cells = {static_cast<std::uint32_t>(cells_.size()), static_cast<std::uint32_t>(cells.size())};
      cells_.insert(cells_.end(), cells.begin(), cells.end());
      std::vector<std::vector<Emission>> groups = emission_groups(source, part);
      if (groups.empty()) groups.emplace_back();  // its histories have no particle
      first_draw.add(groups.front(), source.weight, number);
      emitter.draws = {static_cast<std::uint32_t>(draws_.size()),
                       static_cast<std::uint32_t>(groups.size() - 1)};
      for (const std::vector<Emission>& group : std::span(groups).subspan(1)) {
        Lottery draw;
        draw.add(group, 1, number);
        draws_.push_back(draw.append_to(bins_));
      }
      return emitter;
    };
    // To transport's own sampling, any other source is a pencil beam that emits nothing.
    const auto add_empty = [&] {
      first_draw.add({}, source.weight, number);
      Emitter pencil{};
      pencil.shape = Emitter::Shape::kParallel;
      pencil.axis = {0, 0, 1};
      return pencil;
    };
    const auto add_fed = [&](const FedKind auto& kind) {
      if (!part || *part == part_of_fed(source)) feeders_.push_back({number, make_feeder(kind, grid)});
      return add_empty();
    };
    const auto add_sealed = [&](const Sealed& /*kind*/) {
      has_sealed_ = part != DosePart::kElectron;
      return add_empty();
    };
    emitters_.push_back(visit_kind(source, add_sampled, add_fed, add_sealed));
  }
  first_draw_ = first_draw.append_to(bins_);
}

void SourceTables::deliver(HistoryRange range, const RandomKey& key, Intake& intake) const {
  if (has_sampled_) intake.take_sampled(range);
  if (has_sealed_) intake.take_sealed(range);
  for (const auto& [source, feeder] : feeders_)
    feeder->feed(range, {bins_.data(), first_draw_, source, key}, intake);
}

std::uint32_t SourceTables::extra_stack() const {
  std::uint32_t most = 0;
  for (const FedSource& each : feeders_) most = std::max(most, each.feeder->extra_stack());
  return most;
}

}  // namespace voxgray
