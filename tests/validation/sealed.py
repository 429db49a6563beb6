#!/usr/bin/env python3
"""The built-in sealed sources against their published TG-43 tables, and two plans against their own points.

The tables and plans are not in the repository; docs/validation.md tells which files the folder must hold.
Exits with 1 if a limit is missed.
"""

import argparse
import csv
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine import Engine, Input, Run, Table

IRIDIUM = ("ir192-microselectron-v2", "ir192-gammamed-plus", "ir192-mbdca-generic")
SEEDS = ("i125-6711", "pd103-theraseed-200")
PLANS = ("gammamed-three-channels.dcm", "microselectron-one-dwell.dcm")
SIDES = (0.1, 0.4, 1.0)  # of the voxels of three grids, each of which reaches 100 voxels from the source
CGY_PER_HOUR = 100 * 3600  # in 1 Gy/s


def water(side: float, count: int) -> Input:
    first = -side * (count - 1) / 2
    return {"size": [count] * 3, "spacing_mm": [side] * 3, "origin_mm": [first] * 3, "material": "water"}


def geometry(r: float, theta: float, length: float) -> float:
    """TG-43's function for a line source, off its axis."""
    away, along = r * np.sin(theta), r * np.cos(theta)
    return float(
        (np.arctan2(away, along - length / 2) - np.arctan2(away, along + length / 2)) / (length * away)
    )


@dataclass
class Source:
    """The dose rate in cGy/h around 1 U at the origin, along z, in water without end."""

    folder: Path
    runs: dict[float, Run]

    def table(self, name: str) -> list[dict[str, str]]:
        """Without what its publishers did not work out directly."""
        with (self.folder / name).open() as file:
            return [row for row in csv.DictReader(file) if not row.get("note")]

    def at(self, r: float, theta: float) -> float:
        """The mean around the axis, by trilinear interpolation in the finest grid that reaches so far."""
        side = min(side for side in self.runs if r <= 100 * side + 1e-6)
        dose = self.runs[side].dose
        turn = np.linspace(0, 2 * np.pi, 1440, endpoint=False)
        place = r * np.stack(
            [np.full(1440, np.cos(theta)), np.sin(theta) * np.sin(turn), np.sin(theta) * np.cos(turn)]
        )
        cell, part = np.divmod(place / side + (len(dose) - 1) / 2, 1)
        total = 0.0
        for corner in np.ndindex(2, 2, 2):
            step = np.array(corner)[:, None]
            total += np.mean(
                dose[tuple((cell + step).astype(int))] * np.where(step, part, 1 - part).prod(axis=0)
            )
        return CGY_PER_HOUR * float(total)

    def reduced(self, r: float, theta: float = np.pi / 2) -> float:
        """The dose rate over the geometry function."""
        length = 10 * json.loads((self.folder / "source.json").read_text())["line_length_cm"]
        return self.at(r, theta) / geometry(r, theta, length)

    def band(self, r: float) -> float:
        """The mean of F over the solid angle from 5° to 9°, as geant4/capsule.cc has it."""
        angles = np.radians(np.linspace(5.1, 8.9, 20))
        reduced = [self.reduced(r, theta) for theta in (*angles, np.pi / 2)]
        return float(np.average(reduced[:-1], weights=np.sin(angles)) / reduced[-1])

    def published(self) -> tuple[float, dict[float, float], dict[tuple[float, float], float]]:
        """Λ, g by r in mm, and F by r and θ. A source with only an along-away table gets them from that."""
        facts = json.loads((self.folder / "source.json").read_text())
        constant, length = facts["dose_rate_constant_cgy_per_h_per_u"], 10 * facts["line_length_cm"]
        if (self.folder / "g.csv").exists():
            radial = {10 * float(row["r_cm"]): float(row["g_line"]) for row in self.table("g.csv")}
            angular = {
                (10 * float(row["r_cm"]), float(np.radians(float(row["theta_deg"])))): float(row["F"])
                for row in self.table("F.csv")
            }
            return constant, radial, angular
        reduced = {}
        for row in self.table("along-away.csv"):
            along, away = 10 * float(row["along_cm"]), 10 * float(row["away_cm"])
            if away > 0 and row["cgy_per_h_per_u"]:
                place = float(np.hypot(along, away)), float(np.arctan2(away, along))
                reduced[place] = float(row["cgy_per_h_per_u"]) / geometry(*place, length)
        across = dict(sorted((r, value) for (r, theta), value in reduced.items() if theta == np.pi / 2))
        radial = {r: value / across[10] for r, value in across.items()}
        angular = {
            (r, theta): value / float(np.interp(r, list(across), list(across.values())))
            for (r, theta), value in reduced.items()
            if r <= max(across)
        }
        return constant, radial, angular

    def differences(self, farthest: float) -> tuple[float, dict[str, float], dict[str, float]]:
        """Ours over the published, less one: of Λ, of g from 5 mm out, and of F there from 5° to 170°."""
        constant, radial, angular = self.published()
        reduced = self.reduced
        of_g = {
            f"{r:g} mm": reduced(r) / reduced(10) / g - 1 for r, g in radial.items() if 5 <= r <= farthest
        }
        of_f = {
            f"{r:.3g} mm, {np.degrees(theta):.3g}°": reduced(r, theta) / reduced(r) / value - 1
            for (r, theta), value in angular.items()
            if 5 <= r <= farthest and 4.999 <= np.degrees(theta) <= 170.001
        }
        return self.at(10, np.pi / 2) / constant - 1, of_g, of_f


def worst(differences: dict[str, float]) -> tuple[float, str]:
    place = max(differences, key=lambda key: abs(differences[key]))
    return abs(differences[place]), f"{100 * differences[place]:+.2f} at {place}, of {len(differences)}"


def source_row(engine: Engine, folder: Path, histories: float) -> tuple[list[str], bool]:
    source = {"type": "sealed", "model": folder.name, "position_mm": [0, 0, 0], "direction": [0, 0, 1]}
    source |= {"in_water": True, "strength": {"air_kerma_U": 1}}
    runs = engine.map(
        lambda side: engine.run({"phantom": water(side, 205), "sources": [source]}, histories), SIDES
    )
    is_seed = folder.name in SEEDS
    ours = Source(folder, dict(zip(SIDES, runs, strict=True)))
    constant, of_g, of_f = ours.differences(50 if is_seed else 100)
    model = runs[0].record["sealed"]["models"][0]
    theirs = json.loads((folder / "source.json").read_text())["air_kerma_strength_gy_cm2_per_photon"]
    with (folder.parent / "photon-lines.csv").open() as file:
        photons = sum(
            float(row["photons_per_decay"])
            for row in csv.DictReader(file)
            if row["nuclide"] == model["nuclide"]
        )
    strength = model["air_kerma_per_decay_Gy_cm2"] / (photons * theirs) - 1
    (most_g, g_text), (most_f, f_text) = worst(of_g), worst(of_f)
    if beyond := [
        f"{100 * value:+.1f} at {place}" for place, value in of_f.items() if abs(value) > 0.02 and not is_seed
    ]:
        print(f"{folder.name}: F is beyond its limit by {'; '.join(beyond)}", file=sys.stderr)
        print(
            f"From 5° to 9° it is {ours.band(6):.4f} at 6 mm, and {ours.band(8):.4f} at 8 mm", file=sys.stderr
        )
    within = max(abs(constant), most_g) <= 0.05 if is_seed else max(abs(constant), most_g, most_f / 2) <= 0.01
    return [folder.name, f"{100 * constant:+.2f}", g_text, f_text, f"{100 * strength:+.2f}"], within


def plan_rows(engine: Engine, path: Path, histories: float) -> Iterator[tuple[list[str], bool]]:
    """In a tank of 300 mm, and in water without end."""
    for in_water in (False, True):
        case = {
            "phantom": water(1, 301),
            "sources": [{"type": "plan", "file": str(path), "in_water": in_water}],
        }
        for point in engine.run(case, histories).record["points"]:
            listed = point.get("planned_Gy") or point["prescribed_Gy"]
            difference = point["dose_Gy"] / listed - 1
            found = f"{100 * difference:+.2f} ± {100 * point['relative_uncertainty']:.2f}"
            medium = "water without end" if in_water else "a tank of 300 mm"
            yield [path.stem, point["name"], medium, f"{listed:.4g}", found], abs(difference) <= 0.02


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the voxgray program")
    parser.add_argument(
        "--files", default=os.environ.get("VOXGRAY_SAMPLE_FILES"), help="the folder above brachy"
    )
    parser.add_argument("--backend", default="auto", choices=("auto", "cuda", "cpu"))
    parser.add_argument(
        "--only", action="append", choices=(*IRIDIUM, *SEEDS, "plans"), help="may be repeated"
    )
    parser.add_argument("--histories", type=float, default=2e9, help="of each run (default: 2e9)")
    parser.add_argument("--jobs", type=int, default=3, help="runs at a time (default: 3)")
    arguments = parser.parse_args()
    if not arguments.files:
        parser.error("give --files, or set VOXGRAY_SAMPLE_FILES")

    engine = Engine(arguments.program, arguments.backend, arguments.jobs)
    files, wanted = Path(arguments.files).resolve() / "brachy", arguments.only or (*IRIDIUM, *SEEDS, "plans")
    sources = [source_row(engine, files / name, arguments.histories) for name in wanted if name != "plans"]
    plans = [files / "plans" / name for name in PLANS if "plans" in wanted]
    points = [row for path in plans for row in plan_rows(engine, path, arguments.histories / 2)]
    tables = [
        Table(
            "Sealed sources, in % of the published", ["Source", "Λ", "g", "F", "Air kerma per decay"], sources
        ),
        Table("Brachytherapy plans", ["Plan", "Point", "In", "Listed, Gy", "Ours, %"], points),
    ]
    print("\n".join(table.markdown() for table in tables if table.rows))
    return 0 if all(table.passed() for table in tables) else 1


if __name__ == "__main__":
    sys.exit(main())
