#!/usr/bin/env python3
"""Runs pencil beams into water, and writes the kernels that `voxgray commission` fits with.

The file is float32: the counts of photon energies, electron spectra, rings and depths; the photons' energies
and the electrons' mean energies in MeV; the rings' edges and the depths in mm; and then, by depth, ring and
kernel, the share of the incident energy that is absorbed in a millimetre of the ring.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

PHOTONS = (0.06, 0.11, 0.2, 0.35, 0.6, 1, 1.5, 2.2, 3.2, 4.5, 6.5, 9, 13, 19)
ELECTRONS = (0.4, 0.7, 1.2, 2, 3.5)
RINGS = np.r_[
    [0, 0.6, 1.2, 1.9, 2.7, 3.6, 4.8, 6.3, 8, 10, 12.5, 16, 20, 25, 31],
    [38, 46, 55, 65, 77, 90, 105, 122, 142, 165, 195, 230, 275, 330, 400],
]
DEPTHS = np.r_[0:20:1, 20:40:2, 40:60:5, 60:100:10, 100:421:20]
FINE_RINGS = 14  # from 1 mm voxels; the others from 5 mm voxels in a wider tank
SIDE = 161
JOULES_PER_MEV = 1.602176634e-13


def ring_shares(side: float) -> np.ndarray:
    """Of each voxel's area, as [y and x, ring]."""
    parts = 8
    along = side * ((np.arange(SIDE * parts) + 0.5) / parts - SIDE / 2)
    rings = np.searchsorted(RINGS, np.hypot(along[:, None], along)).reshape(SIDE, parts, SIDE, parts) - 1
    return np.stack([(rings == k).mean(axis=(1, 3)).ravel() for k in range(len(RINGS) - 1)], axis=1)


def pencil(program: str, source: dict[str, Any], side: float, histories: float) -> np.ndarray:
    """As [depth, ring]."""
    layers = round(460 / side)
    origin = [-side * (SIDE // 2)] * 2 + [side / 2]
    phantom = {
        "size": [SIDE, SIDE, layers],
        "spacing_mm": [side] * 3,
        "origin_mm": origin,
        "material": "water",
    }
    beam = {"type": "beam", "position_mm": [0, 0, -1], "direction": [0, 0, 1], "field_mm": [0, 0]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        case = {
            "phantom": phantom,
            "sources": [beam | source],
            "histories": int(histories),
            "seed": int(side),
        }
        (folder / "in.json").write_text(json.dumps(case))
        options = ["-o", str(folder / "out"), "--quiet", "--no-report", "--no-checkpoint"]
        subprocess.run([program, "run", folder / "in.json", *options], check=True)
        emitted = json.loads((folder / "out/run.json").read_text())["energy_MeV"]["emitted"]
        dose = np.frombuffer((folder / "out/dose.nrrd").read_bytes().partition(b"\n\n")[2], "<f4")
    shares = dose.reshape(layers, -1) @ ring_shares(side) * 1e-6 * side**2 / (emitted * JOULES_PER_MEV)
    centres, millimetres = side * (np.arange(layers) + 0.5), np.arange(DEPTHS[-1]) + 0.5
    each_mm = np.stack([np.interp(millimetres, centres, ring) for ring in shares.T], axis=1)
    return np.add.reduceat(each_mm, DEPTHS[:-1]) / np.diff(DEPTHS)[:, None]


def kernel(program: str, source: dict[str, Any], histories: float) -> np.ndarray:
    fine, coarse = pencil(program, source, 1, histories), pencil(program, source, 5, histories / 2)
    print(source["particle"], fine.sum(axis=1).max(), flush=True)
    return np.hstack([fine[:, :FINE_RINGS], coarse[:, FINE_RINGS:]])


def electron_spectrum(mean: float) -> dict[str, Any]:
    """As engine/sources/plan_tables.cpp has it."""
    edges = np.linspace(0.1, 6, 60)
    return {"edges_MeV": list(mean * edges), "weights": list(-np.diff(np.exp(-edges)))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the voxgray program")
    parser.add_argument("--histories", type=float, default=3e6, help="for a photon energy near 1.5 MeV")
    arguments = parser.parse_args()
    program, histories = arguments.program, arguments.histories
    # Energetic photons are slow and smooth, and soft ones carry little of a beam's energy.
    counts = (histories * min(1, energy / 0.6, 3.2 / energy) for energy in PHOTONS)
    kernels = [
        kernel(program, {"particle": "photon", "energy_MeV": energy}, count)
        for energy, count in zip(PHOTONS, counts, strict=True)
    ]
    for mean in ELECTRONS:
        kernels.append(
            kernel(program, {"particle": "electron", "spectrum": electron_spectrum(mean)}, histories / 20)
        )
    depths = (DEPTHS[1:] + DEPTHS[:-1]) / 2
    sizes = [len(PHOTONS), len(ELECTRONS), len(RINGS) - 1, len(depths)]
    parts: list[Any] = [sizes, PHOTONS, ELECTRONS, RINGS, depths, np.stack(kernels, axis=2).ravel()]
    np.concatenate(parts).astype("<f4").tofile(Path(__file__).with_name("water_kernels.bin"))


if __name__ == "__main__":
    main()
