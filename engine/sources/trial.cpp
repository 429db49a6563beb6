#include "engine/sources/trial.hpp"

#include <algorithm>

#include "engine/sources/source_tables.hpp"
#include "engine/sources/traits.hpp"

namespace voxgray {
namespace {

/// Stands in for a back end.
class Trial final : public Intake {
 public:
  Trial(const SourceView& sources, const std::function<bool(const Particle&)>& go_on)
      : sources_(sources), go_on_(go_on) {}

  [[nodiscard]] bool wants_more(std::uint64_t trials) const { return !stopped_ && listed_ < trials; }

  void take_sampled(HistoryRange range) override {
    const RandomKey key(0);
    for (std::uint64_t history = range.first; history < range.end() && !stopped_; ++history) {
      HistoryStream stream{history};
      show(sources_.sample(stream.next(key), stream, key, [&](const Particle& other) { show(other); }));
    }
  }

  /// They start inside the phantom, and point nowhere in particular.
  void take_sealed(HistoryRange /*range*/) override {}

  void take_drawn(HistoryRange range, const Share& share, const Sampler& sampler) override {
    for (std::uint64_t history = range.first; history < range.end() && !stopped_; ++history)
      show(std::visit([&](const auto& view) { return view.sample(history, share.key); }, sampler));
  }

  void take_listed(const ParticleGroups& groups, std::uint64_t /*first_stream*/,
                   std::uint32_t /*uses*/) override {
    for (const Particle& particle : groups.particles) show(particle);
    listed_ += groups.particles.size();
  }

 private:
  void show(const Particle& particle) {
    if (!stopped_ && particle.energy > 0) stopped_ = !go_on_(particle);
  }

  SourceView sources_;
  const std::function<bool(const Particle&)>& go_on_;
  bool stopped_ = false;
  std::uint64_t listed_ = 0;
};

/// What leaks from a head, or is scattered in a wedge, goes everywhere. It would hide a beam that misses its
/// phantom. Other sources have nothing to leave out.
std::optional<Source> without_stray_photons(const Source& source) {
  if (!std::holds_alternative<Plan>(source.shape)) return std::nullopt;
  Source aimed = source;
  Plan& plan = std::get<Plan>(aimed.shape);
  for (Linac& linac : plan.linacs) linac.leakage = {};
  for (PlanBeam& beam : plan.beams) beam.wedge.reset();
  return aimed;
}

}  // namespace

void try_particles(const Source& source, const Grid& grid, std::uint64_t trials,
                   const std::function<bool(const Particle&)>& go_on) {
  const std::optional<Source> aimed = without_stray_photons(source);
  const SourceTables tables({aimed ? &*aimed : &source, 1}, grid);
  Trial trial(tables.view(), go_on);
  const std::uint64_t end = traits_of(source).recorded_histories.value_or(trials);
  // The ranges double, so that little of a file is read when its first particles are enough.
  for (HistoryRange range{0, 1024}; range.first < end && trial.wants_more(trials);
       range = {range.end(), 2 * range.count}) {
    tables.deliver({range.first, std::min(range.count, end - range.first)}, 0, trial);
  }
}

}  // namespace voxgray
