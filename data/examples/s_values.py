#!/usr/bin/env python3
"""Prints voxel S-values as CSV: the dose around a voxel that holds one decay, in a uniform medium.

Needs numpy. For example: s_values.py Lu-177 --voxel-mm 4.42 --material icru_tissue --density 1.04
"""

import argparse
import itertools
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

MARGIN_MM, MOST_MARGIN_VOXELS = 100, 50  # of medium around the kernel, to scatter photons back
MGY_PER_MBQ_S = 1e9  # in 1 Gy per decay


def simulate(arguments: argparse.Namespace) -> tuple[np.ndarray, np.ndarray]:
    """Dose and relative uncertainty in a cube of an odd number of voxels, with the source in its middle."""
    side = arguments.voxel_mm
    half = arguments.reach + min(math.ceil(MARGIN_MM / side), MOST_MARGIN_VOXELS)
    size = [2 * half + 1] * 3
    phantom = {"size": size, "spacing_mm": [side] * 3, "origin_mm": [-half * side] * 3}
    phantom["material"] = arguments.material
    if arguments.density is not None:
        phantom["density_g_cm3"] = arguments.density
    source = {
        "type": "box",
        "nuclide": arguments.nuclide,
        "min_mm": [-side / 2] * 3,
        "max_mm": [side / 2] * 3,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kernel.json").write_text(json.dumps({"phantom": phantom, "sources": [source]}))
        options = ["--histories", arguments.decays, "--backend", arguments.backend, "--quiet", "--no-report"]
        options.append("--no-checkpoint")
        done = subprocess.run(
            [arguments.voxgray, "run", folder / "kernel.json", "-o", folder / "out", *options]
        )
        if done.returncode != 0:
            sys.exit(done.returncode)
        dose, uncertainty = (
            np.frombuffer((folder / "out" / file).read_bytes().partition(b"\n\n")[2], "<f4").reshape(size)
            for file in ("dose.nrrd", "uncertainty.nrrd")
        )
    return dose.astype(float), uncertainty.astype(float)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("expected a positive number")
    return float(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nuclide")
    parser.add_argument("--voxel-mm", type=positive, required=True)
    parser.add_argument("--material", default="icru_tissue", help="a built-in one (default: %(default)s)")
    parser.add_argument("--density", type=positive, help="g/cm³ (default: the material's own)")
    parser.add_argument(
        "--reach", type=int, default=5, choices=range(201), metavar="VOXELS", help="default: 5"
    )
    parser.add_argument("--decays", default="1e7", help="default: %(default)s")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--voxgray", default="voxgray", help="the program")
    arguments = parser.parse_args()

    dose, uncertainty = simulate(arguments)
    middle = len(dose) // 2
    print("i,j,k,S_mGy_per_MBq_s,relative_uncertainty")
    for offset in itertools.product(range(arguments.reach + 1), repeat=3):
        # The up to 48 voxels that symmetry makes equal are averaged, and taken as independent.
        mirrored = itertools.product(*({step, -step} for step in offset))
        places = {place for signed in mirrored for place in itertools.permutations(signed)}
        voxels = tuple(middle + np.array(sorted(places)).T)
        total = dose[voxels].sum()
        relative = np.linalg.norm(dose[voxels] * uncertainty[voxels]) / total if total > 0 else 1
        print(*offset, f"{MGY_PER_MBQ_S * total / len(places):.5g}", f"{relative:.2g}", sep=",")


if __name__ == "__main__":
    main()
