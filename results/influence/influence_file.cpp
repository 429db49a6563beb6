#include "results/influence/influence_file.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/names.hpp"
#include "results/description/prepared_record.hpp"

namespace voxgray {
namespace {

Json field_json(const Field& field, const FieldOrigin& origin) {
  const auto [position, axes, distance] = frame_of(field);
  Json json{{"source", origin.source},      {"position_mm", list(position)},
            {"direction", list(axes.axis)}, {"x_axis", list(axes.first)},
            {"y_axis", list(axes.second)},  {"distance_mm", distance ? Json(*distance) : Json()}};
  if (const auto* plan = std::get_if<Plan>(&field.source.shape)) {
    const PlanBeam& beam = plan->beams.front();
    const ControlPoint& point = beam.points.front();
    json.update({{"beam", *origin.beam_number},
                 {"gantry_deg", within_a_turn(point.gantry)},
                 {"collimator_deg", within_a_turn(point.collimator)},
                 {"couch_deg", within_a_turn(point.couch)},
                 {"isocentre_mm", list(beam.isocentre)}});
  }
  return json;
}

template <class Values>
NpyArray list_of(std::string name, std::string type, const Values& values) {
  return {std::move(name), std::move(type), {values.size()}, std::as_bytes(std::span(values))};
}

NpyArray text_of(std::string name, std::string_view text) {
  return {std::move(name), fmt::format("'|S{}'", text.size()), {}, std::as_bytes(std::span(text))};
}

}  // namespace

InfluenceFile::InfluenceFile(InfluenceMatrix matrix, const InfluenceProblem& influence,
                             const Cutting& cutting, const std::vector<FieldOrigin>& origins,
                             const Description& description, const DeviceInfo& device)
    : matrix_(std::move(matrix)),
      shape_{std::ssize(description.phantom->voxels), std::ssize(influence.beamlets)} {
  if (matrix_.starts.back() <= INT32_MAX) short_starts_.assign(matrix_.starts.begin(), matrix_.starts.end());
  for (std::size_t i = 0; i < influence.beamlets.size(); ++i) {
    const auto [x1, x2, y1, y2] = influence.beamlets[i].window;
    const auto [histories, energy, tail] = matrix_.columns[i];
    beamlets_.push_back({influence.beamlets[i].field, (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1,
                         histories, energy > 0 ? tail / energy : 0});
  }
  for (const Structure& structure : *description.structures) {
    structure_rows_.insert(structure_rows_.end(), structure.voxels.begin(), structure.voxels.end());
    structure_fractions_.insert(structure_fractions_.end(), structure.fractions.begin(),
                                structure.fractions.end());
    structure_starts_.push_back(std::ssize(structure_rows_));
  }

  Json json = prepared_record(kInfluenceVersion, description, device);
  json.erase(
      "source_particles");  // of the plan as it is delivered, or of all beams; the table has the beamlets'
  json.update({{"beamlet_mm", cutting.beamlet_width},
               {"target", cutting.targets},
               {"target_margin_mm", cutting.margin},
               {"arc_step_deg", cutting.arc_step},
               {"histories_per_beamlet", influence.histories},
               {"seed", influence.problem.seed},
               {"threshold", influence.threshold},
               {"tail", name_of(kTailNames, influence.tail)},
               {"tail_share", matrix_.tail_share()},
               {"dropped_share", influence.tail == Tail::kDrop ? matrix_.tail_share() : 0},
               {"entries", matrix_.rows.size()},
               {"transport_seconds", matrix_.seconds}});
  for (std::size_t i = 0; i < origins.size(); ++i)
    json["fields"].push_back(field_json(influence.fields[i], origins[i]));
  record_ = record_text(json);
}

std::vector<NpyArray> InfluenceFile::arrays() const {
  static constexpr bool kIsArray = true;  // to SciPy, which would else make a csc_matrix
  constexpr std::string_view kRowType =
      "[('field', '<i8'), ('x_mm', '<f8'), ('y_mm', '<f8'), ('width_mm', '<f8'), ('height_mm', '<f8'), "
      "('histories', '<f8'), ('tail_share', '<f8')]";
  return {text_of("format", "csc"),
          {"_is_array", "'|b1'", {}, std::as_bytes(std::span(&kIsArray, 1))},
          list_of("shape", "'<i8'", shape_),
          short_starts_.empty() ? list_of("indptr", "'<i8'", matrix_.starts)
                                : list_of("indptr", "'<i4'", short_starts_),
          list_of("indices", "'<i4'", matrix_.rows),
          list_of("data", "'<f4'", matrix_.dose),
          list_of("variance", "'<f8'", matrix_.variance),
          list_of("beamlets", std::string(kRowType), beamlets_),
          list_of("structure_indptr", "'<i8'", structure_starts_),
          list_of("structure_indices", "'<i4'", structure_rows_),
          list_of("structure_fractions", "'<f4'", structure_fractions_),
          text_of("record", record_)};
}

}  // namespace voxgray
