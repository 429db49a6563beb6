"""Times the Python package, and watches its memory.

python_speed.py runs        200 runs of 10⁶ photons through one Simulator, on 128³ voxels
python_speed.py growth      1000 short runs, with other beams, energies and Simulators
python_speed.py matrix CT   7 × 400 beamlets of 10⁶ histories, on an abdominal CT at 2.5 mm
"""

import argparse
import json
import resource
import subprocess
import time
import warnings
from pathlib import Path

import numpy as np
import voxgray as vg

BENCHMARK = Path(__file__).resolve().parents[2] / "data/benchmarks/photon-6mv.json"
PHOTONS = {
    "type": "beam",
    "particle": "photon",
    "spectrum": json.loads(BENCHMARK.read_text())["sources"][0]["spectrum"],
}


def beam(degrees, centre=(0, 0, 0)):
    direction = np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees)), 0])
    field = {"field_mm": [100, 100], "field_distance_mm": 1000}
    return PHOTONS | field | {"position_mm": centre - 1000 * direction, "direction": direction}


def thorax(side):
    """256 mm wide: a cylinder of tissue in air, with a lung and a bone, and the noise of a scan."""
    spacing = 256 / side
    y, x = (np.indices((side, side)) + 0.5) * spacing - 128
    plane = np.select(
        [np.hypot(x, y - 70) < 15, np.hypot(x - 50, y) < 40, np.hypot(x, y) < 120], [900, -750, 30], -1000
    )
    numbers = plane + np.random.default_rng(1).normal(0, 10, (side,) * 3)
    return vg.Image(numbers, [spacing] * 3, [spacing / 2 - 128] * 3)


def host_mebibytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def device_mebibytes(backend):
    if backend != "cuda":
        return 0
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query, text=True).split()))


def runs(arguments):
    case = {"phantom": {"ct": thorax(128)}, "sources": [beam(0)]}
    for keeps in (False, True):
        with vg.Simulator(case, backend=arguments.backend) as simulator:
            seconds, kept = [], []
            for i in range(201):
                start = time.perf_counter()
                result = simulator.run([beam(1.8 * i)], histories=arguments.histories, seed=i)
                kept.append((result.dose, result.uncertainty) if keeps else None)
                seconds.append(time.perf_counter() - start)
        first, *later = 1e3 * np.array(seconds)
        print(
            f"Results {'kept' if keeps else 'dropped'}: the first run {first:.0f} ms; then a mean of "
            f"{np.mean(later):.1f}, a median of {np.median(later):.1f} and at most {max(later):.1f} ms. "
            f"The last on {result.record['device']}: {result.record['seconds']}"
        )


def growth(arguments):
    case = {"phantom": {"ct": thorax(64)}, "sources": [beam(0)]}
    options = {"backend": arguments.backend, "histories": arguments.histories / 100}
    simulator = vg.Simulator(case)
    for i in range(1001):
        if i % 10 == 9:
            vg.run(case, seed=i, **options)
        elif i % 50 == 25:
            vg.influence(case | {"histories": 1e4}, beamlet_mm=50, backend=arguments.backend)
        else:
            particle = "electron" if i % 7 == 0 else "photon"
            simulator.run([beam(i) | {"particle": particle}], seed=i, **options)
        if i % 100 == 0:
            host, device = host_mebibytes(), device_mebibytes(arguments.backend)
            print(f"After {i:4} runs: host {host:.1f} MiB, device {device} MiB")


def matrix(arguments):
    centre = np.array([0, 0, -275])
    beams = [beam(360 * i / 7, centre) for i in range(7)]
    case = {"phantom": {"ct": arguments.ct, "spacing_mm": [2.5] * 3}, "sources": beams}
    start = time.perf_counter()
    made = vg.influence(
        case,
        beamlet_mm=5,
        histories_per_beamlet=arguments.histories,
        backend=arguments.backend,
        **json.loads(arguments.options),
    )
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    transport = made.record["transport_seconds"]
    print(made)
    print(f"{seconds:.2f} s, of which {transport:.2f} s of transport; at most {peak:.2f} GB on the host")
    dose = made.dose_of(np.ones(len(made.beamlets)))
    high = dose.array > np.quantile(dose.array, 0.999) / 2
    print(f"Their sum has a mean uncertainty of {100 * dose.uncertainty[high].mean():.2f} % where it is high")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["runs", "growth", "matrix"])
    parser.add_argument("ct", nargs="?", help="the folder of a DICOM series")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--histories", type=float, default=1e6)
    parser.add_argument("--options", default="{}", help="more keywords for the matrix, as JSON")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", vg.DoseWarning)
    {"runs": runs, "growth": growth, "matrix": matrix}[arguments.what](arguments)


if __name__ == "__main__":
    main()
