"""Seltzer and Berger's scaled bremsstrahlung cross sections."""

from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from records import Array

# Even in the logarithm, so that a lookup needs no search and linear interpolation suffices.
ENERGIES = np.geomspace(0.001, 100, 61)  # MeV
TITLE_WORDS = 37


def read_bremx(path: Path) -> tuple[Array, Array]:
    """The photon's energy fractions, and millibarns by Z - 1, node of ENERGIES and fraction."""
    words = path.read_text().replace("\x1a", "").split()[TITLE_WORDS:]
    energy_count, fraction_count = int(words[0]), int(words[1])
    energies, fractions, values = np.split(
        np.array(words[2:], dtype=float), [energy_count, energy_count + fraction_count]
    )
    table = values.reshape(-1, energy_count, fraction_count)
    return fractions, np.exp(CubicSpline(np.log(energies), np.log(table), axis=1)(np.log(ENERGIES)))
