#include "io/image_file.hpp"

#include <fmt/format.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itk_zlib.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <sstream>
#include <type_traits>

#include "core/errors.hpp"
#include "geometry/phantom.hpp"
#include "io/files.hpp"

// ITK's ImageIO classes are used without itk::Image, which saves a copy of the volume and most of the compile
// time.
namespace voxgray {
namespace {

/// A header field in NRRD and MetaImage. NIfTI has no place for it.
constexpr const char* kUnitKey = "voxgray_unit";

/// A tilt of a micrometre over 100 mm, well above the rounding of NIfTI's float32 header.
constexpr double kMaxTilt = 1e-5;

itk::ImageIOBase::Pointer make_io(const std::filesystem::path& path) {
  const std::string name = path.string();
  itk::ImageIOBase::Pointer io;
  if (name.ends_with(".nrrd") || name.ends_with(".nhdr")) io = itk::NrrdImageIO::New();
  if (name.ends_with(".nii") || name.ends_with(".nii.gz")) io = itk::NiftiImageIO::New();
  if (name.ends_with(".mha") || name.ends_with(".mhd")) io = itk::MetaImageIO::New();
  if (io.IsNull()) {
    throw InputError(fmt::format(
        "{}: unknown format; an image's name ends in .nrrd, .nhdr, .nii, .nii.gz, .mha or .mhd", name));
  }
  io->SetFileName(name);
  return io;
}

void select_whole_image(itk::ImageIOBase& io) {
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
    region.SetSize(axis, io.GetDimensions(axis));
  io.SetIORegion(region);
}

template <class Stored>
std::vector<float> read_as(itk::ImageIOBase& io, int padding) {
  std::vector<Stored> stored(io.GetImageSizeInPixels());
  std::memset(stored.data(), padding, stored.size() * sizeof(Stored));
  io.Read(stored.data());
  if constexpr (std::is_same_v<Stored, float>) {
    return stored;
  } else {
    return {stored.begin(), stored.end()};
  }
}

/// In the file's own order. Bytes that the reader does not set keep the value `padding`.
std::vector<float> read_values(itk::ImageIOBase& io, int padding = 0) {
  select_whole_image(io);
  using Type = itk::IOComponentEnum;
  // clang-format off
  switch (io.GetComponentType()) {
    case Type::FLOAT: return read_as<float>(io, padding);
    case Type::DOUBLE: return read_as<double>(io, padding);
    case Type::CHAR: return read_as<signed char>(io, padding);
    case Type::UCHAR: return read_as<unsigned char>(io, padding);
    case Type::SHORT: return read_as<short>(io, padding);
    case Type::USHORT: return read_as<unsigned short>(io, padding);
    case Type::INT: return read_as<int>(io, padding);
    case Type::UINT: return read_as<unsigned>(io, padding);
    case Type::LONG: return read_as<long>(io, padding);
    case Type::ULONG: return read_as<unsigned long>(io, padding);
    case Type::LONGLONG: return read_as<long long>(io, padding);
    case Type::ULONGLONG: return read_as<unsigned long long>(io, padding);
    default: throw InputError(fmt::format("{}: unknown voxel type", io.GetFileName()));
  }
  // clang-format on
}

/// Whether a NIfTI file, gzipped or not, unpacks without error to as many bytes as its header promises.
bool nifti_is_whole(const itk::ImageIOBase& io) {
  const auto field = [&](const char* key) {
    std::string text;
    itk::ExposeMetaData(io.GetMetaDataDictionary(), key, text);
    return std::stod(text);
  };
  double missing = field("vox_offset") + field("bitpix") / 8 * static_cast<double>(io.GetImageSizeInPixels());
  gzFile file = gzopen(io.GetFileName(), "rb");
  std::array<char, 1 << 16> block{};
  int count = 0;
  while ((count = gzread(file, block.data(), block.size())) > 0) missing -= count;
  return gzclose(file) == Z_OK && count == 0 && missing <= 0;
}

/// Converters keep a gantry tilt in NIfTI's sform. ITK then takes the qform, which would stack the slices.
void check_unsheared(const itk::ImageIOBase& io) {
  const auto field = [&](const char* key) {
    std::string text;
    itk::ExposeMetaData(io.GetMetaDataDictionary(), key, text);
    return std::istringstream(text);
  };
  int code = 0;
  if (!(field("sform_code") >> code) || code == 0) return;
  std::array<Vec3d, 3> steps;
  int axis = 0;
  for (const char* row : {"srow_x", "srow_y", "srow_z"}) {
    field(row) >> steps[0][axis] >> steps[1][axis] >> steps[2][axis];
    ++axis;
  }
  for (std::size_t i = 0; i < 3; ++i) {
    if (std::abs(dot(normalized(steps[i]), normalized(steps[(i + 1) % 3]))) > 1e-3) {
      throw InputError(
          fmt::format("{}: the image is sheared, as by a gantry tilt, which is not read from NIfTI; use the "
                      "DICOM series or NRRD",
                      io.GetFileName()));
    }
  }
}

/// ITK's NIfTI and MetaImage readers pass a file that was cut short, which would read as zero dose.
void check_whole(itk::ImageIOBase& io, const std::vector<float>& values) {
  bool whole = true;
  if (dynamic_cast<itk::NiftiImageIO*>(&io) != nullptr) whole = nifti_is_whole(io);
  if (dynamic_cast<itk::MetaImageIO*>(&io) != nullptr) {
    whole = std::ranges::equal(std::as_bytes(std::span(values)),
                               std::as_bytes(std::span<const float>(read_values(io, 0xFF))));
  }
  if (!whole) throw InputError(fmt::format("{}: the file is cut short or damaged", io.GetFileName()));
}

std::string read_unit(const itk::ImageIOBase& io) {
  std::string unit;
  itk::ExposeMetaData(io.GetMetaDataDictionary(), kUnitKey, unit);
  return unit;
}

void check_shape(const itk::ImageIOBase& io) {
  const unsigned dimensions = io.GetNumberOfDimensions();
  if (dimensions < 2 || dimensions > 3 || io.GetNumberOfComponents() != 1) {
    throw InputError(
        fmt::format("{}: the image has {} dimensions and {} values a voxel; expected 2 or 3 and 1",
                    io.GetFileName(), dimensions, io.GetNumberOfComponents()));
  }
  double voxels = 1;
  for (unsigned axis = 0; axis < dimensions; ++axis) {
    voxels *= static_cast<double>(io.GetDimensions(axis));
    if (!std::isnormal(io.GetSpacing(axis)) || !std::isfinite(io.GetOrigin(axis))) {
      throw InputError(fmt::format(
          "{}: axis {} has spacing {} and origin {}; expected finite numbers and a spacing that is not zero",
          io.GetFileName(), axis, io.GetSpacing(axis), io.GetOrigin(axis)));
    }
  }
  if (voxels < 1 || voxels > Phantom::kMaxVoxels) {
    throw InputError(fmt::format("{}: the image has {:g} voxels; expected 1 to {}", io.GetFileName(), voxels,
                                 Phantom::kMaxVoxels));
  }
}

/// All but the values.
StoredImage read_header(const itk::ImageIOBase& io) {
  StoredImage image{{1, 1, 1}, {}, {Vec3d{}, Vec3d{}, Vec3d{0, 0, 1}}, {}, read_unit(io)};
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
    const auto i = static_cast<int>(axis);
    std::vector<double> direction = io.GetDirection(axis);
    direction.resize(3);
    image.size[i] = static_cast<int>(io.GetDimensions(axis));
    image.origin[i] = io.GetOrigin(axis);
    image.steps[axis] = io.GetSpacing(axis) * Vec3d{direction[0], direction[1], direction[2]};
  }
  return image;
}

/// Where a file's voxels lie, along the patient's axes.
struct Layout {
  Grid grid;
  std::int64_t first = 0;  // the file's index of the grid's first voxel
  Vector3<std::int64_t> stride;
};

Layout layout_of(const StoredImage& image, const std::string& name) {
  Layout layout;
  std::int64_t stride = 1;
  for (int stored = 0; stored < 3; ++stored) {
    const Vec3d step = image.steps[stored];
    const Vec3d unit = normalized(step);
    const std::array<double, 3> direction{unit.x, unit.y, unit.z};
    const auto* main = std::ranges::max_element(direction, {}, [](double part) { return std::abs(part); });
    const auto axis = static_cast<int>(main - direction.data());
    const auto off_axis =
        std::ranges::count_if(direction, [](double part) { return std::abs(part) <= kMaxTilt; });
    if (off_axis != 2 || layout.grid.size[axis] != 0) {
      throw InputError(fmt::format(
          "{}: axis {} points along ({:g}), which is oblique; expected one axis along each of x, y and z",
          name, stored, fmt::join(direction, ", ")));
    }
    const int size = image.size[stored];
    const bool flipped = step[axis] < 0;
    layout.grid.size[axis] = size;
    layout.grid.spacing[axis] = std::abs(step[axis]);
    layout.grid.origin[axis] = image.origin[axis] + (flipped ? (size - 1) * step[axis] : 0);
    layout.stride[axis] = flipped ? -stride : stride;
    if (flipped) layout.first += (size - 1) * stride;
    stride *= size;
  }
  return layout;
}

std::vector<float> reorder(const std::vector<float>& stored, const Layout& layout) {
  std::vector<float> values;
  values.reserve(stored.size());
  for (std::int64_t z = 0; z < layout.grid.size.z; ++z) {
    for (std::int64_t y = 0; y < layout.grid.size.y; ++y) {
      for (std::int64_t x = 0; x < layout.grid.size.x; ++x) {
        values.push_back(stored[static_cast<std::size_t>(layout.first + dot(layout.stride, {x, y, z}))]);
      }
    }
  }
  return values;
}

void describe_image(itk::ImageIOBase& io, const Grid& grid, const std::string& unit) {
  io.SetNumberOfDimensions(3);
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto i = static_cast<int>(axis);
    std::vector<double> direction(3);
    direction[axis] = 1;
    io.SetDimensions(axis, static_cast<itk::SizeValueType>(grid.size[i]));
    io.SetSpacing(axis, grid.spacing[i]);
    io.SetOrigin(axis, grid.origin[i]);
    io.SetDirection(axis, direction);
  }
  io.SetPixelType(itk::IOPixelEnum::SCALAR);
  io.SetComponentType(itk::IOComponentEnum::FLOAT);
  io.SetNumberOfComponents(1);
  io.SetUseCompression(false);
  itk::EncapsulateMetaData(io.GetMetaDataDictionary(), kUnitKey, unit);
  select_whole_image(io);
}

}  // namespace

bool is_writable_image_name(const std::filesystem::path& path) {
  const std::filesystem::path extension = path.extension();
  return extension == ".nrrd" || extension == ".mha" || extension == ".nii" ||
         path.string().ends_with(".nii.gz");
}

bool is_image_name(const std::filesystem::path& path) {
  return is_writable_image_name(path) || path.extension() == ".nhdr" || path.extension() == ".mhd";
}

void check_image_name(const std::filesystem::path& path) {
  if (is_writable_image_name(path)) return;
  throw InputError(fmt::format(
      "{}: unknown format; expected a name that ends in .nrrd, .nii, .nii.gz or .mha", path.string()));
}

void write_image(const std::filesystem::path& path, const Grid& grid, std::span<const float> values,
                 const std::string& unit) {
  try {
    const itk::ImageIOBase::Pointer writer = make_io(path);
    describe_image(*writer, grid, unit);
    writer->Write(values.data());

    // Not all of ITK's writers report a full disk.
    const itk::ImageIOBase::Pointer reader = make_io(path);
    reader->ReadImageInformation();
    if (!std::ranges::equal(read_values(*reader), values)) {
      throw RunFault(
          fmt::format("{}: the file does not hold what was written; is the disk full?", path.string()));
    }
  } catch (const itk::ExceptionObject& error) {
    throw RunFault(
        fmt::format("{}: cannot be written; is the disk full? {}", path.string(), error.GetDescription()));
  }
}

StoredImage read_stored_image(const std::filesystem::path& path) {
  open_file(path);  // for the system's own reason, if it fails
  try {
    const itk::ImageIOBase::Pointer io = make_io(path);
    io->ReadImageInformation();
    check_shape(*io);
    check_unsheared(*io);
    StoredImage image = read_header(*io);
    image.values = read_values(*io);
    check_whole(*io, image.values);
    return image;
  } catch (const itk::ExceptionObject& error) {
    throw InputError(fmt::format("{}: not a readable image: {}", path.string(), error.GetDescription()));
  }
}

Image aligned_image(const StoredImage& image, const std::string& name) {
  const Layout layout = layout_of(image, name);
  return {layout.grid, reorder(image.values, layout), image.unit};
}

Image read_image(const std::filesystem::path& path) {
  return aligned_image(read_stored_image(path), path.string());
}

}  // namespace voxgray
