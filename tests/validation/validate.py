#!/usr/bin/env python3
"""The validation suite of docs/validation.md. Prints its tables, and exits with 1 if a limit is missed."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import convergence
import decays
import fano
import kernels
import linacs
import references

from engine import Engine, Table

PARTS = ("references", "halving", "interfaces", "fano", "kernels", "decays", "linacs")


# Each takes 10 to 25 s on one core.
QUICK_HISTORIES = {
    "photon-6mv-lung": 3e6,
    "photon-18mev-slabs": 5e5,
    "photon-400kev-tungsten": 2e6,
    "photon-60kev-slabs": 3e6,
    "electron-20mev-slabs": 4e5,
    "electron-8mev-lead": 2e5,
    "electron-1mev-voxel": 6e5,
    "positron-2mev-water": 1e6,
}


def quick_tables(engine: Engine, parts: Sequence[str]) -> Iterator[Table]:
    if "references" in parts:
        yield references.against_dosxyznrc(
            references.simulate_cases(engine, QUICK_HISTORIES), standard_errors=3
        )
    if "fano" in parts:
        trials = [fano.Trial(1, 0.25, 3e6, layout) for layout in (fano.thin_slabs, fano.gas_checkerboard)]
        yield fano.fano_test(engine, trials, most_allowed=0.9)


def full_tables(engine: Engine, arguments: argparse.Namespace) -> Iterator[Table]:
    parts, scale = arguments.only or PARTS, arguments.scale
    if "references" in parts:
        histories = {name: scale * references.load_case(name)[0]["histories"] for name in references.CASES}
        doses = references.simulate_cases(engine, histories)
        yield references.against_dosxyznrc(doses)
        yield references.three_codes(doses)
        if arguments.plot:
            references.plot(doses, arguments.plot)
    if "halving" in parts:
        yield convergence.largest_moves(engine, convergence.reference_trials(scale), 2, 0.5)
    if "interfaces" in parts:
        yield convergence.largest_moves(
            engine, convergence.interface_trials(scale), 8, references.WORST_LIMIT
        )
    if "fano" in parts:
        # Voxels in proportion to the range, and then of a size that patients have.
        trials = [(0.1, 0.008, 3e7), (1, 0.25, 1e7), (10, 3, 5e6), (1, 2, 3e7)]
        yield fano.fano_test(
            engine,
            [fano.Trial(energy, side, scale * histories) for energy, side, histories in trials]
            + [
                fano.Trial(1, 0.25, scale * 5e6, layout)
                for layout in (fano.thin_slabs, fano.gas_checkerboard)
            ],
        )
    if "kernels" in parts:
        if arguments.kernels:
            yield kernels.kernel_test(engine, arguments.kernels, scale * 2e5)
        else:
            print("Skipped the dose point kernels: give their folder with --kernels.\n")
    if "decays" in parts:
        yield decays.uniform_test(engine, scale * 1e6)
        yield decays.against_geant4(engine, scale * 1e6)
        if arguments.s_values:
            yield decays.s_value_test(engine, arguments.s_values, scale * 2e5)
        else:
            print("Skipped the S-values: give their folder with --s-values.\n")
    if "linacs" in parts:
        yield linacs.generic_test(engine, scale)
        yield linacs.commissioning_test(engine, scale)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the voxgray program")
    parser.add_argument("--backend", default="auto", choices=("auto", "cuda", "cpu"))
    parser.add_argument(
        "--quick", action="store_true", help="the references and the Fano test, in minutes on a CPU"
    )
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument(
        "--scale", type=float, default=40, help="times each case's own histories (default: 40)"
    )
    parser.add_argument("--variance-reduction", default="auto", choices=("auto", "off"))
    parser.add_argument("--jobs", type=int, default=4, help="runs at a time (default: 4)")
    parser.add_argument(
        "--kernels", type=Path, metavar="FOLDER", help="with EGSnrc's 100keV-DPK.ascii and 1MeV-DPK.ascii"
    )
    parser.add_argument("--s-values", type=Path, metavar="FOLDER", help="with 90Y3mmsoft.txt and its like")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draws the reference cases; needs matplotlib"
    )
    arguments = parser.parse_args()

    engine = Engine(arguments.program, arguments.backend, arguments.jobs, arguments.variance_reduction)
    passed = True
    parts = arguments.only or PARTS
    if arguments.quick and not set(parts) & {"references", "fano"}:
        parser.error("--quick has only the parts references and fano")
    for table in quick_tables(engine, parts) if arguments.quick else full_tables(engine, arguments):
        print(table.markdown(), flush=True)
        passed &= table.passed()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
