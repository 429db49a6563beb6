#pragma once

#include <string>

/// Finds out which graphics cards can be used. A build without CUDA finds none, and says so.
namespace voxgray {

struct GpuSearch {
  bool usable = false;
  std::string text;       // the card's name, or why there is none to use
  std::string details{};  // of a card that is there: its compute capability and memory
};

/// The visible cards, usable or not.
int gpu_count();

/// Starts the driver on that card, which takes a few tenths of a second the first time.
GpuSearch find_gpu(int number = 0);

/// Gives up all that this process has on the card, as its exit would, which takes about as long as starting.
/// That includes what other libraries have there, so it is only for a program that knows of none.
void leave_gpu(int number);

}  // namespace voxgray
