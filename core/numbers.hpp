#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "core/host_device.hpp"

/// How the common events are written once, for one particle and for several at a time.
///
/// They are templates on a type `Real`. On the GPU, and in plain code, that is `float`. For the CPU's vector
/// instructions it is `Lanes<float>` (core/lanes.hpp), which holds one value for each of several particles.
/// A comparison then has an answer for each lane, and `if` cannot branch on it. Three forms stand in:
///
///   select(c, a, b)       c ? a : b
///   set_if(c, x, a)       if (c) x = a;
///   if (any(c)) {...}     if (c) {...}, where the block makes its changes by set_if(c, ...)
///
/// This file defines them for single values, where they are just what the right column says.
///
/// A lane for which `c` is false still runs the block, and its results are dropped. So every index into a
/// table must be valid in all lanes.
namespace voxgray {

/// What kind of number T is. core/lanes.hpp adds the packs.
template <class T>
struct NumberTraits {
  static constexpr bool kIsPack = false;
  using Element = T;
  template <class Other>
  using Like = Other;
};

/// A T for each value that a `Model` holds: T itself, or a pack of them.
template <class Model, class T>
using Like = typename NumberTraits<Model>::template Like<T>;

template <class Model>
using Float = Like<Model, float>;
template <class Model>
using Int = Like<Model, int>;
template <class Model>
using Word = Like<Model, std::uint32_t>;
template <class Model>
using Mask = Like<Model, bool>;

template <class T>
concept Pack = NumberTraits<T>::kIsPack;
/// A float, or a pack of them.
template <class T>
concept Floats = std::same_as<typename NumberTraits<T>::Element, float>;
/// A 32-bit word, or a pack of them.
template <class T>
concept Words = std::same_as<typename NumberTraits<T>::Element, std::uint32_t>;

/// For a table's row of so many floats, which the GPU reads in one instruction if it is aligned to its size.
template <class Real, int Count>
inline constexpr int kRowAlignment = Pack<Real> ? alignof(Real) : Count * sizeof(Real);

template <class T>
HOST_DEVICE T select(bool condition, T chosen, T otherwise) {
  return condition ? chosen : otherwise;
}

/// As `select`, from two functions. A single value then calls only the one that it needs.
template <class Condition, class Chosen, class Otherwise>
HOST_DEVICE auto select_lazily(Condition condition, Chosen chosen, Otherwise otherwise) {
  if constexpr (Pack<Condition>) {
    return select(condition, chosen(), otherwise());
  } else {
    return condition ? chosen() : otherwise();
  }
}

template <class T>
HOST_DEVICE void set_if(bool condition, T& target, std::type_identity_t<T> value) {
  if (condition) target = value;
}

HOST_DEVICE bool any(bool condition) {
  return condition;
}

HOST_DEVICE bool all(bool condition) {
  return condition;
}

}  // namespace voxgray
