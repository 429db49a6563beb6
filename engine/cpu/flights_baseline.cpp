#include "engine/cpu/lane_flights.hpp"

namespace voxgray {

constinit const PackFlights kBaselineFlights = kFlights;

}  // namespace voxgray
