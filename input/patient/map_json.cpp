#include <fmt/format.h>

#include <charconv>

#include "core/errors.hpp"
#include "formats/ct/tissue_table.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/patient/patient_json.hpp"

namespace voxgray {
namespace {

/// Each label has one spelling, so that none can stand twice.
int label_of(const std::string& key, const JsonNode& table) {
  int label = -1;
  std::from_chars(key.data(), key.data() + key.size(), label);
  if (label >= 0 && label <= kMaxLabel && fmt::to_string(label) == key) return label;
  throw InputError(fmt::format("{} has the key {:?}; expected labels from 0 to {}, as in {{\"0\": \"air\"}}",
                               table.where(), key.substr(0, kMaxNameBytes), kMaxLabel));
}

FillCase read_tissue(const JsonNode& node) {
  if (!node.is_object()) return {read_material_name(node)};
  node.allow_keys({"material", "density_g_cm3"});
  return read_fill(node);
}

TissueTable read_tissues(const JsonNode& node, const Locator& locator) {
  TissueTable table{.quote = quote(node)};
  if (node.is_text()) {
    table.file = locator.path(node);
    return table;
  }
  if (!node.is_object())
    node.fail(R"(a material for each label, as in {"0": "air", "1": "water"}, or a CSV file)");
  const std::vector<std::string> keys = node.keys();
  if (keys.size() > kMaxTissues)
    node.fail(fmt::format("at most {} labels, not {}", kMaxTissues, keys.size()));
  for (const std::string& key : keys) table.fills[label_of(key, node)] = read_tissue(node[key]);
  return table;
}

}  // namespace

ImagePhantom read_map_phantom(const JsonNode& node, const Locator& locator) {
  ImagePhantom phantom{.image = {}, .where = node.where()};
  const JsonNode densities = node["densities_g_cm3"];
  if (node["labels"].present()) {
    node.allow_keys({"labels", "tissues", "densities_g_cm3", "spacing_mm", "crop"});
    phantom.image = locator.image(node["labels"]);
    phantom.tissues = read_tissues(node["tissues"], locator);
    if (densities.present()) phantom.densities = locator.image(densities);
  } else {
    node.allow_keys({"densities_g_cm3", "material", "spacing_mm", "crop"});
    phantom.image = locator.image(densities);
    phantom.material = read_material_name(node["material"]);
  }
  read_resampling(node, phantom);
  return phantom;
}

Json map_json(const ImagePhantom& map) {
  if (map.material) return {{"densities_g_cm3", image_json(map.image)}, {"material", map.material->text}};
  Json json{{"labels", image_json(map.image)}};
  if (map.tissues->file) json["tissues"] = path_text(*map.tissues->file);
  for (const auto& [label, fill] : map.tissues->fills) add_fill(json["tissues"][fmt::to_string(label)], fill);
  if (map.densities) json["densities_g_cm3"] = image_json(*map.densities);
  return json;
}

}  // namespace voxgray
