#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <G4SystemOfUnits.hh>
#include <G4ThreeVector.hh>

/// Energy per history on the bins of a .3ddose file. The problem and the bins must be symmetric in x and in
/// y: each deposit is shared among its four mirror images, so mirrored bins hold the same number.
class BinTally {
 public:
  explicit BinTally(const std::string& path) {
    std::ifstream file(path);
    std::array<std::size_t, 3> counts{};
    file >> counts[0] >> counts[1] >> counts[2];
    for (int axis = 0; axis < 3; ++axis) {
      edges_[axis].resize(counts[axis] + 1);
      for (double& edge : edges_[axis]) {
        file >> edge;
        edge *= cm;
      }
    }
    if (!file) throw std::runtime_error(path + ": cannot read the bin edges");
    for (const auto& side : {edges_[0], edges_[1]}) {
      if (!std::equal(side.begin(), side.end(), side.rbegin(), [](double a, double b) { return a == -b; })) {
        throw std::runtime_error(path + ": the bins are not symmetric in x and y");
      }
    }
    bins_.resize(counts[0] * counts[1] * counts[2]);
  }

  [[nodiscard]] const std::vector<double>& edges(int axis) const { return edges_[axis]; }

  [[nodiscard]] double distance_to_edge(const G4ThreeVector& point) const {
    double distance = std::numeric_limits<double>::max();
    for (int axis = 0; axis < 3; ++axis) {
      const std::size_t i = index(axis, point[axis]);
      distance = std::min({distance, point[axis] - edges_[axis][i], edges_[axis][i + 1] - point[axis]});
    }
    return distance;
  }

  void deposit(const G4ThreeVector& point, double energy) {
    const std::size_t i = index(0, point.x());
    const std::size_t j = index(1, point.y());
    const std::size_t k = index(2, point.z());
    for (const std::size_t x : {i, count(0) - 1 - i}) {
      for (const std::size_t y : {j, count(1) - 1 - j}) {
        Bin& bin = bins_[(((k * count(1)) + y) * count(0)) + x];
        if (bin.history == 0) touched_.push_back(&bin);
        bin.history += energy / 4;
      }
    }
  }

  void end_history() {
    for (Bin* bin : touched_) {
      bin->sum += bin->history;
      bin->squares += bin->history * bin->history;
      bin->history = 0;
    }
    touched_.clear();
    ++histories_;
  }

  /// Gy per history and relative standard uncertainties. `density_at` maps a depth to a density.
  void write_3ddose(const std::string& path, const auto& density_at) const {
    std::ofstream file(path);
    file << count(0) << ' ' << count(1) << ' ' << count(2) << '\n';
    for (const auto& axis : edges_)
      write_line(file, axis.size(), [&](std::size_t i) { return axis[i] / cm; });

    file.precision(5);
    write_line(file, bins_.size(), [&](std::size_t bin) {
      const std::size_t k = bin / (count(0) * count(1));
      const double volume = width(0, bin % count(0)) * width(1, bin / count(0) % count(1)) * width(2, k);
      return bins_[bin].sum / histories_ / (volume * density_at(edges_[2][k] + (width(2, k) / 2))) / gray;
    });
    file.precision(3);
    write_line(file, bins_.size(), [&](std::size_t bin) {
      const Bin& b = bins_[bin];
      return b.sum > 0 ? std::sqrt(((histories_ * b.squares / (b.sum * b.sum)) - 1) / (histories_ - 1)) : 1.0;
    });
    if (!file.flush()) throw std::runtime_error(path + ": cannot write");
  }

 private:
  struct Bin {
    double history = 0, sum = 0, squares = 0;
  };

  static void write_line(std::ostream& file, std::size_t size, const auto& value) {
    for (std::size_t i = 0; i < size; ++i) file << value(i) << (i + 1 < size ? ' ' : '\n');
  }

  [[nodiscard]] std::size_t count(int axis) const { return edges_[axis].size() - 1; }
  [[nodiscard]] double width(int axis, std::size_t i) const { return edges_[axis][i + 1] - edges_[axis][i]; }
  [[nodiscard]] std::size_t index(int axis, double position) const {
    const auto& edges = edges_[axis];
    return std::upper_bound(edges.begin() + 1, edges.end() - 1, position) - edges.begin() - 1;
  }

  std::array<std::vector<double>, 3> edges_;
  std::vector<Bin> bins_;
  std::vector<Bin*> touched_;
  double histories_ = 0;
};
