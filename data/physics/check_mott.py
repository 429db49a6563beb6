#!/usr/bin/env python3
"""Checks the Mott series against two independent results, and the table's grid against the series."""

import argparse
import re
import sys
from pathlib import Path

import numpy as np
from numpy.polynomial.polynomial import polygrid2d
from scipy import constants
from scipy.interpolate import RegularGridInterpolator

from mott import LOWEST_SPEED, SINES, SPEEDS, mott_ratio
from records import Array

GEANT4_MEAN_SPEED = 0.7181287
SPEED_SAMPLES = np.linspace(np.sqrt(LOWEST_SPEED), 0.9999, 101) ** 2
SINE_SAMPLES = np.linspace(0.005, 0.995, 149)


def deviation(values: Array, expected: Array) -> float:
    """Relative, but absolute in units of 0.1 where spin all but forbids backscatter."""
    return float(np.max(abs(values - expected) / np.maximum(expected, 0.1)))


def mckinley_feshbach(attraction: int) -> Array:
    beta, s = SPEED_SAMPLES[:, None], SINE_SAMPLES
    return np.asarray(1 - beta**2 * s**2 + np.pi * constants.alpha * attraction * beta * s * (1 - s))


def read_geant4_fit(header: Path) -> Array:
    """The coefficients by Z, power of √(1 - cos θ) and power of the speed's offset."""
    body = header.read_text().split("fMottCoef[93][5][6]")[1].split(";")[0]
    words = re.findall(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?", re.sub(r"//.*", "", body))
    return np.array(words, dtype=float).reshape(93, 5, 6)


def interpolated(attraction: int) -> Array:
    table = RegularGridInterpolator((np.sqrt(SPEEDS), SINES), mott_ratio(attraction, SPEEDS, SINES))
    return np.asarray(table(tuple(np.meshgrid(np.sqrt(SPEED_SAMPLES), SINE_SAMPLES, indexing="ij"))))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("header", type=Path, help="Geant4's G4MottData.hh")
    fit = read_geant4_fit(parser.parse_args().header)
    passed = True

    def report(title: str, values: Array, expected: Array, limit: float) -> None:
        nonlocal passed
        found = deviation(values, expected)
        passed &= found <= limit
        print(f"{title:<36} {100 * found:6.3f} %  (limit {100 * limit:.2g} %)")

    def series(attraction: int) -> Array:
        return mott_ratio(attraction, SPEED_SAMPLES, SINE_SAMPLES)

    for attraction in (1, -1):
        report(
            f"McKinley-Feshbach, Z = {attraction}", series(attraction), mckinley_feshbach(attraction), 1e-3
        )
    fast = SPEED_SAMPLES > 0.5
    for z in (1, 8, 20, 26, 53, 74, 82, 92):
        fitted = polygrid2d(SPEED_SAMPLES[fast] - GEANT4_MEAN_SPEED, np.sqrt(2) * SINE_SAMPLES, fit[z].T)
        exact = series(z)[fast]
        if z <= 26:
            report(f"Geant4's fit, β > 0.5, Z = {z}", exact, fitted, 0.005)
        else:  # a quartic in sin(θ/2) swings about these curves by a few per cent
            report(f"The same, mean over angles, Z = {z}", exact.mean(axis=1), fitted.mean(axis=1), 0.01)
    core = np.ix_(SPEED_SAMPLES > 0.3, SINE_SAMPLES < 0.9)
    for attraction in (8, -8, 26, -26, 53, 82, -82, 98):
        table, exact = interpolated(attraction), series(attraction)
        report(f"Grid, β > 0.3, θ < 128°, Z = {attraction}", table[core], exact[core], 0.005)
        report(f"Grid, everywhere, Z = {attraction}", table, exact, 0.03)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
