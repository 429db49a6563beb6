#include "input/sources/assembly_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/suggestion.hpp"
#include "formats/files/files.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/patient/patient_json.hpp"
#include "input/sources/nuclide_json.hpp"

namespace voxgray {

std::string_view capsule_ir192_microselectron_v2();
std::string_view capsule_ir192_gammamed_plus();
std::string_view capsule_ir192_mbdca_generic();
std::string_view capsule_i125_6711();
std::string_view capsule_pd103_theraseed_200();

namespace {

constexpr std::size_t kMaxSolids = 100;
constexpr double kLongestSolid = 500;    // mm from its body's origin
constexpr double kThinnestSolid = 1e-4;  // mm
constexpr std::array<std::string_view, 3> kRevolvedNames{"cylinder", "frustum", "sphere"};

/// A length of a solid. Sources are published in cm, so its key may end in that too.
class SolidLength {
 public:
  SolidLength(const JsonNode& solid, const std::string& name)
      : to_mm_(solid[name + "_cm"].present() ? 10 : 1), node_(solid[name + (to_mm_ == 1 ? "_mm" : "_cm")]) {
    if (to_mm_ != 1 && solid[name + "_mm"].present())
      node_.fail(fmt::format("either {0}_mm or {0}_cm, not both", name));
  }

  [[nodiscard]] const JsonNode& node() const { return node_; }
  [[nodiscard]] double one(double least) const { return read(node_, least); }
  [[nodiscard]] std::array<double, 2> two(double least) const {
    const std::vector<JsonNode> items = node_.items(2, 2, "numbers");
    return {read(items[0], least), read(items[1], least)};
  }

 private:
  [[nodiscard]] double read(const JsonNode& item, double least) const {
    return to_mm_ * item.number({least / to_mm_, kLongestSolid / to_mm_});
  }

  double to_mm_;
  JsonNode node_;
};

/// All but its material.
RevolvedSolid read_revolved_solid(const JsonNode& node, bool of_capsule) {
  const std::string_view shape = kRevolvedNames.at(node["shape"].choice(kRevolvedNames));
  JsonNode::Names keys{"shape",     "z_mm",     "z_cm",          "radius_mm",
                       "radius_cm", "material", "density_g_cm3", of_capsule ? "active" : "sector_deg"};
  if (shape == "sphere") keys.insert(keys.end(), {"centre_z_mm", "centre_z_cm"});
  node.allow_keys(keys);

  RevolvedSolid solid;
  const SolidLength z(node, "z"), radius(node, "radius");
  if (shape == "frustum") {
    solid.radii = radius.two(0);
    if (std::ranges::max(solid.radii) < kThinnestSolid) radius.node().fail("at least one radius above zero");
  } else {
    solid.radii.fill(radius.one(kThinnestSolid));
  }
  if (shape == "sphere") {
    solid.shape = RevolvedSolid::Shape::kSphere;
    solid.centre = SolidLength(node, "centre_z").one(-kLongestSolid);
    solid.z = {solid.centre - solid.radii[0], solid.centre + solid.radii[0]};
    if (z.node().present()) {
      const auto [low, high] = z.two(-2 * kLongestSolid);
      solid.z = {std::max(solid.z[0], low), std::min(solid.z[1], high)};
    }
  } else {
    solid.z = z.two(-kLongestSolid);
  }
  if (solid.z[1] - solid.z[0] < kThinnestSolid)
    z.node().fail("two ascending heights, with some of the solid between them");

  solid.active = node["active"].present() && node["active"].flag();
  if (node["sector_deg"].present()) {
    const std::vector<JsonNode> ends = node["sector_deg"].items(2, 2, "angles");
    const double from = ends[0].number({-360, 360}), to = ends[1].number({-360, 720});
    if (!(to - from >= 0.1 && to - from <= 180))
      node["sector_deg"].fail("two ascending angles, at most 180 apart; make a wider sector of two solids");
    solid.sector = {from, to};
  }
  return solid;
}

Assembly read_assembly(const JsonNode& model, bool of_capsule) {
  const std::vector<MaterialCase> own =
      model["materials"].present() ? read_materials(model["materials"]) : std::vector<MaterialCase>{};
  Assembly assembly;
  for (const JsonNode& node : model["solids"].items(1, kMaxSolids, "solids")) {
    RevolvedSolid& solid = assembly.solids.emplace_back(read_revolved_solid(node, of_capsule));
    const Material material = read_part_material(node, own);
    const auto known = std::ranges::find(assembly.materials, material);
    solid.material = static_cast<int>(known - assembly.materials.begin());
    if (known == assembly.materials.end()) assembly.materials.push_back(material);
  }
  return assembly;
}

Json assembly_json(const Assembly& assembly) {
  const auto name = [](int material) { return fmt::format("material {}", material + 1); };
  Json json;
  for (const RevolvedSolid& solid : assembly.solids) {
    const bool is_sphere = solid.shape == RevolvedSolid::Shape::kSphere;
    Json entry{{"shape", is_sphere ? "sphere" : "frustum"},
               {"z_mm", solid.z},
               {"radius_mm", is_sphere ? Json(solid.radii[0]) : Json(solid.radii)},
               {"material", name(solid.material)}};
    if (is_sphere) entry["centre_z_mm"] = solid.centre;
    if (solid.sector) entry["sector_deg"] = *solid.sector;
    if (solid.active) entry["active"] = true;
    json["solids"].push_back(entry);
  }
  for (int i = 0; i < std::ssize(assembly.materials); ++i)
    json["materials"][name(i)] = part_material_json(assembly.materials[i]);
  return json;
}

CapsuleModel read_capsule_object(const JsonNode& node, const Locator& locator) {
  // A published figure may stand beside the model that it is of. No dose depends on it.
  const JsonNode::Names published{"dose_rate_constant_cgy_per_h_per_u", "line_length_cm",
                                  "air_kerma_strength_gy_cm2_per_photon"};
  JsonNode::Names keys{"name", "nuclide", "afterloaded", "known_as", "solids", "materials"};
  keys.insert(keys.end(), published.begin(), published.end());
  node.allow_keys(keys);
  for (const std::string_view key : published) std::ignore = node[key].optional_number({0, 1e3});

  CapsuleModel model{.name = node["name"].present() ? read_name(node["name"]) : "the user's own model",
                     .where = node["solids"].where(),
                     .nuclide = read_nuclide(node["nuclide"], locator),
                     .assembly = read_assembly(node, /*of_capsule=*/true)};
  if (node["afterloaded"].present()) model.afterloaded = node["afterloaded"].flag();
  if (node["known_as"].present()) {
    for (const JsonNode& name : node["known_as"].items(0, 100, "names"))
      model.known_as.push_back(read_name(name));
  }
  return model;
}

JsonNode parse_model_file(const std::filesystem::path& path) {
  return JsonNode::parse(read_text(path, JsonNode::kMaxBytes), path.string());
}

}  // namespace

const std::vector<std::shared_ptr<const CapsuleModel>>& builtin_capsules() {
  static const auto kModels = [] {
    std::vector<std::shared_ptr<const CapsuleModel>> models;
    for (const auto text : {capsule_ir192_microselectron_v2, capsule_ir192_gammamed_plus,
                            capsule_ir192_mbdca_generic, capsule_i125_6711, capsule_pd103_theraseed_200}) {
      CapsuleModel model = read_capsule_object(JsonNode::parse(text(), "a built-in source"), {});
      model.is_built_in = true;
      models.push_back(std::make_shared<const CapsuleModel>(std::move(model)));
    }
    return models;
  }();
  return kModels;
}

std::shared_ptr<const CapsuleModel> read_capsule_model(const JsonNode& node, const Locator& locator) {
  if (node.present() && !node.is_text())
    return std::make_shared<const CapsuleModel>(read_capsule_object(node, locator));
  const std::string name = node.present() ? node.text() : "";
  JsonNode::Names names;
  for (const auto& model : builtin_capsules()) {
    if (model->name == name) return model;
    names.push_back(model->name);
  }
  const std::filesystem::path path = locator.folder / name;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    node.fail("the file of a source model, or " + list_choices(names, name));
  return std::make_shared<const CapsuleModel>(
      read_capsule_object(parse_model_file(path), {path.parent_path()}));
}

Json capsule_json(const CapsuleModel& model) {
  if (model.is_built_in) return model.name;
  Json json{{"name", model.name}, {"nuclide", nuclide_json(model.nuclide)}};
  if (model.afterloaded) json["afterloaded"] = *model.afterloaded;
  json.update(assembly_json(model.assembly));
  return json;
}

ApplicatorCase read_applicator(const JsonNode& node, const Locator& locator) {
  node.allow_keys({"model", "position_mm", "direction", "rotation_deg"});
  const JsonNode model =
      node["model"].is_text() ? parse_model_file(locator.path(node["model"])) : node["model"];
  model.allow_keys({"name", "solids", "materials"});
  if (model["name"].present()) read_name(model["name"]);
  return {{read_assembly(model, /*of_capsule=*/false),
           {node["position_mm"].vector(kCoordinateRange), read_direction(node["direction"]),
            node["rotation_deg"].optional_number({-360, 360}).value_or(0)}},
          model["solids"].where()};
}

Json applicator_json(const Applicator& applicator) {
  const auto& [position, direction, turn] = applicator.pose;
  return {{"model", assembly_json(applicator.assembly)},
          {"position_mm", list(position)},
          {"direction", list(direction)},
          {"rotation_deg", turn}};
}

}  // namespace voxgray
