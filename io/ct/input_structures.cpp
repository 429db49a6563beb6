#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/errors.hpp"
#include "io/ct/input_ct.hpp"
#include "io/input_sections.hpp"
#include "io/structures/mask_file.hpp"
#include "io/structures/structure_set.hpp"

namespace voxgray {
namespace {

/// The structures that the input's files hold. Each is put on the grid when it is first needed.
class Catalogue {
 public:
  Catalogue(const JsonNode& node, Input& input, const Draft& draft) : grid_(draft.grid) {
    StructureRecipe& recipe = *input.structures;
    if (node["rtstruct"].present()) {
      recipe.rtstruct = read_path(node["rtstruct"], input);
      set_ = read_structure_set(*recipe.rtstruct, draft.slice_positions);
      input.warnings.insert(input.warnings.end(), set_.warnings.begin(), set_.warnings.end());
      for (const Roi& roi : set_.rois) {
        recipe.frame_of_reference_uid = roi.frame_of_reference_uid;
        if (roi.frame_of_reference_uid == set_.rois[0].frame_of_reference_uid) continue;
        recipe.frame_of_reference_uid.clear();
        break;
      }
      if (input.dicom) frame_ = input.dicom->frame_of_reference_uid;
      if (frame_.empty()) {
        input.warnings.push_back(
            fmt::format("{}: the phantom has no frame of reference, so nothing shows that these contours "
                        "were drawn on it",
                        set_.name));
      }
    }
    for (const Roi& roi : set_.rois) names_.push_back(roi.name);
    if (node["masks"].present() || !recipe.rtstruct) {
      for (const JsonNode& mask :
           node["masks"].items(1, Structure::kMaxCount, "masks, or the key rtstruct")) {
        mask.allow_keys({"name", "image", "label"});
        const std::string name = read_name(mask["name"]);
        if (std::ranges::count(names_, name) > 0) mask["name"].fail("a name that no other structure has");
        names_.push_back(name);
        masks_.push_back({name, read_path(mask["image"], input), {}});
        if (mask["label"].present())
          masks_.back().label = static_cast<int>(mask["label"].whole_number(1, 1 << 24));
      }
    }
    recipe.masks = masks_;
  }

  [[nodiscard]] std::size_t size() const { return names_.size(); }
  [[nodiscard]] const std::vector<Roi>& rois() const { return set_.rois; }
  [[nodiscard]] std::size_t find(const JsonNode& name) const {
    return name.choice(JsonNode::Names(names_.begin(), names_.end()));
  }

  Structure& operator[](std::size_t index) {
    if (!placed_.contains(index)) placed_[index] = place(index);
    return placed_[index];
  }

 private:
  [[nodiscard]] Structure place(std::size_t index) const {
    if (index < set_.rois.size()) return structure_from_roi(set_, set_.rois[index], grid_, frame_);
    const StructureRecipe::Mask& mask = masks_[index - set_.rois.size()];
    return read_mask(mask.path, mask.name, mask.label, grid_);
  }

  Grid grid_;
  std::string frame_;
  StructureSet set_;
  std::vector<StructureRecipe::Mask> masks_;
  std::vector<std::string> names_;  // the ROIs', then the masks'
  std::map<std::size_t, Structure> placed_;
};

Matter& changeable(Draft& draft) {
  if (draft.painted) draft.matter = Matter::of(*draft.painted);
  draft.painted.reset();
  return draft.matter;
}

void clear(const JsonNode& node, Catalogue& catalogue, Fill air, Input& input, Draft& draft) {
  node.allow_keys({"body", "keep"});
  std::vector<const Structure*> kept{&catalogue[catalogue.find(node["body"])]};
  if (kept[0]->voxels.empty()) node["body"].fail("a structure that lies within the phantom");
  input.structures->body = kept[0]->name;
  if (node["keep"].present()) {
    for (const JsonNode& name : node["keep"].items(0, Structure::kMaxCount, "names")) {
      kept.push_back(&catalogue[catalogue.find(name)]);
      input.structures->kept.push_back(kept.back()->name);
    }
  }
  const double before = changeable(draft).mass(draft.grid);
  clear_outside(draft.matter, kept, air);
  input.mass.cleared = before - draft.matter.mass(draft.grid);
}

bool is_mostly_gas(const Structure& structure, const Matter& matter, const std::vector<Material>& materials) {
  double balance = 0;
  for (std::size_t i = 0; i < structure.voxels.size(); ++i) {
    const bool gas = materials[matter.material[structure.voxels[i]]].density <= kMaxGasDensity;
    balance += gas ? structure.fractions[i] : -structure.fractions[i];
  }
  return balance > 0;
}

void override_fills(const JsonNode& node, Catalogue& catalogue, const std::vector<Material>& own,
                    Input& input, Draft& draft) {
  const std::vector<JsonNode> items = node.items(0, Structure::kMaxCount, "overrides");
  if (items.empty()) return;
  const double before = changeable(draft).mass(draft.grid);
  for (const JsonNode& item : items) {
    item.allow_keys({"structure", "material", "density_g_cm3"});
    const Structure& structure = catalogue[catalogue.find(item["structure"])];
    const Fill fill = item["material"].present() ? read_fill(item, own, input.recipe.materials)
                                                 : Fill{-1, item["density_g_cm3"].number(kDensityRange)};
    if (fill.material < 0 && fill.density > kMaxGasDensity &&
        is_mostly_gas(structure, draft.matter, input.recipe.materials)) {
      item["material"].fail(
          "a material, because most of the structure is air, which would only be made denser");
    }
    if (structure.voxels.empty())
      input.warnings.push_back(
          fmt::format("{} changes nothing: its structure lies beyond the phantom", item.where()));
    override_fill(draft.matter, structure, fill);
    input.structures->overrides.push_back({structure.name, fill});
  }
  input.mass.overridden = draft.matter.mass(draft.grid) - before;
}

/// A couch or a bolus attenuates the beam, and is easily forgotten.
void warn_of_cleared_devices(const Catalogue& catalogue, Input& input) {
  const StructureRecipe& recipe = *input.structures;
  for (const Roi& roi : catalogue.rois()) {
    if ((roi.type != "SUPPORT" && roi.type != "BOLUS" && roi.type != "FIXATION") || !roi.no_volume.empty() ||
        std::ranges::count(recipe.kept, roi.name) > 0 ||
        std::ranges::count(recipe.overrides, roi.name, &StructureRecipe::Override::structure) > 0) {
      continue;
    }
    input.warnings.push_back(
        fmt::format("{}: \"{}\" is of type {}, and is cleared; name it in keep or give it an override",
                    input.name, roi.name, roi.type));
  }
}

std::vector<std::size_t> choose_scored(const JsonNode& node, const Catalogue& catalogue, Input& input) {
  std::vector<std::size_t> scored;
  if (node.present()) {
    for (const JsonNode& name : node.items(0, Structure::kMaxCount, "names")) {
      const std::size_t index = catalogue.find(name);
      if (std::ranges::count(scored, index) > 0) name.fail("a name that is not yet in the list");
      scored.push_back(index);
    }
    return scored;
  }
  for (std::size_t i = 0; i < catalogue.size(); ++i) {
    const Roi* roi = i < catalogue.rois().size() ? &catalogue.rois()[i] : nullptr;
    if (roi == nullptr || roi->no_volume.empty()) scored.push_back(i);
    if (roi != nullptr && roi->faulty)
      input.warnings.push_back(
          fmt::format("{}: \"{}\" is not scored: it {}", input.name, roi->name, roi->no_volume));
  }
  if (scored.size() > Structure::kMaxCount)
    node.fail(
        fmt::format("a choice of at most {} of the {} structures", Structure::kMaxCount, scored.size()));
  return scored;
}

}  // namespace

void read_structures(const JsonNode& node, const std::vector<Material>& own, Input& input, Draft& draft) {
  node.allow_keys({"rtstruct", "masks", "score", "clear_outside", "overrides"});
  input.structures.emplace();
  Catalogue catalogue(node, input, draft);
  const std::vector<std::size_t> scored = choose_scored(node["score"], catalogue, input);
  if (const JsonNode clearing = node["clear_outside"]; clearing.present())
    clear(clearing, catalogue, air_fill(clearing, own, input.recipe.materials), input, draft);
  if (node["overrides"].present()) override_fills(node["overrides"], catalogue, own, input, draft);
  if (input.structures->body) warn_of_cleared_devices(catalogue, input);

  for (const std::size_t index : scored) {
    const Structure& structure = input.problem.structures.emplace_back(std::move(catalogue[index]));
    // The end slices' contours may reach a little beyond the CT.
    if (const double share = structure.outside_share(draft.grid); share > 0.01) {
      input.warnings.push_back(
          fmt::format("{}: {:.3g} % of \"{}\" lies beyond the phantom, and is not scored", input.name,
                      100 * share, structure.name));
    }
  }
}

}  // namespace voxgray
