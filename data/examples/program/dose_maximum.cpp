// Runs an input through the library, and prints the highest dose.
#include <algorithm>
#include <exception>
#include <iostream>
#include <string>
#include <voxgray/voxgray.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: dose_maximum INPUT.json HISTORIES\n";
    return 2;
  }
  voxgray::Options options;
  options.histories = std::stoull(argv[2]);
  const voxgray::Result result = voxgray::run_file(argv[1], options);
  for (const std::string& warning : result.warnings) std::cerr << "warning: " << warning << '\n';
  const auto voxel = std::max_element(result.dose.begin(), result.dose.end()) - result.dose.begin();
  std::cout << result.dose[voxel] << ' ' << result.dose_unit << ", within " << 100 * result.uncertainty[voxel]
            << " %\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
