#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/air_kerma/ctdi_phantom.hpp"
#include "formats/ct/calibration_table.hpp"
#include "geometry/shapes.hpp"
#include "physics/material.hpp"
#include "setup/case/image_source.hpp"
#include "setup/case/quote.hpp"

/// The patient's part of a Case: the phantom, the user's own materials and the structures. Each type mirrors
/// an object of the input language.
namespace voxgray {

/// A material of the user's own. It wins over a built-in one of the same name.
struct MaterialCase {
  std::string name;
  double density = 0;                       // g/cm³
  std::optional<double> mean_excitation{};  // MeV; else by Bragg's additivity rule
  std::vector<Constituent> constituents{};  // the fractions sum to one
  std::string where{};
};

/// What a region is filled with.
struct FillCase {
  std::optional<Name> material{};   // only an override may lack it, and then keeps the voxels' materials
  std::optional<double> density{};  // g/cm³; else the material's own
};

struct ShapeCase {
  Solid solid;
  FillCase fill;
};

/// A block of one material, with shapes painted over it in their order.
struct PaintedPhantom {
  Grid grid;
  FillCase background;
  std::vector<ShapeCase> shapes{};
  std::string where{};
  std::optional<CtdiPhantom> ctdi{};  // the built-in phantom that all this stands for; its rods are scored
};

/// The table from CT number to density and material: the CSV file, else the rows, else the built-in table.
struct CalibrationCase {
  std::optional<std::filesystem::path> file{};
  std::vector<CalibrationRow> rows{};
  Quote quote{};
};

/// What the labels of a label map stand for: the rows of the CSV file, else the fills.
struct TissueTable {
  std::optional<std::filesystem::path> file{};
  std::map<int, FillCase> fills{};
  Quote quote{};
};

/// A phantom from an image. That is a label map if there are `tissues`, and a map of densities if there is a
/// `material`. Otherwise it is a CT, or an .egsphant file, which another program made from one.
struct ImagePhantom {
  ImageSource image;
  std::optional<std::string> series{};  // a DICOM series' UID, number or description
  std::optional<Vec3d> spacing{};       // of the phantom's voxels; else the CT's
  std::optional<Box> crop{};
  CalibrationCase calibration{};        // of CT numbers
  std::map<std::string, Name> media{};  // the material that stands for a medium of an .egsphant file
  Quote media_quote{};
  std::optional<TissueTable> tissues{};
  std::optional<ImageSource> densities{};  // of a label map's voxels, in place of its tissues'
  std::optional<Name> material{};
  std::string where{};
  /// With a `spacing`, a point on which a voxel is centred. The input language has no key for it: it is for a
  /// command that lays the voxels on those of another dose.
  std::optional<Vec3d> voxel_centre{};

  [[nodiscard]] bool is_ct() const { return !tissues && !material; }
};

struct MaskCase {
  Name name;
  ImageSource image;
  std::optional<int> label{};  // in a label map
};

/// All that lies outside the body and the kept structures becomes air.
struct ClearingCase {
  Name body;
  std::optional<std::vector<Name>> keep{};  // else the RTSTRUCT's couches, boluses and masks
  Quote keep_quote{};
};

/// Gives a structure another density, or another material.
struct OverrideCase {
  Name structure;
  FillCase fill;
  std::string where{};
};

/// A structure that is made from others, or from labels of the phantom's label map. With neither `of` nor
/// `labels`, it starts from all of the phantom but its gas.
struct DerivedCase {
  Name name;
  std::vector<Name> of{};
  std::vector<int> labels{};
  Quote labels_quote{};
  std::vector<Name> without{};
};

struct StructuresCase {
  std::optional<std::filesystem::path> rtstruct{};
  std::vector<MaskCase> masks{};
  std::vector<DerivedCase> derived{};        // always scored, after the others
  std::optional<std::vector<Name>> score{};  // else all that have a volume
  std::optional<ClearingCase> clearing{};
  std::vector<OverrideCase> overrides{};  // a later one wins
  bool uses_physical_properties = true;   // the densities that the RTSTRUCT assigns to its ROIs
  std::string where{};
};

struct PatientCase {
  std::variant<PaintedPhantom, ImagePhantom> phantom;
  std::vector<MaterialCase> materials{};
  std::optional<StructuresCase> structures{};

  /// Null for a painted phantom.
  [[nodiscard]] const ImagePhantom* image_phantom() const { return std::get_if<ImagePhantom>(&phantom); }
};

}  // namespace voxgray
