"""Fano's theorem: with one composition, and electrons born in proportion to mass, the dose is uniform."""

import itertools
from dataclasses import dataclass

import numpy as np

from engine import Engine, Input, Table

LIMIT = 0.2  # per cent
SEEDS = 8
JOULE_PER_MEV = 1.602176634e-13
WALL = 4  # voxels of 5 g/cm³ all round, which is more than the range
WIDTH = 32  # voxels within the walls


@dataclass
class Trial:
    energy: float
    voxel_mm: float
    histories: float


@dataclass
class Box:
    """From one corner up to the other, as voxel indices (x, y, z)."""

    low: tuple[int, ...]
    high: tuple[int, ...]
    density: float
    part: str

    def mass(self) -> float:
        return self.density * float(np.prod(np.subtract(self.high, self.low)))

    def shell(self, thickness: int, density: float, part: str) -> list["Box"]:
        """Six boxes that enclose this one."""
        boxes, low, high = [], list(self.low), list(self.high)
        for axis in range(3):
            for start in (low[axis] - thickness, high[axis]):
                corners = [
                    (*c[:axis], at, *c[axis + 1 :]) for c, at in ((low, start), (high, start + thickness))
                ]
                boxes.append(Box(corners[0], corners[1], density, part))
            low[axis] -= thickness
            high[axis] += thickness
        return boxes


def layout() -> list[Box]:
    """Slabs, a cavity and two checkerboards, one behind the other. Light regions are noisy, so large."""
    boxes, z = [], 0
    for density, depth in ((0.001, 24), (1, 4), (0.01, 12), (2, 4), (0.1, 8), (5, 4)):
        boxes.append(Box((0, 0, z), (WIDTH, WIDTH, z + depth), density, "slab"))
        z += depth
    cavity = Box((4, 4, z + 4), (WIDTH - 4, WIDTH - 4, z + WIDTH - 4), 0.001, "cavity")
    boxes += [cavity, *cavity.shell(4, 1, "cavity wall")]
    z += WIDTH
    for i, j, k in itertools.product(range(WIDTH // 4), range(WIDTH // 4), range(10)):
        density = ((0.001, 5) if k < 8 else (0.26, 1.9))[(i + j + k) % 2]
        boxes.append(
            Box((4 * i, 4 * j, z + 4 * k), (4 * i + 4, 4 * j + 4, z + 4 * k + 4), density, "checkerboard")
        )
    return boxes + Box((0, 0, 0), boxes[-1].high, 0, "").shell(WALL, 5, "")


def grid_size(boxes: list[Box]) -> list[int]:
    return [end + WALL for end in boxes[-1].high]


def fano_input(trial: Trial, boxes: list[Box]) -> Input:
    shapes, sources = [], []
    for box in boxes:
        place = {"type": "box"} | {
            key: [trial.voxel_mm * (index + WALL) for index in corner]
            for key, corner in (("min_mm", box.low), ("max_mm", box.high))
        }
        shapes.append(place | {"material": "water", "density_g_cm3": box.density})
        sources.append(place | {"particle": "electron", "energy_MeV": trial.energy, "weight": box.mass()})
    grid = {"size": grid_size(boxes), "spacing_mm": [trial.voxel_mm] * 3}
    return {
        "phantom": grid | {"origin_mm": [trial.voxel_mm / 2] * 3, "material": "water", "shapes": shapes},
        "sources": sources,
        # Bremsstrahlung is absorbed where it is made, and all densities share one set of mass tables.
        "transport": {"photon_cutoff_MeV": 50, "density_effect": "nominal"},
    }


def fano_test(engine: Engine, trials: list[Trial], excused_sigmas: float) -> Table:
    boxes = layout()
    regions = sorted({(box.part, box.density) for box in boxes if box.part})
    labels = np.full(grid_size(boxes)[::-1], -1)
    for box in boxes:
        if box.part:
            voxels = tuple(slice(a + WALL, b + WALL) for a, b in zip(box.low, box.high, strict=True))
            labels[voxels[::-1]] = regions.index((box.part, box.density))

    def errors(job: tuple[Trial, int]) -> list[float]:
        trial, seed = job
        dose = engine.run(fano_input(trial, boxes), trial.histories / SEEDS, seed).dose
        expected = (
            trial.energy * JOULE_PER_MEV / (1e-6 * sum(box.mass() for box in boxes) * trial.voxel_mm**3)
        )
        return [100 * (dose[labels == label].mean() / expected - 1) for label in range(len(regions))]

    results = np.array(engine.map(errors, itertools.product(trials, range(1, SEEDS + 1))))
    rows = []
    for trial, seeds in zip(trials, results.reshape(len(trials), SEEDS, -1), strict=True):
        mean, noise = seeds.mean(axis=0), seeds.std(axis=0, ddof=1) / np.sqrt(SEEDS)
        worst = int(np.abs(mean).argmax())
        cells = [f"{trial.energy:g}", f"{trial.voxel_mm:g}", f"{mean[worst]:+.2f} ± {noise[worst]:.2f}"]
        within = bool(np.all(np.abs(mean) <= LIMIT + excused_sigmas * noise))
        rows.append(([*cells, "{}, {:g} g/cm³".format(*regions[worst])], within))
    return Table(
        "Fano test", ["Energy, MeV", "Voxel, mm", f"Worst of {len(regions)} regions, %", "Where"], rows
    )
