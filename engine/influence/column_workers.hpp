#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/backend/backend.hpp"
#include "engine/influence/field_tables.hpp"
#include "engine/influence/influence.hpp"

namespace voxgray {

/// The back ends of a matrix. Each calculates whole columns, on a thread of its own.
class ColumnWorkers {
 public:
  /// The problem must outlive the object.
  ColumnWorkers(const InfluenceProblem& influence, const TransportSettings& settings,
                const DeviceInfo& device);

  [[nodiscard]] std::size_t count() const { return workers_.size(); }

  /// The columns of those beamlets, in their order. They are incomplete if `stop` is called meanwhile.
  std::vector<Column> run(std::span<const std::size_t> beamlets);

  [[nodiscard]] ColumnFigures figures(std::size_t beamlet, const Column& column) const;

  /// These two may be called from another thread, during a run.
  [[nodiscard]] std::uint64_t histories_done() const { return done_; }
  void stop() { stopped_ = true; }

 private:
  struct Worker {
    std::unique_ptr<Backend> backend;
    std::uint64_t batch = 0;  // the size of its next one
  };

  void start_on_gpu(int gpu);
  Column calculate(Worker& worker, std::size_t beamlet);
  [[nodiscard]] double histories_of(std::size_t beamlet) const;
  [[nodiscard]] ColumnRule rule_for(std::size_t beamlet) const;
  void check_energy(const Column& column) const;

  const InfluenceProblem& influence_;
  TransportSettings settings_;
  Model model_;
  double history_energy_;  // MeV, the most that one brings
  double mev_per_unit_;    // of the tally
  std::vector<std::unique_ptr<const FieldTables>> fields_;
  std::vector<double> densities_;  // of the phantom's fills
  std::vector<Worker> workers_;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace voxgray
