#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/lanes.hpp"

/// Moves data between packs of lanes and ordinary memory: tables that each lane reads at its own index, and
/// structs of which each lane has its own.
///
/// A struct of 32-bit fields and its form for lanes have the same fields in the same order. So word i of a
/// lane's struct is that lane of pack i, and going from one form to the other transposes a matrix of words.
namespace voxgray {
inline namespace VOXGRAY_LANES_NAMESPACE {

/// A pack's values as an ordinary array.
template <class T>
class LaneValues {
 public:
  explicit LaneValues(Lanes<T> lanes) {
    std::memcpy(values_, &lanes.low, sizeof(lanes.low));
    std::memcpy(values_ + registers::kWidth, &lanes.high, sizeof(lanes.high));
    // Hides where they came from. The compiler would take them out of the registers one by one, which is
    // slower than reading them back.
    asm("" : "+m"(values_));
  }

  T operator[](int lane) const { return values_[lane]; }

 private:
  alignas(Lanes<T>) T values_[kLanes];
};

/// How a struct of packs corresponds to a lane's own struct, `Single`, which is moved in rows of four words.
template <class Packed, class Single>
struct PackedLayout {
  static constexpr int kWords = sizeof(Packed) / sizeof(Lanes<std::uint32_t>);
  static constexpr int kRows = (kWords + 3) / 4;
  static_assert(std::is_trivially_copyable_v<Packed> && std::is_trivially_copyable_v<Single> && kWords >= 4);
  static_assert(sizeof(Single) >= 4 * kWords && sizeof(Single) < 4 * kWords + alignof(Single),
                "the two forms differ by more than the padding at the end");

  /// The word at which a row begins. The last may overlap the one before, so that it ends with the struct.
  static constexpr int start_of(int row) { return 4 * row + 4 <= kWords ? 4 * row : kWords - 4; }
};

/// A register through which a struct of packs may be read and written, whatever the types of its fields.
using AnyRegister [[gnu::may_alias]] = registers::Words;

/// Reads the struct at `address_of(lane)` into each lane.
template <class Packed, class AddressOf>
void load_lanes(Packed& packed, AddressOf address_of) {
  using Layout = PackedLayout<Packed, std::remove_pointer_t<decltype(address_of(0))>>;
#pragma GCC unroll 2
  for (int half = 0; half < 2; ++half) {
#pragma GCC unroll 8
    for (int row = 0; row < Layout::kRows; ++row) {
      const int start = Layout::start_of(row);
      const auto row_of = [&](int lane) {
        return registers::load_row(reinterpret_cast<const std::byte*>(address_of(lane)) + 4 * start);
      };
      const registers::Four columns = registers::columns_of(row_of, half * registers::kWidth);
      AnyRegister* const to = reinterpret_cast<AnyRegister*>(&packed) + 2 * start + half;
      to[0] = columns.a;
      to[2] = columns.b;
      to[4] = columns.c;
      to[6] = columns.d;
    }
  }
}

/// Writes each lane to the struct at `address_of(lane)`.
template <class Packed, class AddressOf>
void store_lanes(const Packed& packed, AddressOf address_of) {
  using Layout = PackedLayout<Packed, std::remove_pointer_t<decltype(address_of(0))>>;
#pragma GCC unroll 2
  for (int half = 0; half < 2; ++half) {
#pragma GCC unroll 8
    for (int row = 0; row < Layout::kRows; ++row) {
      const int start = Layout::start_of(row);
      const auto store = [&](int lane, registers::Row words) {
        registers::store_row(reinterpret_cast<std::byte*>(address_of(lane)) + 4 * start, words);
      };
      const AnyRegister* const from = reinterpret_cast<const AnyRegister*>(&packed) + 2 * start + half;
      registers::take_rows({from[0], from[2], from[4], from[6]}, store, half * registers::kWidth);
    }
  }
}

/// Each lane's entry of a table of numbers. Narrow integers become words.
template <class T, class Index>
  requires std::is_arithmetic_v<T>
auto look_up(const T* table, Lanes<Index> index) {
  using Entry = std::conditional_t<sizeof(T) == 4, T, std::uint32_t>;
  const LaneValues at(same_bits<std::uint32_t>(index));
  const auto word_of = [&](int lane) { return __builtin_bit_cast(std::uint32_t, Entry{table[at[lane]]}); };
  return same_bits<Entry>(Lanes<std::uint32_t>(registers::join_words(word_of, 0),
                                               registers::join_words(word_of, registers::kWidth)));
}

/// Each lane's entry of a table of structs, in the form `Packed`.
template <class Packed, class T, class Index>
Packed look_up_as(const T* table, Lanes<Index> index) {
  // The processor scales an index by eight for nothing, so the rest of the scaling is done in the lanes.
  static_assert(sizeof(T) % 8 == 0);
  const LaneValues at(same_bits<std::uint32_t>(index) * std::uint32_t{sizeof(T) / 8});
  Packed entries;
  load_lanes(entries, [&](int lane) {
    return reinterpret_cast<const T*>(reinterpret_cast<const std::byte*>(table) + std::size_t{8} * at[lane]);
  });
  return entries;
}

/// The same for a struct that is a template on its type of number.
template <template <class> class Entry, class Index>
Entry<Lanes<float>> look_up(const Entry<float>* table, Lanes<Index> index) {
  return look_up_as<Entry<Lanes<float>>>(table, index);
}

/// Asks for each lane's entry of a table that is too large for the cache, some time before it is looked up.
template <class T>
void prefetch(const T* table, Lanes<std::uint32_t> index) {
  const LaneValues at(index);
#pragma GCC unroll 16
  for (int lane = 0; lane < kLanes; ++lane) __builtin_prefetch(table + at[lane]);
}

}  // namespace VOXGRAY_LANES_NAMESPACE
}  // namespace voxgray
