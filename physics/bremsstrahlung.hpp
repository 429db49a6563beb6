#pragma once

#include "physics/material.hpp"
#include "physics/quantile_table.hpp"

/// Bremsstrahlung from the cross sections of Seltzer and Berger (1986), which include the atomic electrons'
/// share. Positrons are given those of electrons, as in EGSnrc; they radiate less below 1 MeV in metals.
namespace voxgray {

/// Photons above the threshold per g/cm².
double bremsstrahlung_rate(const Material& material, double energy, double threshold);

/// MeV cm²/g radiated as photons below the threshold: all of it, for a threshold above the energy.
double radiative_stopping_power(const Material& material, double energy, double threshold);

/// Of ln(k / threshold) / ln(energy / threshold), for photon energy k.
QuantileTable bremsstrahlung_quantiles(const Material& material, double energy, double threshold);

}  // namespace voxgray
