"""Times gamma on a 180³ pair in voxgray, plastimatch and pymedphys. Usage: gamma_speed.py VOXGRAY

Each is a whole process, from the two files to the pass rate: global 2 %, 2 mm, threshold 10 %.

With --fine after VOXGRAY, it times voxgray alone on doses that largely fail, as their grid gets finer.
"""

import itertools
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

LIMIT_SECONDS = 120
AXIS = 2.0 * np.arange(180) - 179
PYMEDPHYS = """
import numpy as np, pymedphys
FILES = "a.mha", "b.mha"
axes = (2.0 * np.arange(180),) * 3
a, b = (np.fromfile(name, "<f4")[-180**3:].reshape(180, 180, 180).astype(float) for name in FILES)
gamma = pymedphys.gamma(axes, a, axes, b, 2, 2, lower_percent_dose_cutoff=10, max_gamma=2)
print("Pass rate", 100 * np.mean(gamma[~np.isnan(gamma)] <= 1))
"""


def write_dose(path: Path, dose: np.ndarray, spacing: float) -> None:
    size = " ".join(map(str, dose.shape[::-1]))
    head = f"NDims = 3\nDimSize = {size}\nElementSpacing = {spacing} {spacing} {spacing}\n"
    head += "ElementType = MET_FLOAT\nBinaryData = True\nElementDataFile = LOCAL\n"
    path.write_bytes(b" " * (-len(head) % 4) + head.encode() + dose.clip(0).astype("<f4").tobytes())


def write_beam(path: Path, shift: float, scale: float, seed: int) -> None:
    """Like a 100 mm field of 6 MV photons in water, with noise of 0.7 % at the maximum."""
    z, y, x = np.ix_(AXIS + 180, AXIS, AXIS - shift)
    half_width = 50 * (1 + z / 1000)
    profile = (1 - np.tanh((abs(x) - half_width) / 4)) * (1 - np.tanh((abs(y) - half_width) / 4)) / 4
    dose = scale * (1 - np.exp(-z / 4)) * np.exp(-z / 210) * (profile + 0.02)
    dose += 0.007 * np.sqrt(dose) * np.random.default_rng(seed).standard_normal(dose.shape)
    write_dose(path, dose, 2)


def write_small_field(path: Path, spacing: float, dimensions: int, fault: str = "") -> None:
    """A modulated field of 30 mm, in a cube or a square of 48 mm."""
    axis = np.arange(-24 + spacing / 2, 24, spacing)
    z, y, x = np.ix_(axis if dimensions == 3 else np.zeros(1), axis, axis - 5 * (fault == "shifted"))
    profile = (1 - np.tanh((abs(x) - 15) / 4)) * (1 - np.tanh((abs(y) - 15) / 4)) / 4
    modulation = 1 + 0.1 * np.sin(x / (-3 if fault == "another plan" else 5)) * np.cos(y / 6 + z / 9)
    dose = (profile * modulation * np.exp(-z / 210) + 0.02) * {"scaled": 1.2, "noisy": 1.08}.get(fault, 1)
    if fault == "noisy":
        dose += 0.01 * np.sqrt(dose) * np.random.default_rng(1).standard_normal(dose.shape)
    write_dose(path, dose, spacing)


def measure(name: str, command: list[str], folder: str) -> None:
    cpu_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    start = time.perf_counter()
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=LIMIT_SECONDS, check=False
        )
        rate = re.search(r"Pass rate\D*([\d.]+)", done.stdout)
        result = f"{float(rate[1]):.2f} % pass" if rate else done.stdout + done.stderr
    except subprocess.TimeoutExpired:
        result = "stopped"
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before
    print(f"{name:48}{time.perf_counter() - start:7.2f} s{cpu:8.2f} s of CPU   {result}", flush=True)


def fine_grids(voxgray: list[str], folder: str) -> None:
    """Each grid has eight times the points of the one before in 3D, and sixteen times in 2D."""
    for dimensions, spacings in ((3, (2, 1, 0.5)), (2, (1, 0.25, 0.0625))):
        for fault, spacing in itertools.product(("scaled", "shifted", "another plan", "noisy"), spacings):
            write_small_field(Path(folder, "a.mha"), spacing, dimensions)
            write_small_field(Path(folder, "b.mha"), spacing, dimensions, fault)
            for option in ([], ["--local"], ["--no-interpolation"]):
                measure(f"{dimensions}D {fault}, {spacing} mm {' '.join(option)}", voxgray + option, folder)


def main() -> None:
    voxgray = [str(Path(sys.argv[1]).resolve()), "compare", "a.mha", "b.mha", "--gamma", "2%,2mm"]
    options = "--dose-tolerance 0.02 --dta-tolerance 2 --analysis-threshold 0.1 --ref-only-threshold"
    plastimatch = ["plastimatch", "gamma", *options.split(), "a.mha", "b.mha"]
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[2:] == ["--fine"]:
            fine_grids(voxgray, folder)
            return
        write_beam(Path(folder, "a.mha"), shift=0, scale=1, seed=1)
        write_beam(Path(folder, "b.mha"), shift=1.5, scale=1.02, seed=2)
        measure("voxgray", voxgray, folder)
        measure("voxgray, no interpolation", [*voxgray, "--no-interpolation"], folder)
        measure("plastimatch", [*plastimatch, "--interp-search"], folder)
        measure("plastimatch, no interpolation", plastimatch, folder)
        measure("pymedphys", [sys.executable, "-c", PYMEDPHYS], folder)


if __name__ == "__main__":
    main()
