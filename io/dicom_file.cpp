#include "io/dicom_file.hpp"

#include <fmt/format.h>
#include <gdcmBitmap.h>
#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmReader.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <sstream>
#include <utility>

#include "core/errors.hpp"
#include "geometry/phantom.hpp"
#include "io/dicom_framing.hpp"
#include "io/files.hpp"

namespace voxgray {

struct ParsedFile {
  std::string name;
  gdcm::Reader reader;
  std::string character_set;
};

namespace {

constexpr DicomTag kCharacterSet{0x0008, 0x0005, "SpecificCharacterSet"};
constexpr DicomTag kSamplesPerPixel{0x0028, 0x0002, "SamplesPerPixel"};
constexpr DicomTag kBitsAllocated{0x0028, 0x0100, "BitsAllocated"};
constexpr DicomTag kBitsStored{0x0028, 0x0101, "BitsStored"};
constexpr DicomTag kHighBit{0x0028, 0x0102, "HighBit"};

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kPadding(" \0", 2);
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  return text.substr(0, text.find_last_not_of(kPadding) + 1);
}

/// PS3.3, C.12.1.1.2. Files that name no set, or switch between sets, are taken as far as they are UTF-8.
const char* iconv_name(std::string_view character_set) {
  static const std::map<std::string_view, const char*> names{
      {"100", "ISO-8859-1"}, {"101", "ISO-8859-2"}, {"109", "ISO-8859-3"},  {"110", "ISO-8859-4"},
      {"144", "ISO-8859-5"}, {"127", "ISO-8859-6"}, {"126", "ISO-8859-7"},  {"138", "ISO-8859-8"},
      {"148", "ISO-8859-9"}, {"166", "TIS-620"},    {"203", "ISO-8859-15"}, {"13", "SHIFT_JIS"},
      {"GBK", "GBK"},        {"GB18030", "GB18030"}};
  const auto found = names.find(character_set.substr(character_set.rfind(' ') + 1));
  return found == names.end() ? "UTF-8" : found->second;
}

/// GDCM's JPEG-LS and JPEG 2000 decoders overrun their buffers if the stream is not of the size that the
/// elements state.
bool stream_fits(const gdcm::Bitmap& bitmap) {
  gdcm::JPEGLSCodec jpeg_ls;
  gdcm::JPEG2000Codec jpeg_2000;
  for (gdcm::ImageCodec* codec : std::array<gdcm::ImageCodec*, 2>{&jpeg_ls, &jpeg_2000}) {
    gdcm::TransferSyntax syntax = bitmap.GetTransferSyntax();
    if (!codec->CanDecode(syntax)) continue;
    const gdcm::ByteValue* first =
        bitmap.GetDataElement().GetSequenceOfFragments()->GetFragment(0).GetByteValue();
    if (first == nullptr) return false;
    std::istringstream stream(std::string(first->GetPointer(), first->GetLength()));
    return codec->GetHeaderInfo(stream, syntax) && codec->GetDimensions()[0] == bitmap.GetColumns() &&
           codec->GetDimensions()[1] == bitmap.GetRows() &&
           codec->GetPixelFormat().GetPixelSize() == bitmap.GetPixelFormat().GetPixelSize();
  }
  return true;
}

template <class Word>
std::vector<double> unpack(std::string_view bytes, std::size_t count, unsigned bits, bool is_signed) {
  const std::int64_t mask = (std::int64_t{1} << bits) - 1;
  const std::int64_t sign = is_signed ? std::int64_t{1} << (bits - 1) : 0;
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    Word word = 0;
    std::memcpy(&word, &bytes[i * sizeof word], sizeof word);
    values[i] = static_cast<double>(((word & mask) ^ sign) - sign);
  }
  return values;
}

}  // namespace

struct DicomElements::State {
  std::shared_ptr<const ParsedFile> document;
  std::shared_ptr<const gdcm::DataSet> set;

  [[nodiscard]] const gdcm::DataElement* find(const DicomTag& tag) const {
    const gdcm::Tag key(tag.group, tag.element);
    if (!set->FindDataElement(key)) return nullptr;
    const gdcm::DataElement& element = set->GetDataElement(key);
    return element.IsEmpty() ? nullptr : &element;
  }

  [[nodiscard]] std::string_view bytes(const DicomTag& tag) const {
    const gdcm::DataElement* element = find(tag);
    const gdcm::ByteValue* value = element != nullptr ? element->GetByteValue() : nullptr;
    return value != nullptr ? std::string_view(value->GetPointer(), value->GetLength()) : std::string_view();
  }
};

DicomElements::DicomElements(State state) : state_(std::make_shared<const State>(std::move(state))) {}

DicomElements DicomElements::open(const std::filesystem::path& path) {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
  const auto document = std::make_shared<ParsedFile>();
  document->name = path.string();
  if (!is_dicom_file(path))
    throw InputError(fmt::format("{}: not a DICOM file, or one that is cut short", document->name));
  std::istringstream stream(read_text(path, kMaxBytes));
  check_dicom_framing(stream.view(), document->name);
  document->reader.SetStream(stream);
  if (!document->reader.Read())
    throw InputError(fmt::format("{}: the DICOM file is damaged", document->name));
  DicomElements elements({document, {document, &document->reader.GetFile().GetDataSet()}});
  document->character_set = elements.text(kCharacterSet);
  return elements;
}

const std::string& DicomElements::file_name() const {
  return state_->document->name;
}

bool DicomElements::has(const DicomTag& tag) const {
  return state_->find(tag) != nullptr;
}

std::string DicomElements::text(const DicomTag& tag) const {
  return std::string(trimmed(state_->bytes(tag)));
}

std::string DicomElements::utf8(const DicomTag& tag) const {
  std::string from = text(tag);
  std::string to(4 * from.size(), '\0');
  char* in = from.data();
  char* out = to.data();
  std::size_t in_left = from.size();
  std::size_t out_left = to.size();
  iconv_t converter = iconv_open("UTF-8", iconv_name(state_->document->character_set));
  if (reinterpret_cast<std::intptr_t>(converter) == -1) converter = iconv_open("UTF-8", "UTF-8");
  while (iconv(converter, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) && in_left > 0) {
    *out++ = '?';
    --out_left;
    ++in;
    --in_left;
  }
  iconv_close(converter);
  to.resize(to.size() - out_left);
  std::ranges::replace_if(to, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return to;
}

std::vector<double> DicomElements::numbers(const DicomTag& tag) const {
  std::vector<double> numbers;
  const std::string_view all = trimmed(state_->bytes(tag));
  for (std::size_t start = 0; !all.empty() && start <= all.size();) {
    const std::size_t end = std::min(all.find('\\', start), all.size());
    std::string_view part = trimmed(all.substr(start, end - start));
    if (part.starts_with('+')) part.remove_prefix(1);
    double& number = numbers.emplace_back();
    const auto [stop, error] = std::from_chars(part.data(), part.data() + part.size(), number);
    if (error != std::errc() || stop != part.data() + part.size() || !std::isfinite(number))
      fail(tag, "numbers with a decimal point");
    start = end + 1;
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
  const std::string_view bytes = state_->bytes(tag);
  std::uint16_t word = 0;
  if (bytes.size() != sizeof word) fail(tag, "a 16-bit number");
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

std::vector<std::uint16_t> DicomElements::words(const DicomTag& tag) const {
  const std::string_view bytes = state_->bytes(tag);
  std::vector<std::uint16_t> words(bytes.size() / 2);
  bytes.copy(reinterpret_cast<char*>(words.data()), 2 * words.size());
  return words;
}

double DicomElements::real(const DicomTag& tag) const {
  const std::string_view bytes = state_->bytes(tag);
  double real = HUGE_VAL;
  if (bytes.size() == sizeof real) std::memcpy(&real, bytes.data(), sizeof real);
  if (!std::isfinite(real)) fail(tag, "a finite 64-bit number");
  return real;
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
    items.push_back(DicomElements(
        {state_->document, std::make_shared<gdcm::DataSet>(sequence->GetItem(i).GetNestedDataSet())}));
  }
  return items;
}

std::vector<double> DicomElements::pixels() const {
  if (!has(dicom::kPixelData)) fail(dicom::kPixelData, "an image; is the file cut short?");
  const unsigned allocated = word(kBitsAllocated);
  const unsigned stored = word(kBitsStored);
  const bool is_signed = word(dicom::kPixelRepresentation) != 0;
  if (word(kSamplesPerPixel) != 1 || (allocated != 8 && allocated != 16 && allocated != 32) || stored < 1 ||
      stored > allocated || word(kHighBit) != stored - 1) {
    throw InputError(
        fmt::format("{}: a pixel has {} samples of {} bits, {} of them stored up to bit {}; expected one "
                    "sample in the low "
                    "bits of 8, 16 or 32",
                    file_name(), word(kSamplesPerPixel), allocated, stored, word(kHighBit)));
  }
  const gdcm::TransferSyntax& syntax =
      state_->document->reader.GetFile().GetHeader().GetDataSetTransferSyntax();
  if (allocated == 32 && syntax == gdcm::TransferSyntax::ExplicitVRBigEndian) {
    throw InputError(
        fmt::format("{}: the pixels are 32-bit big-endian, which programs write in two layouts that cannot "
                    "be told apart; "
                    "export the file as little-endian",
                    file_name()));
  }
  const double frames = optional_number(dicom::kNumberOfFrames).value_or(1);
  const double total = frames * word(dicom::kRows) * word(dicom::kColumns);
  if (frames != std::floor(frames) || total < 1 || total > Phantom::kMaxVoxels) {
    throw InputError(
        fmt::format("{}: the image has {:g} frames of {} x {} pixels; expected 1 to {} pixels in all",
                    file_name(), frames, word(dicom::kColumns), word(dicom::kRows), Phantom::kMaxVoxels));
  }
  const auto count = static_cast<std::size_t>(total);
  const std::size_t size = count * allocated / 8;

  std::string_view bytes = state_->bytes(dicom::kPixelData);
  std::string decoded;
  if (const gdcm::DataElement& data = *state_->find(dicom::kPixelData);
      data.GetSequenceOfFragments() != nullptr) {
    gdcm::Bitmap bitmap;
    bitmap.SetNumberOfDimensions(frames > 1 ? 3 : 2);
    bitmap.SetDimension(0, word(dicom::kColumns));
    bitmap.SetDimension(1, word(dicom::kRows));
    if (frames > 1) bitmap.SetDimension(2, static_cast<unsigned>(frames));
    bitmap.SetPixelFormat(gdcm::PixelFormat(1, allocated, stored, stored - 1, is_signed ? 1 : 0));
    bitmap.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::MONOCHROME2);
    bitmap.SetTransferSyntax(syntax);
    bitmap.SetDataElement(data);
    decoded.resize(size);
    const auto fragments = static_cast<double>(data.GetSequenceOfFragments()->GetNumberOfFragments());
    if (!syntax.IsEncapsulated() || fragments < frames || !stream_fits(bitmap) ||
        !bitmap.GetBuffer(decoded.data()) || bitmap.GetBufferLength() != size) {
      throw InputError(fmt::format(
          "{}: the compressed pixels are damaged, or in a form that GDCM cannot read", file_name()));
    }
    bytes = decoded;
  }
  if (bytes.size() != size && bytes.size() != size + size % 2) {
    throw InputError(fmt::format("{}: PixelData has {} bytes; expected {} for its rows, columns and frames",
                                 file_name(), bytes.size(), size));
  }
  if (allocated == 8) return unpack<std::uint8_t>(bytes, count, stored, is_signed);
  if (allocated == 16) return unpack<std::uint16_t>(bytes, count, stored, is_signed);
  return unpack<std::uint32_t>(bytes, count, stored, is_signed);
}

DicomContext DicomElements::context() const {
  const auto at = [&](std::uint16_t group, std::uint16_t element) { return text({group, element, {}}); };
  return {.character_set = text(kCharacterSet),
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
