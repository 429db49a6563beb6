#pragma once

#include <string>

#include "engine/simulation.hpp"

namespace voxgray {

/// "4.2 s", "3 min 20 s" or "2 h 5 min".
std::string duration_text(double seconds);

/// One line on the standard error, redrawn in place and wiped at the end. Silent unless that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(const Progress& progress);

 private:
  bool enabled_;
  double next_seconds_ = 0;
};

}  // namespace voxgray
