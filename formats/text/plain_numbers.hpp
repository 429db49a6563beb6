#pragma once

#include <clocale>
#include <new>

namespace voxgray {

/// While one lives, its thread reads and prints numbers with a decimal point. std::stod and the C libraries
/// behind the image formats follow the locale, which the program that hosts us may have set, as Qt does. With
/// a decimal comma they would read a spacing of 2.5 as 2.
class PlainNumbers {
 public:
  PlainNumbers() {
    if (plain_ == nullptr) throw std::bad_alloc();
    earlier_ = ::uselocale(plain_);
  }
  ~PlainNumbers() {
    ::uselocale(earlier_);
    ::freelocale(plain_);
  }
  PlainNumbers(const PlainNumbers&) = delete;
  PlainNumbers& operator=(const PlainNumbers&) = delete;

 private:
  locale_t plain_ = ::newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t earlier_ = nullptr;
};

}  // namespace voxgray
