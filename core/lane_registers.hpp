#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <immintrin.h>
#endif

/// One vector register, and those operations on it for which the vector extension of GCC and Clang has no
/// operator. This is the only file that names an instruction. core/lanes.hpp builds on it.
///
/// A register has eight lanes in a file that is compiled for AVX2, and else four, which every 64-bit
/// processor has. The two have different namespaces, so the linker never takes one's code for the other's.
#ifdef __AVX2__
#define VOXGRAY_LANES_NAMESPACE avx2
#else
#define VOXGRAY_LANES_NAMESPACE baseline
#endif

namespace voxgray {
inline namespace VOXGRAY_LANES_NAMESPACE {
namespace registers {

#ifdef __AVX2__
inline constexpr int kWidth = 8;
#else
inline constexpr int kWidth = 4;
#endif

using Floats = float __attribute__((vector_size(4 * kWidth)));
using Ints = std::int32_t __attribute__((vector_size(4 * kWidth)));  // also masks: all ones, or zero
using Words = std::uint32_t __attribute__((vector_size(4 * kWidth)));

/// Sixteen bytes of memory: a row of a table, or a part of a struct.
using Row = std::uint32_t __attribute__((vector_size(16)));

inline Row load_row(const void* address) {
  Row row;
  std::memcpy(&row, address, sizeof(row));
  return row;
}

inline void store_row(void* address, Row row) {
  std::memcpy(address, &row, sizeof(row));
}

struct Product {
  Words high, low;
};

struct Four {
  Words a, b, c, d;
};

#ifdef __AVX2__

inline Floats square_root(Floats a) {
  return _mm256_sqrt_ps(a);
}
inline Floats smaller(Floats a, Floats b) {
  return _mm256_min_ps(a, b);
}
inline Floats larger(Floats a, Floats b) {
  return _mm256_max_ps(a, b);
}
inline Words blend(Ints mask, Words chosen, Words otherwise) {
  return Words(_mm256_blendv_ps(Floats(otherwise), Floats(chosen), Floats(mask)));
}
/// A bit for each lane, from the lowest.
inline std::uint32_t bits_of(Ints mask) {
  return _mm256_movemask_ps(Floats(mask));
}

/// The instruction multiplies every second lane, so it takes two.
inline Product wide_product(Words a, std::uint32_t factor) {
  const auto factors = __m256i(Words{} + factor);
  const auto first =
      Words(_mm256_mul_epu32(__m256i(__builtin_shufflevector(a, a, 0, 0, 1, 1, 4, 4, 5, 5)), factors));
  const auto second =
      Words(_mm256_mul_epu32(__m256i(__builtin_shufflevector(a, a, 2, 2, 3, 3, 6, 6, 7, 7)), factors));
  return {Words(_mm256_shuffle_ps(Floats(first), Floats(second), 0b11'01'11'01)),
          Words(_mm256_shuffle_ps(Floats(first), Floats(second), 0b10'00'10'00))};
}

/// Transposes the 4 × 4 words in the registers' lower halves, and those in their upper halves.
inline Four transposed(Four in) {
  const __m256i ab_low = _mm256_unpacklo_epi32(__m256i(in.a), __m256i(in.b));
  const __m256i ab_high = _mm256_unpackhi_epi32(__m256i(in.a), __m256i(in.b));
  const __m256i cd_low = _mm256_unpacklo_epi32(__m256i(in.c), __m256i(in.d));
  const __m256i cd_high = _mm256_unpackhi_epi32(__m256i(in.c), __m256i(in.d));
  return {Words(_mm256_unpacklo_epi64(ab_low, cd_low)), Words(_mm256_unpackhi_epi64(ab_low, cd_low)),
          Words(_mm256_unpacklo_epi64(ab_high, cd_high)), Words(_mm256_unpackhi_epi64(ab_high, cd_high))};
}

/// The register of `row_of(lane)`, and of the row four lanes on.
template <class RowOf>
Words join_rows(RowOf row_of, int lane) {
  return Words(_mm256_set_m128i(__m128i(row_of(lane + 4)), __m128i(row_of(lane))));
}

/// The reverse: calls take(lane, row) for both halves.
template <class Take>
void split_rows(Words rows, Take take, int lane) {
  take(lane, Row(_mm256_castsi256_si128(__m256i(rows))));
  take(lane + 4, Row(_mm256_extracti128_si256(__m256i(rows), 1)));
}

/// The register of `word_of(lane)`.
template <class WordOf>
Words join_words(WordOf word_of, int lane) {
  return Words{word_of(lane),     word_of(lane + 1), word_of(lane + 2), word_of(lane + 3),
               word_of(lane + 4), word_of(lane + 5), word_of(lane + 6), word_of(lane + 7)};
}

#else  // The same in portable code, for which the compiler finds the instructions of SSE2 or of Neon.

inline Floats square_root(Floats a) {
  return Floats{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3])};
}
inline Floats smaller(Floats a, Floats b) {
  return a < b ? a : b;
}
inline Floats larger(Floats a, Floats b) {
  return a > b ? a : b;
}
inline Words blend(Ints mask, Words chosen, Words otherwise) {
  return (chosen & Words(mask)) | (otherwise & ~Words(mask));
}
inline std::uint32_t bits_of(Ints mask) {
  const Ints bits = mask & Ints{1, 2, 4, 8};
  const Ints pairs = bits | __builtin_shufflevector(bits, bits, 2, 3, 0, 1);
  return pairs[0] | pairs[1];
}

inline Product wide_product(Words a, std::uint32_t factor) {
  const auto high = [&](int lane) {
    return static_cast<std::uint32_t>(std::uint64_t{a[lane]} * factor >> 32);
  };
  return {Words{high(0), high(1), high(2), high(3)}, a * factor};
}

inline Four transposed(Four in) {
  const Words ab_low = __builtin_shufflevector(in.a, in.b, 0, 4, 1, 5);
  const Words ab_high = __builtin_shufflevector(in.a, in.b, 2, 6, 3, 7);
  const Words cd_low = __builtin_shufflevector(in.c, in.d, 0, 4, 1, 5);
  const Words cd_high = __builtin_shufflevector(in.c, in.d, 2, 6, 3, 7);
  return {__builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5),
          __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7),
          __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5),
          __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7)};
}

template <class RowOf>
Words join_rows(RowOf row_of, int lane) {
  return row_of(lane);
}

template <class Take>
void split_rows(Words rows, Take take, int lane) {
  take(lane, rows);
}

template <class WordOf>
Words join_words(WordOf word_of, int lane) {
  return Words{word_of(lane), word_of(lane + 1), word_of(lane + 2), word_of(lane + 3)};
}

#endif

/// Reads a row for each lane from `first` on, and returns the rows' first words, their second, and so on.
/// That is quicker than the processors' own gathering of single words.
template <class RowOf>
Four columns_of(RowOf row_of, int first) {
  return transposed({join_rows(row_of, first), join_rows(row_of, first + 1), join_rows(row_of, first + 2),
                     join_rows(row_of, first + 3)});
}

/// The reverse: calls take(lane, row) for each lane from `first` on.
template <class Take>
void take_rows(Four columns, Take take, int first) {
  const Four rows = transposed(columns);
  split_rows(rows.a, take, first);
  split_rows(rows.b, take, first + 1);
  split_rows(rows.c, take, first + 2);
  split_rows(rows.d, take, first + 3);
}

}  // namespace registers
}  // namespace VOXGRAY_LANES_NAMESPACE
}  // namespace voxgray
