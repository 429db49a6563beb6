#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

namespace voxgray::python {

namespace nb = nanobind;

/// A path or a header may hold bytes that are not UTF-8. Those are shown as escapes.
inline nb::str text_of(std::string_view bytes) {
  PyObject* text =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "backslashreplace");
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

template <class Texts>
nb::list texts_of(const Texts& texts) {
  nb::list list;
  for (const std::string& each : texts) list.append(text_of(each));
  return list;
}

/// Of TextRows: a list of (label, text).
template <class Rows>
nb::list rows_of(const Rows& rows) {
  nb::list list;
  for (const auto& [label, text] : rows) list.append(nb::make_tuple(text_of(label), text_of(text)));
  return list;
}

}  // namespace voxgray::python
