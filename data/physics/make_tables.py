#!/usr/bin/env python3
"""Turns the public data sets named in data/README.md into tables.bin."""

import argparse
from pathlib import Path

import h5py
import numpy as np

import bremx
import eadl
import epdl
import materials
import mott
from records import MAX_ATOMIC_NUMBER, numbers, record, text


def make_tables(livermore: Path, openmc: Path) -> bytes:
    photon = epdl.read_epdl(livermore / "EPDL97.DAT")
    relaxation = eadl.read_eadl(livermore / "EADL.DAT")
    fractions, bremsstrahlung = bremx.read_bremx(openmc / "BREMX.DAT")

    elements = []
    with h5py.File(openmc / "density_effect.h5") as density_effect:
        for z in range(1, MAX_ATOMIC_NUMBER + 1):
            shells = density_effect[f"{z:03}"]
            elements.append(
                record(
                    numbers([photon[z].atomic_weight, shells.attrs["I"]]),
                    epdl.encode_photon_curves(photon[z]),
                    eadl.encode_inner_shells(photon[z], relaxation.get(z)),
                    # A negative count marks the conduction electrons of a metal.
                    numbers(np.column_stack([shells["num_electrons"], shells["ionization_energy"]])),
                    numbers(bremsstrahlung[z - 1]),
                    numbers(mott.mott_ratio(z, mott.SPEEDS, mott.SINES)),
                    numbers(mott.mott_ratio(-z, mott.SPEEDS, mott.SINES)),
                )
            )

    # In the order of TableSection in physics/table_reader.hpp.
    return b"".join(
        [
            record(*map(text, materials.SYMBOLS)),
            record(*(materials.encode_material(*entry) for entry in materials.library().items())),
            record(*map(numbers, (bremx.ENERGIES, fractions, mott.SPEEDS, mott.SINES))),
            record(*elements),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--openmc", type=Path, required=True, help="the folder openmc/data")
    parser.add_argument(
        "--livermore",
        type=Path,
        default=Path("/usr/share/pymca/EPDL97"),
        help="the folder of EPDL97.DAT and EADL.DAT (default: %(default)s)",
    )
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("tables.bin"))
    arguments = parser.parse_args()
    size = arguments.output.write_bytes(make_tables(arguments.livermore, arguments.openmc))
    print(f"{arguments.output}: {size} bytes")


if __name__ == "__main__":
    main()
