#include "results/report/layer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "core/parallel.hpp"
#include "formats/files/gzip_file.hpp"
#include "formats/text/base64.hpp"

namespace voxgray {
namespace {

/// `code_of` maps a value to a number, which is rounded to the nearest of the `codes`, and `value_of` maps a
/// code back. The last code is for pixels without a value.
template <class Encode, class Decode>
Layer encode(std::span<const float> values, std::size_t codes, const Encode& code_of,
             const Decode& value_of) {
  std::vector<float> table(codes, std::numeric_limits<float>::quiet_NaN());
  for (std::size_t code = 0; code + 1 < codes; ++code) table[code] = value_of(static_cast<float>(code));
  const std::size_t start = codes * sizeof(float);
  std::string bytes(start + values.size() * (codes > 256 ? 2 : 1), '\0');
  std::memcpy(bytes.data(), table.data(), start);
  const auto last = static_cast<float>(codes - 1);
  for_each_stretch_in_parallel(values.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const auto code =
          static_cast<unsigned>(values[i] < 0 ? last : std::clamp(code_of(values[i]) + 0.5F, 0.0F, last - 1));
      bytes[start + i] = static_cast<char>(code % 256);
      if (codes > 256) bytes[start + values.size() + i] = static_cast<char>(code / 256);
    }
  });
  return {codes, base64_text(deflated(bytes))};
}

}  // namespace

Layer encode_layer(std::span<const float> values, Scale scale) {
  if (scale == Scale::kDose) {
    constexpr float kTop = 4094;  // the highest code that has a value
    const float maximum = std::max(std::ranges::max(values), std::numeric_limits<float>::min());
    return encode(
        values, 4096, [&](float dose) { return kTop * std::sqrt(dose / maximum); },
        [&](float code) { return maximum * (code / kTop) * (code / kTop); });
  }
  if (scale == Scale::kUncertainty) {
    // The codes are even in the logarithm, and one of them is exactly 1, the uncertainty without any dose.
    constexpr float kCodeOfOne = 236, kLogStep = 0.039F;
    return encode(
        values, 256, [](float relative) { return kCodeOfOne + std::log(relative) / kLogStep; },
        [](float code) { return std::exp((code - kCodeOfOne) * kLogStep); });
  }
  if (scale == Scale::kDensity) {
    return encode(
        values, 256,
        [](float density) { return density <= 2 ? 100 * density : 200 + 20 * std::log(density / 2); },
        [](float code) { return code <= 200 ? code / 100 : 2 * std::exp((code - 200) / 20); });
  }
  return encode(
      values, 256, [](float gamma) { return static_cast<float>(std::ceil(100.0 * gamma)); },
      [](float code) { return code / 100; });
}

}  // namespace voxgray
