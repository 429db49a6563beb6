#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "core/elementary.hpp"
#include "core/host_device.hpp"
#include "core/math.hpp"

// cuRAND and Random123 give the same Philox4x32-10 words, but their headers clash in one file.
#ifdef __CUDACC__
#define QUALIFIERS static __forceinline__ __host__ __device__
#include <curand_philox4x32_x.h>
#else
#include <Random123/philox.h>
#endif

/// Random numbers. Each history has a stream of its own, which depends only on the seed and on the history's
/// number. So threads, batches and ranks change no history.
namespace voxgray {

/// Four independent, uniform 32-bit words: what one call of the generator gives.
template <class Real>
struct RandomBlockOf {
  Word<Real> a, b, c, d;
};
using RandomBlock = RandomBlockOf<float>;

/// The seed, and the keys that Philox derives from it for its ten rounds. Kept in constant memory, they cost
/// a kernel neither registers nor arithmetic. cuRAND's public interface takes only the seed, and the keys
/// that it derives make the transport kernel spill registers, which costs 9 to 18 % on an H100. So the GPU
/// calls cuRAND's function for one round, which is private; tests/core/curand_test.cu checks the result
/// against the public interface.
struct RandomKey {
  static constexpr int kRounds = 10;
  struct alignas(8) Pair {
    std::uint32_t low, high;
  };

  std::array<Pair, kRounds> rounds{};

  HOST_DEVICE RandomKey(std::uint64_t seed = 0) {  // converts, because a seed stands for its key
    for (int round = 0; round < kRounds; ++round) {
      rounds[round] = {static_cast<std::uint32_t>(seed) + round * PHILOX_W32_0,
                       static_cast<std::uint32_t>(seed >> 32) + round * PHILOX_W32_1};
    }
  }
  [[nodiscard]] HOST_DEVICE std::uint64_t seed() const {
    return std::uint64_t{rounds[0].high} << 32 | rounds[0].low;
  }
};

/// A history's random words, from the counter-based generator Philox4x32-10 (Random123). Block i is
///
///   Philox(key = seed, counter = {i, 0, the history's lower half, its upper half}),
///
/// which is the stream of curand_init(seed, history, 0). The only state is the count of blocks drawn.
struct HistoryStream {
  std::uint64_t history = 0;
  std::uint32_t blocks_drawn = 0;

  HOST_DEVICE RandomBlock next(const RandomKey& key) {
    const auto low = static_cast<std::uint32_t>(history);
    const auto high = static_cast<std::uint32_t>(history >> 32);
#ifdef __CUDACC__
    uint4 words{blocks_drawn++, 0, low, high};
    for (const RandomKey::Pair& round : key.rounds) words = _philox4x32round(words, {round.low, round.high});
    return {words.x, words.y, words.z, words.w};
#else
    const philox4x32_ctr_t words = philox4x32_R(RandomKey::kRounds, {{blocks_drawn++, 0, low, high}},
                                                {{key.rounds[0].low, key.rounds[0].high}});
    return {words.v[0], words.v[1], words.v[2], words.v[3]};
#endif
  }

  /// Whether the history seems never to end. A 20 MeV electron's draws some hundreds of blocks.
  [[nodiscard]] HOST_DEVICE bool runaway() const { return blocks_drawn >= kMostBlocks; }
  static constexpr std::uint32_t kMostBlocks = 1U << 24;
};

/// The streams of a pack of histories, which has the fields of HistoryStream word for word. Random123 has no
/// Philox for lanes, so its round is written out here.
template <class Real>
struct PackedStreams {
  Word<Real> history_low, history_high;
  Word<Real> blocks_drawn;
  Word<Real> padding;

  RandomBlockOf<Real> next(const RandomKey& key) {
    static_assert(std::endian::native == std::endian::little && sizeof(HistoryStream) == 16);
    RandomBlockOf<Real> words{blocks_drawn, 0, history_low, history_high};
    blocks_drawn += 1;
    for (const RandomKey::Pair& round : key.rounds) {
      const auto first = wide_product(words.a, PHILOX_M4x32_0);
      const auto second = wide_product(words.c, PHILOX_M4x32_1);
      words = {second.high ^ (words.b ^ round.low), second.low, first.high ^ (words.d ^ round.high),
               first.low};
    }
    return words;
  }

  [[nodiscard]] Mask<Real> runaway() const { return blocks_drawn >= HistoryStream::kMostBlocks; }
};

template <class Real>
using StreamOf = std::conditional_t<Pack<Real>, PackedStreams<Real>, HistoryStream>;

/// The largest float below 2⁻³². With 2⁻³² itself, the highest words would round to one.
inline constexpr float kWordToUniform = 0x1.fffffep-33f;

/// Uniform in (0, 1), and finer towards zero.
template <Words Bits>
HOST_DEVICE Float<Bits> uniform(Bits word) {
  constexpr float kHalfStep = 0x1p-33f;
  return static_cast<Float<Bits>>(word) * kWordToUniform + kHalfStep;
}

/// Uniform in (0, 1) from the upper or the lower 16 bits, so that one word gives two numbers. That is fine
/// enough for an azimuth, or for a place along a step.
template <Words Bits>
HOST_DEVICE Float<Bits> uniform_high(Bits word) {
  constexpr int kUnusedBits = kMantissaBits - 16;
  constexpr std::uint32_t kHalfStep = 1U << (kUnusedBits - 1);
  return float_from_bits((kBitsOfOne | kHalfStep) | ((word >> 16) << kUnusedBits)) - 1.0f;
}
template <Words Bits>
HOST_DEVICE Float<Bits> uniform_low(Bits word) {
  return uniform_high(word << 16);
}

/// Uniform in [0, 1) from the lower 23 bits, for rounding. The same word may also serve `uniform`, whose
/// value those bits move by under 0.002.
template <Words Bits>
HOST_DEVICE Float<Bits> uniform_spare(Bits word) {
  return fraction_from_bits(word);
}

/// As `uniform`, with 16 more bits near zero from the lower half of another word.
HOST_DEVICE float uniform_fine(std::uint32_t word, std::uint32_t more) {
  return static_cast<float>(word) * kWordToUniform + uniform_low(more) * 0x1p-32f;
}

/// Exponential with mean one: -ln(1 - u). The GPU's logarithm is too coarse near one for the short flights
/// that decide whether a thin voxel sees a collision, so those come from the series u + u²/2.
template <Words Bits>
HOST_DEVICE Float<Bits> exponential(Bits word) {
  constexpr float kSeriesBelow = 0.004f;  // the next term, u³/3, is then under 6·10⁻⁶ of the sum
  const Float<Bits> u = uniform(word);
  const auto series = [&] { return u * (1.0f + 0.5f * u); };
  return select_lazily(u < kSeriesBelow, series, [&] { return -natural_log(1.0f - u); });
}

/// Hands out a stream's words one at a time, for samplers that need an unknown number of them.
class RandomWords {
 public:
  HOST_DEVICE RandomWords(HistoryStream& stream, std::uint64_t seed) : stream_(&stream), seed_(seed) {}

  /// Beginning with a block that has been drawn already.
  HOST_DEVICE RandomWords(HistoryStream& stream, std::uint64_t seed, RandomBlock drawn)
      : stream_(&stream), seed_(seed), block_(drawn), left_(4) {}

  HOST_DEVICE std::uint32_t operator()() {
    if (left_ == 0) {
      block_ = draw(*stream_, seed_);
      ++stream_->blocks_drawn;
      left_ = 4;
    }
    --left_;
    const std::uint32_t word = block_.a;
    block_ = {block_.b, block_.c, block_.d, 0};
    return word;
  }

 private:
  /// The stream is passed as a copy, so that the call does not force the history out of its registers.
  HOST_DEVICE_OUTLINED static RandomBlock draw(HistoryStream stream, std::uint64_t seed) {
    return stream.next(seed);
  }

  HistoryStream* stream_;
  std::uint64_t seed_;
  RandomBlock block_{};
  int left_ = 0;
};

}  // namespace voxgray
