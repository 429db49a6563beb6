#include "physics/table_reader.hpp"

#include <bit>
#include <cstring>
#include <stdexcept>

namespace voxgray {

static_assert(std::endian::native == std::endian::little, "the table is little-endian");

TableReader::TableReader(TableSection section) : rest_(embedded_tables()) {
  skip(static_cast<int>(section));
  rest_ = text();
}

std::string_view TableReader::text() {
  std::uint32_t size = 0;
  if (rest_.size() >= sizeof size) std::memcpy(&size, rest_.data(), sizeof size);
  if (rest_.size() < sizeof size + size) throw std::logic_error("the embedded physics table is cut short");
  const std::string_view body = rest_.substr(sizeof size, size);
  rest_.remove_prefix(sizeof size + size);
  return body;
}

std::vector<double> TableReader::numbers() {
  const std::string_view bytes = text();
  std::vector<double> values(bytes.size() / sizeof(float));
  for (std::size_t i = 0; i < values.size(); ++i) {
    float value = 0;
    std::memcpy(&value, &bytes[i * sizeof value], sizeof value);
    values[i] = value;
  }
  return values;
}

void TableReader::skip(int count) {
  for (int i = 0; i < count; ++i) text();
}

}  // namespace voxgray
