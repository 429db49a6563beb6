#include "formats/dicom/dicom_writer.hpp"

#include <fmt/format.h>
#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmSwapper.h>
#include <gdcmUIDGenerator.h>
#include <gdcmWriter.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <sstream>

#include "core/assert.hpp"
#include "core/errors.hpp"
#include "core/jobs.hpp"
#include "formats/files/large_file.hpp"

namespace voxgray {
namespace {

void insert(const std::vector<DicomValue>& values, gdcm::DataSet& set) {
  for (const DicomValue& value : values) {
    const gdcm::Tag tag(value.tag.group, value.tag.element);
    gdcm::DataElement element(tag);
    if (!value.items.empty()) {
      const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence = gdcm::SequenceOfItems::New();
      for (const std::vector<DicomValue>& nested : value.items) {
        gdcm::Item item;
        item.SetVLToUndefined();
        insert(nested, item.GetNestedDataSet());
        sequence->AddItem(item);
      }
      element.SetVR(gdcm::VR::SQ);
      element.SetValue(*sequence);
      element.SetVLToUndefined();
    } else {
      std::string padded = value.bytes;
      const bool uid = gdcm::Global::GetInstance().GetDicts().GetDictEntry(tag).GetVR() == gdcm::VR::UI;
      if (padded.size() % 2 != 0) padded += uid ? '\0' : ' ';
      element.SetByteValue(padded.data(), static_cast<std::uint32_t>(padded.size()));
    }
    set.Replace(element);
  }
}

}  // namespace

std::string new_dicom_uid() {
  static std::mutex one_at_a_time;  // GDCM does not promise that its generators share nothing
  const std::scoped_lock lock(one_at_a_time);
  gdcm::UIDGenerator generator;
  const char* uid = generator.Generate();
  if (uid == nullptr) throw RunFault("no DICOM UID could be made");
  return uid;
}

void write_dicom(const std::filesystem::path& path, const std::vector<DicomValue>& values,
                 const DicomPixels& pixels) {
  // GDCM aborts if its stream fails, so it is given one that cannot.
  std::ostringstream bytes;
  gdcm::Writer writer;
  insert(values, writer.GetFile().GetDataSet());
  writer.GetFile().GetHeader().SetDataSetTransferSyntax(gdcm::TransferSyntax::ImplicitVRLittleEndian);
  writer.SetStream(bytes);
  if (!writer.Write()) throw RunFault(fmt::format("{}: GDCM cannot encode the file", path.string()));

  // GDCM would hold three copies of the pixels. Their element is the last, and is only a tag and a length.
  VOXGRAY_ASSERT(pixels.bytes_each % 2 == 0 && pixels.count * pixels.bytes_each < UINT32_MAX);
  const gdcm::Tag tag(dicom::kPixelData.group, dicom::kPixelData.element);
  tag.Write<gdcm::SwapperNoOp>(bytes);
  gdcm::VL(static_cast<std::uint32_t>(pixels.count * pixels.bytes_each)).Write<gdcm::SwapperNoOp>(bytes);
  LargeFile file(path);
  file.write(bytes.view());
  constexpr std::size_t kPiece = 1 << 16;  // pixels
  const auto make_piece = [&](std::size_t number, std::string& piece) {
    const std::size_t first = number * kPiece;
    piece.resize(std::min(kPiece, pixels.count - first) * pixels.bytes_each);
    pixels.make(first, piece);
  };
  make_and_take_in_order((pixels.count + kPiece - 1) / kPiece, make_piece,
                         [&](std::string_view piece) { file.write(piece); });
  file.close();
}

}  // namespace voxgray
