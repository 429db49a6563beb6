#include "setup/sources/sealed/brachy_delivery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/time_activity.hpp"
#include "core/errors.hpp"
#include "formats/text/csv_table.hpp"

namespace voxgray {
namespace {

/// How often a setup is delivered, and its dose over those times, if the plan states one.
struct SetupUse {
  int times = 0;
  std::optional<double> dose = 0;
};

std::vector<BrachyGroup> chosen_groups(const BrachyPlan& plan, const BrachyPlanSource& asked) {
  std::vector<BrachyGroup> groups = plan.groups;
  if (groups.empty()) {  // it has all its setups, an unknown number of times
    groups.push_back({});
    for (const ApplicationSetup& setup : plan.setups) groups[0].setups[setup.number] = std::nullopt;
  }
  std::vector<int> numbers;
  for (const BrachyGroup& group : groups) numbers.push_back(group.number);
  std::erase_if(groups, [&](const BrachyGroup& group) {
    return asked.fraction_group ? group.number != asked.fraction_group
                                : numbers.size() > 1 && group.fractions == 0;
  });
  if (groups.empty() || (asked.per_fraction && groups.size() > 1))
    asked.fraction_group_quote.fail(
        fmt::format("one of the plan's fraction groups: {}", fmt::join(numbers, ", ")));
  for (BrachyGroup& group : groups) {
    if (plan.is_permanent) group.fractions = 1;
    if (group.fractions.value_or(0) > 0 || asked.per_fraction) continue;
    throw InputError(fmt::format(
        R"({}: the plan has no NumberOfFractionsPlanned; for the dose of one fraction, set {}.dose_per to "fraction")",
        asked.path.string(), asked.where));
  }
  return groups;
}

/// A plan's times go with its reference strength, so those of an afterloader need no decay: it lengthens them
/// itself. For a treatment that lasts days, planning systems differ in whether they allow for decay.
double effective_seconds(double seconds, const BrachyPlan& plan, const BrachyPlanSource& asked,
                         double half_life) {
  constexpr double kNegligibleDecay = 0.005;
  const double rate = decay_rate(half_life);
  if (plan.is_permanent) return 1 / rate;
  const double with_decay = decays_per_becquerel(rate, seconds);
  if (!asked.decays_in_treatment && with_decay < (1 - kNegligibleDecay) * seconds) {
    Quote{asked.where + ".decay_in_treatment"}.fail(fmt::format(
        "true if the plan's {:.4g} h are the real time, in which decay takes {:.2g} % of the "
        "dose, or false if they allow for that; a second check takes this key from the clinic's file",
        seconds / 3600, 100 * (1 - with_decay / seconds)));
  }
  return asked.decays_in_treatment.value_or(false) ? with_decay : seconds;
}

/// Many directions in turn are what TG-43's formalism for a point source stands for. They are only for a
/// source that does not shade itself.
void add_in_all_directions(Vec3d position, double share, std::vector<Dwell>& dwells) {
  constexpr int kDirections = 48;
  for (int i = 0; i < kDirections; ++i) {
    const double z = 1 - (2.0 * i + 1) / kDirections;
    const double across = std::sqrt(1 - z * z), azimuth = 2 * std::numbers::pi * std::numbers::phi * i;
    dwells.push_back(
        {{position, {across * std::cos(azimuth), across * std::sin(azimuth), z}}, share / kDirections});
  }
}

class DeliveryMaker {
 public:
  DeliveryMaker(const BrachyPlan& plan, const BrachyPlanSource& asked, double half_life)
      : plan_(plan),
        asked_(asked),
        half_life_(half_life),
        strength_left_(std::exp2(-asked.decay_days * 86400 / half_life)) {}

  void add(const ApplicationSetup& setup, SetupUse use, Warnings& warnings) {
    double air_kerma = 0;  // µGy at 1 m, as the plan counts it
    for (const BrachyChannel& channel : setup.channels) {
      const double strength = plan_.sources.at(channel.source).air_kerma_strength;
      air_kerma += strength * channel.pulses *
                   add(channel, strength * strength_left_ * use.times * channel.pulses) / 3600;
      for (const auto& [reference, coefficient] : channel.dose_coefficients)
        point_doses_[reference] += use.dose ? coefficient * channel.pulses * *use.dose : NAN;
    }
    delivery_.has_shield |= setup.has_shield;
    if (setup.total_air_kerma && plan_.type == "HDR" &&
        std::abs(air_kerma / *setup.total_air_kerma - 1) > 0.01) {
      warnings.add(
          fmt::format("{}: its dwells add up to {:.5g} uGy at 1 m, but its TotalReferenceAirKerma is {:.5g}; "
                      "check the strength "
                      "and the times",
                      asked_.path.string(), air_kerma, *setup.total_air_kerma));
    }
    setup_doses_ += use.dose.value_or(NAN);
  }

  /// `share_of_plan` is the part of all fractions that the dose is of, or NaN.
  BrachyDelivery finish(double share_of_plan) {
    if (delivery_.dwells.empty())
      throw InputError(fmt::format("{}: no dwell has any time, so it gives no dose", asked_.path.string()));
    const auto known = [](double dose) { return dose > 0 ? std::optional(dose) : std::nullopt; };
    for (const DoseReference& reference : plan_.references) {
      const std::optional<double> prescribed = known(reference.prescription.value_or(NAN) * share_of_plan);
      if (!delivery_.prescription) delivery_.prescription = prescribed;
      if (!reference.point) continue;
      const std::optional<double> planned = known(point_doses_[reference.number]);
      delivery_.points.push_back(
          {csv_word(reference.name).empty() ? fmt::format("point {}", reference.number) : reference.name,
           *reference.point + asked_.shift.value_or(Vec3d{}), planned ? planned : prescribed,
           !planned && prescribed});
    }
    if (!delivery_.prescription) delivery_.prescription = known(setup_doses_);
    return std::move(delivery_);
  }

 private:
  /// Returns its seconds in a pulse.
  double add(const BrachyChannel& channel, double strength) {
    double seconds = 0;
    for (const ChannelStop& stop : channel.stops) seconds += stop.seconds;
    if (channel.stops.empty()) return 0;
    ++delivery_.channels;
    delivery_.seconds += seconds * channel.pulses;
    const double effective = effective_seconds(seconds, plan_, asked_, half_life_);
    for (const auto& [place, stated, own_seconds] : channel.stops) {
      const double share = strength * effective * (plan_.is_permanent ? 1 : own_seconds / seconds);
      const Vec3d position = place + asked_.shift.value_or(Vec3d{});
      if (const std::optional<Vec3d> direction = stated ? stated : asked_.direction) {
        delivery_.dwells.push_back({{position, *direction}, share});
      } else if (plan_.is_permanent ? asked_.implant.in_water
                                    : asked_.averages_directions && plan_.is_stepped()) {
        add_in_all_directions(position, share, delivery_.dwells);
        ++delivery_.without_direction;
      } else if (plan_.is_permanent) {
        delivery_.dwells.push_back(
            {{position, {0, 0, 1}}, share});  // seeds mostly go in through the perineum
        ++delivery_.without_direction;
      } else {
        Quote{asked_.where + ".direction"}.fail(fmt::format(
            "the way to the source's tip, as the one dwell of channel {} does not tell it", channel.number));
      }
    }
    return seconds;
  }

  const BrachyPlan& plan_;
  const BrachyPlanSource& asked_;
  double half_life_, strength_left_;
  BrachyDelivery delivery_;
  std::map<int, double> point_doses_;  // by the reference's number; NaN if a part is not known
  double setup_doses_ = 0;             // likewise
};

}  // namespace

BrachyDelivery delivery_of(const BrachyPlan& plan, const BrachyPlanSource& asked, double half_life,
                           Warnings& warnings) {
  const std::vector<BrachyGroup> groups = chosen_groups(plan, asked);
  std::map<int, SetupUse> uses;
  int fractions = 0, delivered = 0, planned = 0;
  for (const BrachyGroup& group : groups) {
    const int times = asked.per_fraction ? 1 : group.fractions.value();
    fractions += group.fractions.value_or(0);
    delivered += times;
    for (const auto& [number, dose] : group.setups) {
      SetupUse& use = uses[number];
      use = {use.times + times, use.dose && dose ? std::optional(*use.dose + times * *dose) : std::nullopt};
    }
  }
  for (const BrachyGroup& group : plan.groups) planned += plan.is_permanent ? 1 : group.fractions.value_or(0);

  DeliveryMaker maker(plan, asked, half_life);
  for (const ApplicationSetup& setup : plan.setups) {
    const auto is_listed = [&](const BrachyGroup& group) { return group.setups.contains(setup.number); };
    if (uses.contains(setup.number)) {
      maker.add(setup, uses[setup.number], warnings);
    } else if (std::ranges::none_of(plan.groups, is_listed)) {
      warnings.doubt("ungrouped_setup",
                     fmt::format("{}: application setup {} is in no fraction group, and would be left out",
                                 asked.path.string(), setup.number));
    }
  }
  // A prescription is for all fractions, and may be shared unevenly among several groups.
  const bool is_known = plan.groups.size() <= 1 ? planned > 0 || plan.is_permanent : delivered == planned;
  BrachyDelivery delivery = maker.finish(is_known ? 1.0 * delivered / std::max(planned, 1) : NAN);
  delivery.fractions = fractions;
  for (const BrachyGroup& group : groups) delivery.groups.push_back(group.number);
  return delivery;
}

}  // namespace voxgray
