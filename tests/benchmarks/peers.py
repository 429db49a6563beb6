#!/usr/bin/env python3
"""Times photon-6mv on one CPU core in voxgray, pyRadMC and ompMC, without variance reduction.

    peers.py PROGRAM...

Each program, such as those of two releases, is timed on electron-20mev too.
Needs `pip install 'pyradmc[warp]' ompmc`. Each rate is from the difference between a long and a short run,
which takes set-up and compilation out.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

CASE = Path(__file__).parents[2] / "data/benchmarks/photon-6mv.json"
SPECTRUM = json.loads(CASE.read_text())["sources"][0]["spectrum"]
SIZE = (180, 180, 180)


def run_voxgray(program: str, case: Path, histories: int) -> None:
    options = ["--backend", "cpu", "--threads", "1", "--variance-reduction", "off", "--quiet", "--no-report"]
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "run", str(case), "-o", folder, "--histories", str(histories)]
        subprocess.run([*command, *options, "--no-checkpoint"], check=True)


def run_pyradmc(histories: int) -> None:
    import pyradmc

    grid = pyradmc.VoxelGrid.uniform_water(SIZE, (0.2, 0.2, 0.2))
    sections = pyradmc.AnalyticCrossSections(geometry_densities=grid.max_density_by_material())
    spectrum = pyradmc.Spectrum(SPECTRUM["edges_MeV"], SPECTRUM["weights"])
    source = pyradmc.SpectralBeamSource(spectrum, (18, 18, -100), (18, 18, 0), 10, 10)
    pyradmc.WarpEngine(grid, sections, "cpu").run(source, histories, n_batches=2, seed=1)


def run_ompmc(histories: int) -> None:
    import ompmc

    across, deep = np.linspace(-18, 18, 181), np.linspace(0, 36, 181)
    water = np.ones(SIZE, order="F"), np.ones(SIZE, np.int32, order="F")
    geometry = ompmc.Geometry(across, across, deep, ["H2O700ICRU"], *water)
    edges = SPECTRUM["edges_MeV"]
    spectrum = ompmc.Spectrum.from_histogram(edges[1:], SPECTRUM["weights"], e_min=edges[0])
    source = ompmc.CollimatedSource(100, -5, 5, -5, 5)
    ompmc.calc_cube(geometry, source, spectrum, ompmc.Physics(n_split=1), n_histories=histories, n_batches=2)


def rate(run: Callable[[int], None], histories: int) -> float:
    run(1000)
    seconds = []
    for count in (histories // 10, histories):
        start = time.perf_counter()
        run(count)
        seconds.append(time.perf_counter() - start)
    return 0.9 * histories / (seconds[1] - seconds[0])


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    os.environ["OMP_NUM_THREADS"] = "1"
    for program in sys.argv[1:]:
        for case, histories in ((CASE, 8_000_000), (CASE.with_name("electron-20mev.json"), 800_000)):
            found = rate(functools.partial(run_voxgray, program, case), histories)
            print(program, case.stem, f"{found:.3g} histories/s", flush=True)
    for code, histories in ((run_pyradmc, 4_000_000), (run_ompmc, 300_000)):
        print(code.__name__.removeprefix("run_"), f"{rate(code, histories):.3g} histories/s", flush=True)
