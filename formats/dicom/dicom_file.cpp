#include "formats/dicom/dicom_file.hpp"

#include <fmt/format.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <mutex>
#include <sstream>
#include <utility>

#include "core/errors.hpp"
#include "formats/dicom/dicom_framing.hpp"
#include "formats/dicom/dicom_state.hpp"
#include "formats/dicom/dicom_text.hpp"
#include "formats/files/files.hpp"

namespace voxgray {

namespace {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kPadding(" \0", 2);
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  return text.substr(0, text.find_last_not_of(kPadding) + 1);
}

/// A backslash parts the values of an element.
std::vector<std::string_view> split_values(std::string_view bytes) {
  std::vector<std::string_view> values;
  const std::string_view all = trimmed(bytes);
  for (std::size_t start = 0; !all.empty() && start <= all.size();) {
    const std::size_t end = std::min(all.find('\\', start), all.size());
    values.push_back(trimmed(all.substr(start, end - start)));
    start = end + 1;
  }
  return values;
}

/// GDCM has put the bytes into this machine's order. Gives none unless they are a whole number of values.
template <class Number>
std::vector<Number> binary_values(std::string_view bytes) {
  if (bytes.size() % sizeof(Number) != 0) return {};
  std::vector<Number> values(bytes.size() / sizeof(Number));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  return values;
}

}  // namespace

DicomElements::DicomElements(State state) {
  // An item has the character sets of what holds it, unless it declares its own.
  const std::vector<std::string_view> own = split_values(state.bytes(dicom::kCharacterSet));
  if (!own.empty()) state.character_sets.assign(own.begin(), own.end());
  state_ = std::make_shared<const State>(std::move(state));
}

DicomElements DicomElements::open(const std::filesystem::path& path) {
  if (!is_dicom_file(path))
    throw InputError(fmt::format("{}: not a DICOM file, or one that is cut short", path.string()));
  return parse(read_text(path, kMaxBytes), path.string());
}

DicomElements DicomElements::parse(std::string bytes, const std::string& name) {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
  const auto document = std::make_shared<ParsedFile>();
  document->name = name;
  bytes = reframed_dicom(bytes, document->name);
  std::istringstream stream(std::move(bytes));
  document->reader.SetStream(stream);
  if (!document->reader.Read())
    throw InputError(fmt::format("{}: the DICOM file is damaged", document->name));
  return DicomElements({document, {document, &document->reader.GetFile().GetDataSet()}, {}});
}

const std::string& DicomElements::file_name() const {
  return state_->document->name;
}

bool DicomElements::has(const DicomTag& tag) const {
  return state_->find(tag) != nullptr;
}

std::optional<DicomTag> DicomElements::find_private(std::string_view creator, const DicomTag& tag) const {
  for (std::uint16_t block = 0x10; block <= 0xFF; ++block) {
    if (text({tag.group, block, {}}) != creator) continue;
    const DicomTag found{tag.group, static_cast<std::uint16_t>(block << 8U | (tag.element & 0xFFU)),
                         tag.name};
    if (has(found)) return found;
  }
  return std::nullopt;
}

std::vector<std::string> DicomElements::texts(const DicomTag& tag) const {
  const std::vector<std::string_view> values = split_values(state_->bytes(tag));
  return {values.begin(), values.end()};
}

std::string DicomElements::text(const DicomTag& tag) const {
  return std::string(trimmed(state_->bytes(tag)));
}

std::string DicomElements::utf8(const DicomTag& tag) const {
  return dicom_text_as_utf8(trimmed(state_->bytes(tag)), state_->character_sets);
}

std::vector<double> DicomElements::numbers(const DicomTag& tag) const {
  std::vector<double> numbers;
  for (std::string_view part : split_values(state_->bytes(tag))) {
    if (part.starts_with('+')) part.remove_prefix(1);
    double& number = numbers.emplace_back();
    const auto [stop, error] = std::from_chars(part.data(), part.data() + part.size(), number);
    if (error != std::errc() || stop != part.data() + part.size() || !std::isfinite(number))
      fail(tag, "numbers with a decimal point");
  }
  return numbers;
}

std::vector<double> DicomElements::numbers(const DicomTag& tag, std::size_t count) const {
  std::vector<double> found = numbers(tag);
  if (found.size() != count) fail(tag, count == 1 ? "a number" : fmt::format("{} numbers", count));
  return found;
}

std::optional<double> DicomElements::optional_number(const DicomTag& tag) const {
  return trimmed(state_->bytes(tag)).empty() ? std::nullopt : std::optional(number(tag));
}

std::uint16_t DicomElements::word(const DicomTag& tag) const {
  const std::vector<std::uint16_t> values = words(tag);
  if (values.size() != 1) fail(tag, "a 16-bit number");
  return values.front();
}

std::vector<std::uint16_t> DicomElements::words(const DicomTag& tag) const {
  return binary_values<std::uint16_t>(state_->bytes(tag));
}

std::uint32_t DicomElements::whole(const DicomTag& tag) const {
  const std::vector<std::uint32_t> values = binary_values<std::uint32_t>(state_->bytes(tag));
  return values.size() == 1 ? values.front() : word(tag);
}

double DicomElements::real(const DicomTag& tag) const {
  // The digits of a decimal string must not be taken for the bits of a number.
  const gdcm::DataElement* element = state_->find(tag);
  if (element != nullptr && (element->GetVR() == gdcm::VR::DS || element->GetVR() == gdcm::VR::IS))
    return number(tag);
  const std::string_view bytes = state_->bytes(tag);
  double real = HUGE_VAL;
  if (bytes.size() == sizeof(double)) real = binary_values<double>(bytes).front();
  if (bytes.size() == sizeof(float)) real = binary_values<float>(bytes).front();
  if (!std::isfinite(real)) fail(tag, "a finite floating-point number");
  return real;
}

std::vector<double> DicomElements::reals(const DicomTag& tag) const {
  std::vector<double> values = binary_values<double>(state_->bytes(tag));
  const bool finite = std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  if (!finite || (values.empty() && has(tag))) fail(tag, "finite 64-bit numbers");
  return values;
}

std::vector<double> DicomElements::floats(const DicomTag& tag) const {
  const gdcm::DataElement* element = state_->find(tag);
  if (element != nullptr && element->GetVR() == gdcm::VR::DS) return numbers(tag);
  if (element != nullptr && element->GetVR() == gdcm::VR::FD) return reals(tag);
  const std::vector<float> values = binary_values<float>(state_->bytes(tag));
  const bool finite = std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
  if (!finite || (values.empty() && has(tag))) fail(tag, "finite 32-bit numbers");
  return {values.begin(), values.end()};
}

std::vector<DicomElements> DicomElements::items(const DicomTag& tag) const {
  const gdcm::DataElement* element = state_->find(tag);
  if (element == nullptr) return {};
  // A value that GDCM has left as bytes was checked only if it begins with an item.
  if (element->GetByteValue() != nullptr &&
      !state_->bytes(tag).starts_with(std::string_view("\xFE\xFF\x00\xE0", 4))) {
    fail(tag, "a sequence");
  }
  const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence = element->GetValueAsSQ();
  if (sequence.GetPointer() == nullptr) fail(tag, "a sequence");
  std::vector<DicomElements> items;
  for (std::size_t i = 1; i <= sequence->GetNumberOfItems(); ++i) {
    items.push_back(DicomElements({state_->document,
                                   std::make_shared<gdcm::DataSet>(sequence->GetItem(i).GetNestedDataSet()),
                                   state_->character_sets}));
  }
  return items;
}

DicomContext DicomElements::context() const {
  const auto at = [&](std::uint16_t group, std::uint16_t element) { return text({group, element, {}}); };
  return {.character_set = text(dicom::kCharacterSet),
          .patient_name = at(0x0010, 0x0010),
          .patient_id = at(0x0010, 0x0020),
          .patient_birth_date = at(0x0010, 0x0030),
          .patient_sex = at(0x0010, 0x0040),
          .study_uid = at(0x0020, 0x000D),
          .study_id = at(0x0020, 0x0010),
          .study_date = at(0x0008, 0x0020),
          .study_time = at(0x0008, 0x0030),
          .accession_number = at(0x0008, 0x0050),
          .referring_physician = at(0x0008, 0x0090),
          .frame_of_reference_uid = text(dicom::kFrameOfReferenceUid),
          .position_reference = at(0x0020, 0x1040)};
}

void DicomElements::fail(const DicomTag& tag, std::string_view expected) const {
  throw InputError(fmt::format("{}: {} ({:04X},{:04X}) is {}; expected {}", file_name(), tag.name, tag.group,
                               tag.element, has(tag) ? fmt::format("\"{:.80}\"", utf8(tag)) : "missing",
                               expected));
}

bool is_dicom_file(const std::filesystem::path& path) {
  std::array<char, 132> head{};
  const std::streamsize count = open_file(path).read(head.data(), head.size()).gcount();
  return begins_as_dicom({head.data(), static_cast<std::size_t>(count)});
}

}  // namespace voxgray
