#!/usr/bin/env python3
"""Writes NIST's values for a few built-in materials, against which tests/physics checks the engine."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from star.electron import MaterialParameters, calculate_stopping_power

from materials import Material, library
from records import Array

MATERIALS = ("water", "cortical_bone", "lung", "air", "adipose", "aluminium", "titanium")
# Nodes of NIST's own tables, so that nothing is interpolated here.
ENERGIES = np.array([m * 10.0**e for e in range(-3, 2) for m in (1, 1.5, 2, 3, 4, 5, 6, 8)][:-2])  # MeV

HEADER = """\
# Data of the National Institute of Standards and Technology; see data/notices.
# Written by data/physics/make_nist_fixture.py. Columns: material, quantity, MeV, value.
# attenuation: XCOM, with coherent scattering, cm2/g. absorption: mass energy-absorption coefficient,
# cm2/g, summed over the elements by mass. collision, radiative: ESTAR, MeV cm2/g, at the library's
# density and I-value.
"""


def read_xcom(path: Path) -> dict[int, Array]:
    """Rows of MeV and total cm²/g, by atomic number."""
    tables = {}
    for block in path.read_text().split("\n#S ")[1:]:
        title, *lines = block.splitlines()
        rows = np.loadtxt(lines)
        tables[int(title.split()[0])] = np.column_stack([rows[:, 0] * 1e-3, rows[:, -1]])
    return tables


def by_mass(material: Material, tables: dict[int, Array]) -> Iterator[tuple[float, float]]:
    """The mixture's coefficient at those of ENERGIES that every element's table holds."""
    total = sum(material.fractions.values())
    for energy in ENERGIES:
        found = {z: tables[z][np.isclose(tables[z][:, 0], energy, rtol=1e-6), 1] for z in material.fractions}
        if all(len(values) == 1 for values in found.values()):
            yield energy, sum(material.fractions[z] * values[0] for z, values in found.items()) / total


def stopping_powers(material: Material) -> dict[str, Array]:
    numbers, fractions = list(material.fractions), list(material.fractions.values())
    table = calculate_stopping_power(
        MaterialParameters(
            "", len(numbers), 0, material.mean_excitation, material.density, numbers, fractions
        ),
        ENERGIES,
    )
    return {
        "collision": table["stopping_power_collision_delta"],
        "radiative": table["stopping_power_radiative"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--openmc", type=Path, required=True, help="the folder openmc/data")
    parser.add_argument("--xcom", type=Path, default=Path("/usr/share/fisx/XCOM_CrossSections.dat"))
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[2] / "tests/physics/nist.txt")
    arguments = parser.parse_args()

    attenuation = read_xcom(arguments.xcom)
    with h5py.File(arguments.openmc / "dose/mass_energy_absorption.h5") as file:
        absorption = {int(z): table[()].T * [1e-6, 1] for z, table in file.items()}

    materials = library()
    lines = []
    for name in MATERIALS:
        material = materials[name]
        curves = {"attenuation": by_mass(material, attenuation), "absorption": by_mass(material, absorption)}
        for quantity, values in stopping_powers(material).items():
            curves[quantity] = zip(ENERGIES, values, strict=True)
        for quantity, curve in curves.items():
            lines += [f"{name} {quantity} {energy:g} {value:.5g}\n" for energy, value in curve]
    arguments.output.write_text(HEADER + "".join(lines))


if __name__ == "__main__":
    main()
