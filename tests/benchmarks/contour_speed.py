"""Times `voxgray dvh` on ever larger contours of several awkward kinds.

Usage: contour_speed.py VOXGRAY [POINTS...]

The dose has 256 x 256 x 20 voxels of 1 x 1 x 2 mm. The points are those of the whole structure set.
"""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "apps"))
from drawn_structures import make_rtstruct
from rtdose import item

LIMIT_SECONDS = 60
RANDOM = np.random.default_rng(1)
Outlines = list[np.ndarray]  # each has a row of x and y for each point


def ring(radii: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def smooth(points: int) -> Outlines:
    return [ring(np.full(points, 100))]


def star(points: int) -> Outlines:
    return [ring(RANDOM.uniform(90, 110, points))]


def comb(points: int) -> Outlines:
    y = RANDOM.uniform(30, 50, points) * (-1) ** np.arange(points)
    return [np.vstack([np.column_stack([np.linspace(-90, 90, points), y]), [(100, -60), (-100, -60)]])]


def holes(points: int) -> Outlines:
    side = int(np.sqrt(points / 4))
    corners = np.array(list(np.ndindex(side, side))) + RANDOM.uniform(0, 0.3, (side**2, 2))
    square = np.array([(0, 0), (0.5, 0), (0.5, 0.5), (0, 0.5)])
    return [ring(np.full(40, 120)), *((corner + square) * 160 / side - 80 for corner in corners)]


def scribble(points: int) -> Outlines:
    """Its edges cross each other, ever more often as the points crowd together."""
    return [ring(np.full(points, 100)) + RANDOM.uniform(0, 1, (points, 2))]


def contour(outline: np.ndarray, z: float) -> Dataset:
    made = item(ContourGeometricType="CLOSED_PLANAR", NumberOfContourPoints=len(outline))
    text = "\\".join(f"{x:.5f}\\{y:.5f}\\{z:.3f}" for x, y in outline.tolist())
    made.add(
        DataElement("ContourData", "OB", (text + " " * (len(text) % 2)).encode())
    )  # far quicker than numbers
    return made


def on_two_planes(kind: Callable[[int], Outlines], points: int) -> list[Dataset]:
    return [contour(outline, z) for z in (10, 12) for outline in kind(points // 2)]


def many_slices(points: int) -> list[Dataset]:
    return [contour(ring(np.full(100, 60)), 0.1 * plane) for plane in range(points // 100)]


def cpu_seconds(program: Path, contours: list[Dataset], folder: str) -> str:
    make_rtstruct([("ROI", contours)]).save_as(Path(folder, "RS.dcm"), write_like_original=False)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    try:
        command = [str(program), "dvh", "dose.mha", "RS.dcm"]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=LIMIT_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        return "stopped"
    return f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.2f} s"


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    sizes = [int(size) for size in sys.argv[2:]] or [10_000, 40_000, 160_000]
    head = "NDims = 3\nDimSize = 256 256 20\nElementSpacing = 1 1 2\nOffset = -127.5 -127.5 0\n"
    head += "ElementType = MET_FLOAT\nBinaryData = True\nElementDataFile = LOCAL\n"
    print(f"{'CPU time for points':20}", *(f"{size:10}" for size in sizes))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "dose.mha").write_bytes(head.encode() + np.ones(256 * 256 * 20, "<f4").tobytes())
        for kind in (smooth, star, comb, holes, scribble):
            times = [cpu_seconds(program, on_two_planes(kind, size), folder) for size in sizes]
            print(f"{kind.__name__:20}", *(f"{time:>10}" for time in times), flush=True)
        times = [cpu_seconds(program, many_slices(size), folder) for size in sizes]
        print(f"{'many slices':20}", *(f"{time:>10}" for time in times))


if __name__ == "__main__":
    main()
