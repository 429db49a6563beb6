#!/usr/bin/env python3
"""On real patients, compares the default settings with analogue transport at half the cutoffs.

Prints that table of docs/validation.md, and exits with 1 if a limit is missed. It is meant for a GPU.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from convergence import LOWEST_CUTOFF
from patient_cases import patient_cases
from public_files import PublicFiles, Volume
from references import SIGMAS

from engine import Input, Run, Table

LIMIT = 0.3  # per cent, of the maximum for the rms, and of its own mean dose for a tissue
HISTORIES = {"imrt-2mm": 8e8, "imrt-1mm": 8e8, "electrons-1mm": 8e7, "x-rays-2mm": 3e9, "f-18-2mm": 1e9}
LEAST_DENSITY = 0.1  # for the rms; the noise of a voxel of air is far from normal
BLOCK = 16  # voxels; wider than most tracks, so the noise of two such cubes is nearly independent


def run(program: str, folder: Path, case: Input, *options: str) -> Run:
    (folder / "in.json").write_text(json.dumps(case))
    command = [
        program,
        "run",
        "in.json",
        "-o",
        "out",
        "--overwrite",
        "--quiet",
        "--no-report",
        "--no-checkpoint",
    ]
    subprocess.run([*command, *options], cwd=folder, check=True)
    dose, relative = (Volume.read(folder / f"out/{name}.nrrd").values for name in ("dose", "uncertainty"))
    return Run(dose, dose * relative, json.loads((folder / "out/run.json").read_text()))


def rms_beyond_noise(usual: Run, fine: Run, density: np.ndarray) -> float:
    """In per cent of the maximum, over the voxels above a tenth of it."""
    mean = np.where(density >= LEAST_DENSITY, (usual.dose + fine.dose) / 2, 0)
    high = mean >= 0.1 * mean.max()
    difference, first, second = (
        volume[high].astype(float) / mean.max()
        for volume in (usual.dose - fine.dose, usual.sigma, fine.sigma)
    )
    return 100 * float(np.sqrt(max(np.mean(difference**2 - first**2 - second**2), 0)))


@dataclass
class Tissue:
    name: str
    difference: float  # of its mean dose, in per cent
    noise: float

    def beyond_noise(self) -> float:
        return abs(self.difference) - SIGMAS * self.noise

    def text(self) -> str:
        return f"{self.difference:+.2f} ± {self.noise:.2f} ({self.name})"


def tissues(usual: Run, fine: Run, density: np.ndarray, material: np.ndarray) -> list[Tissue]:
    """The noise is from the scatter among cubes, or from the voxels' own if that is more."""
    z, y, x = (place // BLOCK for place in np.ogrid[tuple(map(slice, density.shape))])
    cubes = x + (x.max() + 1) * (y + (y.max() + 1) * z)
    found = []
    for entry in usual.record["phantom"]["materials"]:
        inside = material == entry["number"]
        mass, cube = density[inside].astype(float), cubes[inside]
        first, second = (np.bincount(cube, mass * each.dose[inside]) for each in (usual, fine))
        ratio = first.sum() / second.sum()
        of_voxels = sum(np.sum((mass * each.sigma[inside]) ** 2) for each in (usual, fine))
        variance = max(np.sum((first - ratio * second) ** 2), of_voxels)
        found.append(Tissue(entry["name"], 100 * (ratio - 1), 100 * np.sqrt(variance) / second.sum()))
    return found


def compare(program: str, folder: Path, name: str, case: Input, histories: float) -> tuple[list[str], bool]:
    case = case | {"histories": int(histories)}
    usual = run(program, folder, case, "--maps")
    density = Volume.read(folder / "out/density.nrrd").values
    material = Volume.read(folder / "out/material.nrrd").values
    settings = usual.record["settings"]
    halved = {
        key: max(settings[key] / 2, LOWEST_CUTOFF) for key in ("electron_cutoff_MeV", "photon_cutoff_MeV")
    }
    finer = case | {"transport": halved, "seed": 2, "histories": int(2 * histories)}
    fine = run(program, folder, finer, "--variance-reduction", "off")

    rms = rms_beyond_noise(usual, fine, density)
    found = tissues(usual, fine, density, material)
    sharp = [tissue for tissue in found if tissue.noise < LIMIT / SIGMAS]
    worst = max(found, key=Tissue.beyond_noise)
    cells = [
        f"`{name}`",
        f"{rms:.2f}",
        f"{len(sharp)} of {len(found)}",
        max(sharp, key=lambda tissue: abs(tissue.difference)).text() if sharp else "",
        f"{max(worst.beyond_noise(), 0):.2f} ({worst.name})",
    ]
    largest = max([rms, worst.beyond_noise(), *(abs(tissue.difference) for tissue in sharp)])
    return cells, largest <= LIMIT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the voxgray program")
    parser.add_argument("files", type=Path, help="the folder of public files; see docs/validation.md")
    parser.add_argument("--only", action="append", choices=HISTORIES, help="may be repeated")
    parser.add_argument("--scale", type=float, default=1, help="times the histories (default: 1)")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        cases = patient_cases(PublicFiles(arguments.files, Path(scratch)))
        program = str(arguments.program.resolve())
        rows = [
            compare(program, Path(scratch), name, cases[name], arguments.scale * HISTORIES[name])
            for name in arguments.only or HISTORIES
        ]
    columns = [
        "Case",
        "rms",
        "Tissues known to 0.09 %",
        "Their largest difference",
        "Any tissue, beyond noise",
    ]
    table = Table("Default settings against analogue transport at half the cutoffs, %", columns, rows)
    print(table.markdown())
    return 0 if table.passed() else 1


if __name__ == "__main__":
    sys.exit(main())
