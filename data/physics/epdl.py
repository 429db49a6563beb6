"""Photon cross sections, form factors and scattering functions from EPDL97."""

from pathlib import Path

import numpy as np
from scipy import constants

from endl import EndlElement, read_endl
from records import Array, numbers

COHERENT, INCOHERENT, PHOTOELECTRIC, PAIR, TRIPLET = ((reaction, 0) for reaction in range(71, 76))
FORM_FACTOR, SCATTERING_FUNCTION = (93, 941), (93, 942)

LOWEST_ENERGY, HIGHEST_ENERGY = 0.0009, 64.0  # MeV
HC = constants.h * constants.c / constants.e * 1e-4  # MeV cm
CM2_PER_BARN = 1e-24


def read_epdl(path: Path) -> dict[int, EndlElement]:
    return read_endl(
        path, {COHERENT, INCOHERENT, PHOTOELECTRIC, PAIR, TRIPLET, FORM_FACTOR, SCATTERING_FUNCTION}
    )


def cut(table: Array, low: float, high: float) -> Array:
    """The rows needed to interpolate from `low` to `high`."""
    first = max(int(np.searchsorted(table[:, 0], low)) - 1, 0)
    return table[first : np.searchsorted(table[:, 0], high) + 1]


def interpolate(table: Array, at: Array) -> Array:
    """Log-log above the first positive value, linear from the threshold up to it."""
    positive = table[table[:, 1] > 0]
    logarithmic = np.exp(np.interp(np.log(at), np.log(positive[:, 0]), np.log(positive[:, 1])))
    return np.where(at < positive[0, 0], np.interp(at, table[:, 0], table[:, 1], left=0), logarithmic)


def pair_and_triplet(element: EndlElement) -> Array:
    pair, triplet = element.tables[*PAIR, 0], element.tables[*TRIPLET, 0]
    energies = np.union1d(pair[:, 0], triplet[:, 0])
    return np.column_stack([energies, interpolate(pair, energies) + interpolate(triplet, energies)])


def binding_energies(element: EndlElement) -> dict[int, float]:
    """Where each subshell's photoelectric curve starts, rounded as the table stores it."""
    return {
        shell: float(np.float32(table[0, 0]))
        for (reaction, quantity, shell), table in element.tables.items()
        if (reaction, quantity) == PHOTOELECTRIC and shell > 0
    }


def encode_cross_section(element: EndlElement, table: Array) -> bytes:
    """Barns per atom become cm²/g."""
    rows = cut(table, LOWEST_ENERGY, HIGHEST_ENERGY)
    scale = CM2_PER_BARN * constants.Avogadro / element.atomic_weight
    return numbers(rows[:, 0]) + numbers(rows[:, 1] * scale)


def encode_photon_curves(element: EndlElement) -> bytes:
    tables = [element.tables[*process, 0] for process in (COHERENT, INCOHERENT, PHOTOELECTRIC)]
    parts = [encode_cross_section(element, table) for table in (*tables, pair_and_triplet(element))]
    for function in (FORM_FACTOR, SCATTERING_FUNCTION):
        rows = cut(element.tables[*function, 0], 0, HIGHEST_ENERGY / HC)
        parts += [numbers(rows[:, 0]), numbers(rows[:, 1])]
    return b"".join(parts)
