#pragma once

#include <cstdint>
#include <type_traits>

#include "core/lane_registers.hpp"
#include "core/math.hpp"
#include "core/numbers.hpp"

/// Packs of numbers for the CPU's vector instructions; core/numbers.hpp tells how transport uses them.
///
/// Every operation gives in each lane the very bits that it gives for a single value. None is approximate,
/// and the build forbids the compiler to fuse a product with a sum.
namespace voxgray {
inline namespace VOXGRAY_LANES_NAMESPACE {

/// A pack is two registers. An event is a long chain in which each result waits for the one before, and the
/// processor works on one register's chain while the other's waits.
inline constexpr int kLanes = 2 * registers::kWidth;

/// A T in each lane. T is float, int, std::uint32_t, bool, or an enumeration of 32 bits.
template <class T>
struct Lanes {
  static constexpr bool kIsMask = std::is_same_v<T, bool>;
  static_assert(kIsMask || sizeof(T) == 4);
  using Register = std::conditional_t<
      std::is_same_v<T, float>, registers::Floats,
      std::conditional_t<kIsMask || std::is_same_v<T, int>, registers::Ints, registers::Words>>;

  Register low, high;

  Lanes() = default;
  Lanes(Register first, Register second) : low(first), high(second) {}

  /// The same value in all lanes. It converts, so that formulas can mix packs with constants.
  Lanes(T value) {
    std::uint32_t bits = 0;
    if constexpr (kIsMask) {
      bits = value ? UINT32_MAX : 0;
    } else {
      bits = __builtin_bit_cast(std::uint32_t, value);
    }
    low = high = Register(registers::Words{} + bits);
  }

  /// As static_cast does. A float must lie within the range of int, and be positive to become a word.
  template <class From>
  explicit Lanes(Lanes<From> from) : low(converted<From>(from.low)), high(converted<From>(from.high)) {}

  friend Lanes operator+(Lanes a, Lanes b) { return {a.low + b.low, a.high + b.high}; }
  friend Lanes operator-(Lanes a, Lanes b) { return {a.low - b.low, a.high - b.high}; }
  friend Lanes operator*(Lanes a, Lanes b) { return {a.low * b.low, a.high * b.high}; }
  friend Lanes operator/(Lanes a, Lanes b) { return {a.low / b.low, a.high / b.high}; }
  friend Lanes operator%(Lanes a, Lanes b) { return {a.low % b.low, a.high % b.high}; }
  friend Lanes operator&(Lanes a, Lanes b) { return {a.low & b.low, a.high & b.high}; }
  friend Lanes operator|(Lanes a, Lanes b) { return {a.low | b.low, a.high | b.high}; }
  friend Lanes operator^(Lanes a, Lanes b) { return {a.low ^ b.low, a.high ^ b.high}; }
  friend Lanes operator<<(Lanes a, int bits) { return {a.low << bits, a.high << bits}; }
  friend Lanes operator>>(Lanes a, int bits) { return {a.low >> bits, a.high >> bits}; }
  Lanes operator-() const { return {-low, -high}; }
  Lanes operator~() const { return {~low, ~high}; }
  Lanes operator!() const {
    static_assert(kIsMask);
    return ~*this;
  }

  Lanes& operator+=(Lanes other) { return *this = *this + other; }
  Lanes& operator-=(Lanes other) { return *this = *this - other; }
  Lanes& operator*=(Lanes other) { return *this = *this * other; }
  Lanes& operator&=(Lanes other) { return *this = *this & other; }
  Lanes& operator|=(Lanes other) { return *this = *this | other; }

  friend Lanes<bool> operator==(Lanes a, Lanes b) { return mask(a.low == b.low, a.high == b.high); }
  friend Lanes<bool> operator!=(Lanes a, Lanes b) { return mask(a.low != b.low, a.high != b.high); }
  friend Lanes<bool> operator<(Lanes a, Lanes b) { return mask(a.low < b.low, a.high < b.high); }
  friend Lanes<bool> operator<=(Lanes a, Lanes b) { return mask(a.low <= b.low, a.high <= b.high); }
  friend Lanes<bool> operator>(Lanes a, Lanes b) { return b < a; }
  friend Lanes<bool> operator>=(Lanes a, Lanes b) { return b <= a; }

 private:
  static Lanes<bool> mask(registers::Ints first, registers::Ints second) { return {first, second}; }

  template <class From>
  static Register converted(typename Lanes<From>::Register from) {
    static_assert(!kIsMask, "compare with zero instead");
    if constexpr (std::is_same_v<From, bool>) {
      return __builtin_convertvector(-from, Register);
    } else if constexpr (std::is_same_v<From, float>) {
      return Register(__builtin_convertvector(from, registers::Ints));
    } else {
      return __builtin_convertvector(from, Register);
    }
  }
};

}  // namespace VOXGRAY_LANES_NAMESPACE

template <class T>
struct NumberTraits<Lanes<T>> {
  static constexpr bool kIsPack = true;
  using Element = T;
  template <class Other>
  using Like = Lanes<Other>;
};

inline namespace VOXGRAY_LANES_NAMESPACE {

/// The same bits as another type.
template <class To, class From>
Lanes<To> same_bits(Lanes<From> from) {
  using Register = typename Lanes<To>::Register;
  return {Register(from.low), Register(from.high)};
}

/// A bit for each lane, from the lowest.
inline std::uint32_t bits_of(Lanes<bool> mask) {
  return registers::bits_of(mask.low) | registers::bits_of(mask.high) << registers::kWidth;
}

// What core/numbers.hpp and core/math.hpp define for single values.

inline bool any(Lanes<bool> mask) {
  return registers::bits_of(mask.low | mask.high) != 0;
}

inline bool all(Lanes<bool> mask) {
  return !any(!mask);
}

/// Either choice may be a single value, which then stands for all lanes.
template <class A, class B, class T = typename NumberTraits<A>::Element>
  requires std::is_scalar_v<T> && std::same_as<T, typename NumberTraits<B>::Element>
Lanes<T> select(Lanes<bool> mask, A chosen, B otherwise) {
  const auto a = same_bits<std::uint32_t>(Lanes<T>(chosen));
  const auto b = same_bits<std::uint32_t>(Lanes<T>(otherwise));
  return same_bits<T>(Lanes<std::uint32_t>(registers::blend(mask.low, a.low, b.low),
                                           registers::blend(mask.high, a.high, b.high)));
}

template <class T>
void set_if(Lanes<bool> mask, T& target, std::type_identity_t<T> value) {
  target = select(mask, value, target);
}

inline Lanes<std::uint32_t> float_bits(Lanes<float> value) {
  return same_bits<std::uint32_t>(value);
}

inline Lanes<float> float_from_bits(Lanes<std::uint32_t> bits) {
  return same_bits<float>(bits);
}

inline Lanes<float> smaller(Lanes<float> a, Lanes<float> b) {
  return {registers::smaller(a.low, b.low), registers::smaller(a.high, b.high)};
}

inline Lanes<float> larger(Lanes<float> a, Lanes<float> b) {
  return {registers::larger(a.low, b.low), registers::larger(a.high, b.high)};
}

inline Lanes<float> square_root(Lanes<float> value) {
  return {registers::square_root(value.low), registers::square_root(value.high)};
}

inline Lanes<float> magnitude(Lanes<float> value) {
  return float_from_bits(float_bits(value) & ~kSignBit);
}

inline Lanes<float> with_sign_of(Lanes<float> value, Lanes<float> sign) {
  return float_from_bits(float_bits(magnitude(value)) | (float_bits(sign) & kSignBit));
}

/// The two halves of a 64-bit product.
struct WideProduct {
  Lanes<std::uint32_t> high, low;
};

inline WideProduct wide_product(Lanes<std::uint32_t> a, std::uint32_t factor) {
  const registers::Product first = registers::wide_product(a.low, factor);
  const registers::Product second = registers::wide_product(a.high, factor);
  return {{first.high, second.high}, {first.low, second.low}};
}

}  // namespace VOXGRAY_LANES_NAMESPACE
}  // namespace voxgray
