#include "python/bindings/arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>

#include <array>
#include <utility>

#include "engine/memory.hpp"
#include "formats/image/image_header.hpp"
#include "python/bindings/keywords.hpp"

namespace voxgray::python {
namespace {

using Triple = std::array<double, 3>;

Vec3d vector_of(const Triple& triple) {
  return {triple[0], triple[1], triple[2]};
}

template <class Value>
nb::object volume_at(Value* values, Index3 size, nb::handle owner) {
  const auto [x, y, z] = vector_cast<std::size_t>(size);
  return nb::cast(nb::ndarray<nb::numpy, Value>(values, {z, y, x}, owner));
}

Array blank_array(const std::string& name, const std::array<std::size_t, 3>& size, const Triple& origin,
                  const std::array<Triple, 3>& steps, const std::string& unit) {
  auto image = std::make_shared<StoredImage>(sized_image(size, 1, name));
  image->origin = vector_of(origin);
  image->steps = {vector_of(steps[0]), vector_of(steps[1]), vector_of(steps[2])};
  image->unit = unit;
  check_placement(*image, name);
  require_memory(sizeof(float) * image->voxel_count(), name);
  image->values.resize(image->voxel_count());
  return {std::move(image)};
}

}  // namespace

Arrays arrays_of(const nb::dict& given) {
  Arrays arrays;
  for (const auto [name, array] : given)
    arrays.emplace(nb::cast<std::string>(name), nb::cast<const Array&>(array).image);
  return arrays;
}

commands::CaseInput case_of(nb::handle given, const nb::dict& arrays) {
  if (!nb::isinstance<nb::bytes>(given)) return {path_of("case", given)};
  return {commands::JsonText{nb::borrow<nb::bytes>(given).c_str()}, arrays_of(arrays)};
}

HeldDose::HeldDose(nb::handle given, const std::string& name) {
  if (nb::isinstance<Run>(given)) {
    const Outcome& outcome = nb::cast<const Run&>(given).finished.outcome;
    input_ = commands::DoseArrays{name,
                                  outcome.description.phantom->grid,
                                  outcome.result.dose,
                                  outcome.result.uncertainty,
                                  outcome.description.unit_name(),
                                  &outcome};
  } else if (nb::isinstance<nb::tuple>(given)) {
    const nb::object values = given[0], uncertainty = given[1];
    values_ = aligned_image(*nb::cast<const Array&>(values).image, name);
    if (!uncertainty.is_none())
      uncertainty_ = aligned_image(*nb::cast<const Array&>(uncertainty).image, name);
    input_ = commands::DoseArrays{name, values_.grid, values_.values, uncertainty_.values, values_.unit};
  } else {
    input_ = path_of(name, given);
  }
}

nb::object view_of(std::span<const float> values, Index3 size, nb::handle owner) {
  return volume_at(values.data(), size, owner);
}

nb::object array_of(std::vector<float> values, Index3 size) {
  auto kept = std::make_unique<std::vector<float>>(std::move(values));
  const nb::capsule owner(kept.get(),
                          [](void* vector) noexcept { delete static_cast<std::vector<float>*>(vector); });
  return volume_at(kept.release()->data(), size, owner);
}

nb::tuple tuple_of(Vec3d vector) {
  return nb::make_tuple(vector.x, vector.y, vector.z);
}

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array").def_prop_ro("values", [](const Array& array) {
    return volume_at(array.image->values.data(), array.image->size, nb::find(array));
  });
  module.def("blank_array", blank_array);
}

}  // namespace voxgray::python
