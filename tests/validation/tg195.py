#!/usr/bin/env python3
"""Cases 2, 4 and 5 of AAPM Report 195 against its four codes. Exits with 1 if a limit is missed.

The report's data are not in the repository; docs/validation.md tells which files the folder must hold.
Results are in eV per photon that is emitted into the field. Air reaches to the source, as the report has it.
"""

import argparse
import csv
import gzip
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from engine import Engine, Input, Table

CODES = ("egsnrc", "geant4", "mcnp", "penelope")
BEAMS = ("56.4 keV", "120 kVp")
SPAN_MARGIN, MEDIAN_LIMIT, STANDARD_ERRORS = 0.01, 0.005, 3
EV_PER_GRAY_GRAM = 1e-3 / 1.602176634e-19
RADIUS, SOURCE_DISTANCE = 160, 600


@dataclass
class Row:
    name: str
    ours: float
    noise: float  # relative
    theirs: dict[str, float]

    def beyond_span(self) -> float:
        """Relative; zero within it."""
        low, high = min(self.theirs.values()), max(self.theirs.values())
        return max(self.ours / high - 1, 0) + min(self.ours / low - 1, 0)

    def holds(self) -> bool:
        return abs(self.beyond_span()) <= SPAN_MARGIN + STANDARD_ERRORS * self.noise


def write_labels(path: Path, labels: np.ndarray, spacing: list[float], corner: list[float]) -> None:
    """The labels are indexed [z, y, x]."""
    origin = ",".join(str(low + side / 2) for low, side in zip(corner, spacing, strict=True))
    head = (
        "NRRD0004\ntype: uint8\ndimension: 3\nspace: left-posterior-superior\nencoding: raw\n"
        f"sizes: {' '.join(map(str, labels.shape[::-1]))}\nspace origin: ({origin})\n"
        f"space directions: ({spacing[0]},0,0) (0,{spacing[1]},0) (0,0,{spacing[2]})\n\n"
    )
    with path.open("wb") as file:
        file.write(head.encode())
        labels.astype(np.uint8, copy=False).tofile(file)


def block(material: str, spacing: list[float], low: list[float], high: list[float], shape: Input) -> Input:
    """Air, with one shape in it."""
    return {
        "size": [round((b - a) / side) for a, b, side in zip(low, high, spacing, strict=True)],
        "spacing_mm": spacing,
        "origin_mm": [a + side / 2 for a, side in zip(low, spacing, strict=True)],
        "material": "air",
        "shapes": [shape | {"material": material}],
    }


def scanner(width: float, thickness: float, start: float, arc: float = 0) -> Input:
    return {
        "type": "scanner",
        "path": "cone_beam",
        "isocentre_mm": [0, 0, 0],
        "source_distance_mm": SOURCE_DISTANCE,
        "fan_mm": width,
        "beam_width_mm": thickness,
        "start_angle_deg": start,
        "arc_deg": arc,
    }


@dataclass
class Report:
    engine: Engine
    files: Path
    histories: float
    shift_kev: float

    def spectrum(self) -> Input:
        file = self.files / "spectrum-120kvp.csv"
        if not self.shift_kev:
            return {"file": str(file)}
        low, high, weights = np.loadtxt(file, delimiter=",", skiprows=1).T
        return {
            "edges_MeV": ((np.append(low, high[-1]) + self.shift_kev) / 1000).tolist(),
            "weights": weights.tolist(),
        }

    def rows(self, name: str, **wanted: object) -> list[dict[str, str]]:
        with (self.files / f"{name}-results.csv").open() as file:
            return [row for row in csv.DictReader(file) if all(row[k] == str(v) for k, v in wanted.items())]

    def materials(self, *names: str) -> Input:
        known = json.loads((self.files / "materials.json").read_text())
        return {name: known[name] for name in ("air", *names)}

    def run(self, folder: Path, case: Input, beam: str) -> dict[str, tuple[float, float, float]]:
        """For each structure: its mean dose in eV per gram, that dose's uncertainty, and its mass."""
        case["sources"][0] |= {"energy_MeV": 0.0564} if beam == BEAMS[0] else {"spectrum": self.spectrum()}
        (folder / "in.json").write_text(json.dumps(case | {"histories": int(self.histories)}))
        options = ["--backend", self.engine.backend, "--quiet", "--no-report", "--no-checkpoint"]
        subprocess.run([self.engine.program, "run", "in.json", "-o", "out", *options], cwd=folder, check=True)
        with (folder / "out/structures.csv").open() as file:
            return {
                row["structure"]: (
                    EV_PER_GRAY_GRAM * float(row["mean"]),
                    float(row["mean_relative_uncertainty"]),
                    float(row["mass_g"]),
                )
                for row in csv.DictReader(file)
            }

    def slab(self, beam: str, angle: int, folder: Path) -> Iterator[Row]:
        centres = [(0, -150, 0), (-150, 0, 0), (0, 0, 0), (150, 0, 0), (0, 150, 0)]
        centres += [(0, 0, z) for z in (-60, -30, 30, 60)]
        z, y, x = np.meshgrid(*(np.arange(2.5 - half, half, 5) for half in (100, 195, 195)), indexing="ij")
        labels = np.full(x.shape, 10)
        for label, (a, b, c) in enumerate(centres, 1):
            labels[(abs(x - a) < 15) & (abs(y - b) < 15) & (abs(z - c) < 15)] = label
        write_labels(folder / "regions.nrrd", labels, [5, 5, 5], [-195, -195, 1550])
        masks = [{"name": f"VOI {label}", "image": "regions.nrrd", "label": label} for label in range(1, 11)]
        aside = 1800 * math.tan(math.radians(angle))
        slab = {"type": "box", "min_mm": [-195, -195, 1550], "max_mm": [195, 195, 1750]}
        field = {"field_mm": [390, 390], "field_distance_mm": 1800, "field_centre_mm": [0, aside]}
        case = {
            "phantom": block("soft tissue", [5, 5, 5], [-250, -500, -5], [250, 250, 1800], slab),
            "materials": self.materials("soft tissue"),
            "structures": {
                "masks": masks,
                "derived": [{"name": "whole slab", "of": [m["name"] for m in masks]}],
            },
            "sources": [
                {"type": "beam", "particle": "photon", "position_mm": [0, -aside, 0], "direction": [0, 0, 1]}
                | field
            ],
        }
        found = self.run(folder, case, beam)
        for row in self.rows("case2", beam=beam, angle_deg=angle):
            dose, noise, mass = found[row["region"]]
            yield compared(f"case 2|{beam}, {angle}°, {row['region']}", dose * mass, noise, row)

    def cylinder(self, beam: str, thickness: int, folder: Path) -> Iterator[Row]:
        """Turning the source about the cylinder is turning the rod, so one run has the rods of all angles."""
        y, x = np.meshgrid(*[np.arange(0.125 - RADIUS, RADIUS, 0.25)] * 2, indexing="ij")
        rods = np.where(np.hypot(x, y) < 5, 37, 0)
        for label, angle in enumerate(np.radians(np.arange(0, 360, 10)), 1):
            rods[np.hypot(x + 150 * np.cos(angle), y + 150 * np.sin(angle)) < 5] = label
        write_labels(folder / "rods.nrrd", np.stack([rods] * 2), [0.25, 0.25, 50], [-RADIUS, -RADIUS, -50])
        y, x = np.meshgrid(*[np.arange(0.5 - RADIUS, RADIUS)] * 2, indexing="ij")
        discs = np.stack([np.where(np.hypot(x, y) <= RADIUS, label, 0) for label in range(1, 5)])
        write_labels(folder / "discs.nrrd", discs, [1, 1, 10], [-RADIUS, -RADIUS, -5])
        masks = [{"name": f"edge {10 * i}", "image": "rods.nrrd", "label": i + 1} for i in range(36)]
        masks += [{"name": "centre", "image": "rods.nrrd", "label": 37}]
        masks += [{"name": f"disc {10 * i}", "image": "discs.nrrd", "label": i + 1} for i in range(4)]
        body = {"type": "cylinder", "start_mm": [0, 0, -400], "end_mm": [0, 0, 400], "radius_mm": RADIUS}
        materials = self.materials("PMMA")
        case = {
            "phantom": block("PMMA", [1, 1, 5], [-605, -170, -400], [170, 170, 400], body),
            "materials": materials,
            "structures": {"masks": masks},
            "sources": [scanner(2 * RADIUS, thickness, start=270)],
        }
        found = self.run(folder, case, beam)
        title = f"{beam}, {thickness} mm"
        for row in self.rows("case4-slices", beam=beam, thickness_mm=thickness):
            dose, noise, mass = found[f"disc {row['slice_centre_z_mm']}"]
            yield compared(f"case 4, slices|{title}, z = {row['slice_centre_z_mm']}", dose * mass, noise, row)
        rod_mass = materials["PMMA"]["density_g_cm3"] * math.pi * 0.5**2 * 10
        for row in self.rows("case4-rods", beam=beam, thickness_mm=thickness):
            dose, noise, _ = found["centre" if row["rod"] == "centre" else f"edge {row['angle_deg']}"]
            yield compared(
                f"case 4, rods|{title}, {row['rod']}, {row['angle_deg']}°", dose * rod_mass, noise, row
            )

    def chest(self, beam: str, angle: str, folder: Path) -> Iterator[Row]:
        """The report's angles turn the other way than ours. The phantom gets air as far as the tube."""
        body = gzip.decompress((self.files / "case5-phantom.nrrd").read_bytes().partition(b"\n\n")[2])
        labels = np.frombuffer(body, np.uint8).reshape(260, 320, 500)
        turns = angle == "continuous"
        angles = np.radians(np.arange(0, 360, 90) if turns else [float(angle)])
        tubes = {250: -SOURCE_DISTANCE * np.sin(angles), 160: -SOURCE_DISTANCE * np.cos(angles)}
        x, y = (
            [max(math.ceil(max(side * at)) + 1 - half, 0) for side in (-1, 1)] for half, at in tubes.items()
        )
        write_labels(
            folder / "chest.nrrd", np.pad(labels, [(0, 0), y, x]), [1, 1, 1], [-250 - x[0], -160 - y[0], -130]
        )
        tissues = json.loads((self.files / "case5-materials.json").read_text())
        rows = self.rows("case5", beam=beam, angle_deg=angle)
        case = {
            "phantom": {
                "labels": "chest.nrrd",
                "tissues": {str(t["label"]): f"label {t['label']}" for t in tissues},
            },
            "materials": {
                f"label {t['label']}": {key: t[key] for key in ("density_g_cm3", "mass_fractions")}
                for t in tissues
            },
            "structures": {
                "derived": [{"name": row["organ"], "labels": [int(row["label"])]} for row in rows]
            },
            "sources": [scanner(500, 10, 0, 360) if turns else scanner(500, 10, -float(angle))],
        }
        found = self.run(folder, case, beam)
        for row in rows:
            dose, noise, mass = found[row["organ"]]
            table = "case 5, rotating" if turns else "case 5"
            yield compared(f"{table}|{beam}, {angle}, {row['organ']}", dose * mass, noise, row)


def compared(name: str, energy: float, noise: float, row: dict[str, str]) -> Row:
    return Row(name, energy, noise, {code: float(row[f"{code}_ev"]) for code in CODES if row[f"{code}_ev"]})


def summary(title: str, rows: list[Row], quick: bool) -> tuple[list[str], bool]:
    differences = [abs(row.ours / row.theirs["egsnrc"] - 1) for row in rows if "egsnrc" in row.theirs]
    worst = max(rows, key=lambda row: abs(row.beyond_span()))
    median = float(np.median(differences)) if differences else 0
    cells = [
        title,
        str(len(rows)),
        str(sum(row.holds() for row in rows)),
        f"{100 * worst.beyond_span():+.2f} ± {100 * worst.noise:.2f} ({worst.name.partition('|')[2]})",
        f"{100 * median:.2f}, {100 * max(differences):.2f}" if differences else "",
        f"{100 * np.median([row.noise for row in rows]):.2f}, {100 * max(row.noise for row in rows):.2f}",
    ]
    noise = float(np.median([row.noise for row in rows]))
    return cells, all(row.holds() for row in rows) and median < MEDIAN_LIMIT + quick * noise


def in_scratch(job: Callable[[Path], Iterator[Row]]) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return list(job(Path(folder)))


def jobs_of(report: Report, cases: list[int], beams: list[str], rotating: bool) -> list[Any]:
    angles = [*map(str, range(0, 360, 45)), *["continuous"] * rotating]
    parts: dict[int, tuple[Any, Any]] = {
        2: (report.slab, (0, 15)),
        4: (report.cylinder, (10, 80)),
        5: (report.chest, angles),
    }
    return [
        partial(parts[case][0], beam, each) for case in cases for each in parts[case][1] for beam in beams
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the voxgray program")
    parser.add_argument(
        "--files", default=os.environ.get("VOXGRAY_SAMPLE_FILES"), help="the folder above tg195"
    )
    parser.add_argument("--backend", default="auto", choices=("auto", "cuda", "cpu"))
    parser.add_argument("--case", type=int, action="append", choices=(2, 4, 5), help="may be repeated")
    parser.add_argument("--histories", type=float, default=2e9, help="of each run (default: 2e9)")
    parser.add_argument("--no-rotation", action="store_true", help="which needs 25 GB of memory for each job")
    parser.add_argument(
        "--shift-kev", type=float, default=0, help="moves the spectrum; see docs/validation.md"
    )
    parser.add_argument("--beam", action="append", choices=BEAMS, help="only this one")
    parser.add_argument(
        "--quick", action="store_true", help="for few histories: the median may add its noise"
    )
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time (default: 2)")
    parser.add_argument("--rows", type=Path, metavar="FILE", help="writes every row as JSON")
    arguments = parser.parse_args()
    if not arguments.files:
        parser.error("give --files, or set VOXGRAY_SAMPLE_FILES")

    engine = Engine(str(Path(arguments.program).resolve()), arguments.backend, arguments.jobs)
    report = Report(
        engine, Path(arguments.files).resolve() / "tg195", arguments.histories, arguments.shift_kev
    )
    jobs = jobs_of(
        report, arguments.case or [2, 4, 5], arguments.beam or list(BEAMS), not arguments.no_rotation
    )
    rows = [row for rows in engine.map(in_scratch, jobs) for row in rows]
    if arguments.rows:
        arguments.rows.write_text(json.dumps([vars(row) for row in rows]))
    tables: dict[str, list[Row]] = {}
    for row in rows:
        tables.setdefault(row.name.partition("|")[0], []).append(row)
    columns = [
        "Table",
        "Rows",
        "Within",
        "Farthest beyond the span, %",
        "From EGSnrc: median, most",
        "Noise: the same",
    ]
    table = Table(
        "AAPM Report 195", columns, [summary(title, own, arguments.quick) for title, own in tables.items()]
    )
    print(table.markdown())
    return 0 if table.passed() else 1


if __name__ == "__main__":
    sys.exit(main())
