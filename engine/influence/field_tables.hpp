#pragma once

#include <memory>

#include "engine/influence/beamlets.hpp"
#include "engine/sources/feeder.hpp"

namespace voxgray {

/// A field, made ready for one grid. Several threads may use it at once.
class FieldTables {
 public:
  static std::unique_ptr<const FieldTables> of(const Field& field, const Grid& grid);
  virtual ~FieldTables() = default;

  /// The histories that a beamlet stands for, if it has the weight 1.
  [[nodiscard]] virtual double histories(const Window& window) const = 0;

  [[nodiscard]] virtual Sampler sampler(const Window& window, Intake& intake) const = 0;
};

class BeamletFeeder final : public Feeder {
 public:
  BeamletFeeder(const FieldTables& tables, Window window) : tables_(tables), window_(window) {}

  void feed(HistoryRange range, const Share& share, Intake& intake) const override {
    intake.take_drawn(range, share, tables_.sampler(window_, intake));
  }

 private:
  const FieldTables& tables_;
  Window window_;
};

}  // namespace voxgray
