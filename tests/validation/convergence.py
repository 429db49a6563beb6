"""How far the dose moves when the approximations that the settings control are made finer."""

from dataclasses import dataclass

import numpy as np
from references import CASES, SIGMAS, load_case

from engine import Binned, Engine, Input, Run, Table

SETTINGS = ("electron_cutoff_MeV", "photon_cutoff_MeV", "step_scattering", "step_mass_g_cm2")
LOWEST_CUTOFF = 0.001


@dataclass
class Trial:
    name: str
    case: Input
    edges: list[np.ndarray]
    histories: float


def reference_trials(scale: float) -> list[Trial]:
    cases = {name: load_case(name) for name in CASES}
    return [Trial(name, case, dose.edges, scale * case["histories"]) for name, (case, dose) in cases.items()]


def layered(
    particle: str, energy: float, side: float, field: int, layers: dict[str, range], histories: float
) -> Trial:
    """A beam on water with other layers. The field and the layers are in voxels, and the field is even."""
    size = [field + 16, field + 16, 40]
    shapes = [
        {
            "type": "box",
            "min_mm": [-1e4, -1e4, side * z.start],
            "max_mm": [1e4, 1e4, side * z.stop],
            "material": name,
        }
        for name, z in layers.items()
    ]
    origin = [side * (1 - size[0]) / 2, side * (1 - size[1]) / 2, side / 2]
    source = {"type": "beam", "particle": particle, "energy_MeV": energy, "field_mm": [side * field] * 2}
    case = {
        "phantom": {
            "size": size,
            "spacing_mm": [side] * 3,
            "origin_mm": origin,
            "material": "water",
            "shapes": shapes,
        },
        "sources": [source | {"position_mm": [0, 0, -1], "direction": [0, 0, 1]}],
    }
    # The field is one bin but for its outermost voxels, so that its edge is resolved.
    half = field // 2
    outward = np.array([half - 1, half, half + 1, half + 3, half + 8])
    lateral = side * np.concatenate([-outward[::-1], outward])
    name = f"{particle}s of {energy:g} MeV, {side:g} mm voxels: {', '.join(layers)}"
    return Trial(name, case, [lateral, lateral, side * np.arange(size[2] + 1)], histories)


def interface_trials(scale: float) -> list[Trial]:
    """Materials and energies that the references lack."""
    steel = "stainless_steel"
    return [
        layered("photon", 0.03, 1, 20, {"adipose": range(3, 8), "aluminium": range(12, 14)}, scale * 1e7),
        layered("photon", 0.15, 2, 20, {"air": range(4, 8), steel: range(12, 13)}, scale * 2e7),
        layered("photon", 1.25, 2, 12, {"air": range(6, 12), steel: range(18, 21)}, scale * 2e7),
        layered("photon", 15, 2, 10, {"air": range(10, 20), "aluminium": range(26, 31)}, scale * 1e7),
        layered("electron", 0.5, 0.1, 20, {"aluminium": range(4, 6)}, scale * 1e6),
        layered("electron", 4, 1, 12, {"air": range(4, 14), steel: range(18, 19)}, scale * 1e6),
        layered(
            "electron",
            15,
            2,
            4,
            {"air": range(15), "adipose": range(15, 20), steel: range(26, 27)},
            scale * 1e6,
        ),
    ]


def finer_settings(run: Run, factor: float) -> dict[str, float]:
    finer = {key: run.record["settings"][key] / factor for key in SETTINGS}
    return {key: max(value, LOWEST_CUTOFF) if "cutoff" in key else value for key, value in finer.items()}


def largest_moves(engine: Engine, trials: list[Trial], factor: float, limit: float) -> Table:
    """The limit is in % of the maximum. The finer run has no variance reduction, which tests that too."""

    def row(trial: Trial) -> tuple[list[str], bool]:
        run = engine.run(trial.case, trial.histories)
        finer_case = trial.case | {"transport": finer_settings(run, factor)}
        usual = Binned.of_run(run, trial.edges)
        finer = Binned.of_run(engine.run(finer_case, trial.histories, seed=2, reduction="off"), trial.edges)
        per_cent = 100 / finer.dose.max()
        move = per_cent * np.abs(usual.dose - finer.dose)
        noise = per_cent * np.hypot(usual.sigma, finer.sigma)
        # Small bins of air are far noisier than the rest, so they can only be tested beyond their noise.
        moves = [move[noise < 0.1].max(initial=0), max((move - SIGMAS * noise).max(), 0)]
        return [trial.name, *(f"{value:.2f}" for value in moves)], max(moves) <= limit

    title = f"Steps and cutoffs divided by {factor:g}"
    return Table(
        title,
        ["Case", "Largest move in bins with under 0.1 % noise", "In any bin, beyond the noise"],
        engine.map(row, trials),
    )
