#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "commands/dose_input.hpp"
#include "commands/run/run.hpp"
#include "python/bindings/text.hpp"

/// Volumes, on their way from NumPy to the commands and back.
namespace voxgray::python {

/// An image that Python fills through a view, so that any array is converted with one copy.
struct Array {
  std::shared_ptr<StoredImage> image;
};

/// A result, and the threads that saving it keeps to.
struct Run {
  commands::Finished finished;
  int threads = 0;
};

/// From a dict of names and Arrays.
Arrays arrays_of(const nb::dict& given);

/// A case is a path, or the bytes of its JSON.
commands::CaseInput case_of(nb::handle given, const nb::dict& arrays);

/// A DoseInput, with the memory that it points into.
class HeldDose {
 public:
  /// From a path, a Run, or a pair of Arrays: the values, and the uncertainty or None. `given` must outlive
  /// it.
  HeldDose(nb::handle given, const std::string& name);
  HeldDose(const HeldDose&) = delete;
  HeldDose& operator=(const HeldDose&) = delete;

  [[nodiscard]] const commands::DoseInput& input() const { return input_; }

 private:
  Image values_, uncertainty_;
  commands::DoseInput input_;
};

/// A read-only NumPy array [z, y, x], which keeps `owner` alive.
nb::object view_of(std::span<const float> values, Index3 size, nb::handle owner);

/// A NumPy array that takes the values over.
nb::object array_of(std::vector<float> values, Index3 size);

nb::tuple tuple_of(Vec3d vector);

void bind_arrays(nb::module_& module);

}  // namespace voxgray::python
