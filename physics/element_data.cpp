#include "physics/element_data.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <mutex>
#include <stdexcept>
#include <string>

#include "physics/material.hpp"
#include "physics/particle_properties.hpp"
#include "physics/table_reader.hpp"

namespace voxgray {
namespace {

/// A place on an axis: `weight` of the way from node `index` to the next.
struct Place {
  std::size_t index;
  double weight;
};

/// Evenly spaced nodes. Values beyond the ends read as the ends.
class EvenAxis {
 public:
  EvenAxis(double first, double last, std::size_t nodes)
      : first_(first), nodes_per_unit_(static_cast<double>(nodes - 1) / (last - first)), nodes_(nodes) {}

  [[nodiscard]] std::size_t nodes() const { return nodes_; }

  [[nodiscard]] Place locate(double value) const {
    const double position =
        std::clamp((value - first_) * nodes_per_unit_, 0.0, static_cast<double>(nodes_ - 1));
    const std::size_t index = std::min(static_cast<std::size_t>(position), nodes_ - 2);
    return {index, position - static_cast<double>(index)};
  }

 private:
  double first_, nodes_per_unit_;
  std::size_t nodes_;
};

Place locate(const std::vector<double>& nodes, double value) {
  const auto above = std::upper_bound(nodes.begin() + 1, nodes.end() - 1, value);
  const double weight = (value - above[-1]) / (above[0] - above[-1]);
  return {static_cast<std::size_t>(above - nodes.begin() - 1), std::clamp(weight, 0.0, 1.0)};
}

double bilinear(const std::vector<double>& table, std::size_t columns, Place row, Place column) {
  const double* near = &table[(row.index * columns) + column.index];
  const double* far = near + columns;
  const double low = near[0] + (column.weight * (near[1] - near[0]));
  const double high = far[0] + (column.weight * (far[1] - far[0]));
  return low + (row.weight * (high - low));
}

/// The axes that all elements' bremsstrahlung and Mott tables share.
struct Grids {
  EvenAxis log_energy;
  std::vector<double> fractions;
  EvenAxis root_speed, sine;
};

const Grids& grids() {
  static const Grids decoded = [] {
    TableReader reader(TableSection::kGrids);
    const auto energies = reader.numbers();
    const auto fractions = reader.numbers();
    const auto speeds = reader.numbers();
    const auto sines = reader.numbers();
    return Grids{{std::log(energies.front()), std::log(energies.back()), energies.size()},
                 fractions,
                 {std::sqrt(speeds.front()), std::sqrt(speeds.back()), speeds.size()},
                 {sines.front(), sines.back(), sines.size()}};
  }();
  return decoded;
}

TabulatedCurve read_curve(TableReader& reader) {
  TabulatedCurve curve;
  curve.x = reader.numbers();
  curve.y = reader.numbers();
  return curve;
}

InnerShell read_inner_shell(TableReader& reader) {
  InnerShell shell;
  shell.photoelectric = read_curve(reader);
  shell.binding_energy = shell.photoelectric.x.front();

  const auto rows = reader.numbers();
  double total = 0;
  for (std::size_t i = 0; i < rows.size(); i += 5) {
    shell.transitions.push_back({.probability = rows[i],
                                 .energy = rows[i + 1],
                                 .radiative = rows[i + 2] != 0,
                                 .first_vacancy = static_cast<int>(rows[i + 3]),
                                 .second_vacancy = static_cast<int>(rows[i + 4])});
    total += rows[i];
  }
  for (Transition& transition : shell.transitions) transition.probability /= total;
  return shell;
}

std::vector<Oscillator> read_oscillators(TableReader& reader) {
  const auto rows = reader.numbers();
  std::vector<Oscillator> oscillators;
  for (std::size_t i = 0; i < rows.size(); i += 2) {
    const bool conducts = rows[i] < 0;
    oscillators.push_back({std::abs(rows[i]), rows[i + 1] * kMeVPerEv, conducts});
  }
  return oscillators;
}

struct DecodedElement {
  Element element;
  std::vector<double> bremsstrahlung;                  // by energy, then fraction
  std::array<std::vector<double>, kChargeCount> mott;  // by speed, then sine
};

/// Reads the records in the order in which data/physics/make_tables.py writes them.
DecodedElement decode(int atomic_number) {
  TableReader elements(TableSection::kElements);
  elements.skip(atomic_number - 1);
  TableReader reader = elements.records();

  DecodedElement decoded;
  Element& atom = decoded.element;
  const auto scalars = reader.numbers();
  atom.atomic_number = atomic_number;
  atom.atomic_weight = scalars[0];
  atom.mean_excitation = scalars[1] * kMeVPerEv;
  for (TabulatedCurve* curve : {&atom.coherent, &atom.incoherent, &atom.photoelectric, &atom.pair,
                                &atom.form_factor, &atom.scattering_function}) {
    *curve = read_curve(reader);
  }
  for (TableReader shells = reader.records(); !shells.at_end();) {
    atom.inner_shells.push_back(read_inner_shell(shells));
  }
  atom.oscillators = read_oscillators(reader);
  decoded.bremsstrahlung = reader.numbers();
  for (std::vector<double>& table : decoded.mott) table = reader.numbers();
  return decoded;
}

const DecodedElement& decoded_element(int atomic_number) {
  struct Slot {
    std::once_flag once;
    std::atomic<bool> is_decoded = false;  // far quicker to ask than `once`
    DecodedElement value;
  };
  static std::array<Slot, kMaxAtomicNumber> slots;

  if (atomic_number < 1 || atomic_number > kMaxAtomicNumber) {
    throw std::out_of_range(std::string("no data for atomic number ").append(std::to_string(atomic_number)));
  }
  Slot& slot = slots[atomic_number - 1];
  if (slot.is_decoded) return slot.value;
  std::call_once(slot.once, [&] { slot.value = decode(atomic_number); });
  slot.is_decoded = true;
  return slot.value;
}

}  // namespace

double TabulatedCurve::operator()(double at) const {
  const auto above = static_cast<std::size_t>(std::ranges::upper_bound(x, at) - x.begin());
  if (above == 0) return 0;
  if (above == x.size()) return y.back();

  const double x0 = x[above - 1];
  const double x1 = x[above];
  const double y0 = y[above - 1];
  const double y1 = y[above];
  if (x0 <= 0 || y0 <= 0 || y1 <= 0) return y0 + ((y1 - y0) * (at - x0) / (x1 - x0));
  return y0 * std::pow(y1 / y0, std::log(at / x0) / std::log(x1 / x0));
}

double Element::scaled_bremsstrahlung(double energy, double fraction) const {
  const Grids& axes = grids();
  return bilinear(decoded_element(atomic_number).bremsstrahlung, axes.fractions.size(),
                  axes.log_energy.locate(std::log(energy)), locate(axes.fractions, fraction));
}

double Element::mott_ratio(ParticleKind kind, double beta, double sin_half_angle) const {
  const Grids& axes = grids();
  const DecodedElement& tables = decoded_element(atomic_number);
  return bilinear(tables.mott.at(charge_index(kind)), axes.sine.nodes(),
                  axes.root_speed.locate(std::sqrt(beta)), axes.sine.locate(sin_half_angle));
}

const Element& element(int atomic_number) {
  return decoded_element(atomic_number).element;
}

}  // namespace voxgray
