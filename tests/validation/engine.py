"""Runs the voxgray program, and reads doses without any of its code."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

Input = dict[str, Any]
Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass
class Run:
    """Volumes are indexed [z, y, x]."""

    dose: np.ndarray
    sigma: np.ndarray
    record: dict[str, Any]


@dataclass
class Engine:
    program: str
    backend: str
    jobs: int
    reduction: str = "auto"

    def run(self, case: Input, histories: float, seed: int = 1, reduction: str | None = None) -> Run:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "input.json").write_text(json.dumps(case | {"histories": int(histories), "seed": seed}))
            options = [
                "--backend",
                self.backend,
                "--variance-reduction",
                reduction or self.reduction,
                "--quiet",
                "--no-report",
            ]
            options.append("--no-checkpoint")
            subprocess.run(
                [self.program, "run", folder / "input.json", "-o", folder / "out", *options], check=True
            )
            shape = case["phantom"]["size"][::-1]
            dose, relative = (
                read_raw_nrrd(folder / "out" / f"{n}.nrrd", shape) for n in ("dose", "uncertainty")
            )
            return Run(dose, dose * relative, json.loads((folder / "out" / "run.json").read_text()))

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        """Several at a time hide the time that a GPU takes to start."""
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(function, items))


def read_raw_nrrd(path: Path, shape: list[int]) -> np.ndarray:
    return np.frombuffer(path.read_bytes().partition(b"\n\n")[2], "<f4").reshape(shape).astype(float)


@dataclass
class Binned:
    """A dose on uneven bins. The edges are in mm, for x, y and z."""

    edges: list[np.ndarray]
    dose: np.ndarray
    sigma: np.ndarray

    @staticmethod
    def read_3ddose(path: Path) -> "Binned":
        words = iter(path.read_text().split())
        size = [int(next(words)) for _ in range(3)]
        edges = [10 * np.fromiter(words, float, count + 1) for count in size]
        dose, relative = np.fromiter(words, float).reshape(2, *size[::-1])
        return Binned(edges, dose, dose * relative)

    @staticmethod
    def of_run(run: Run, edges: list[np.ndarray]) -> "Binned":
        """Takes voxels as independent. That understates the noise, so less of a difference is excused."""
        phantom = run.record["input"]["phantom"]
        shares = []
        for bounds, count, first, side in zip(
            edges, phantom["size"], phantom["origin_mm"], phantom["spacing_mm"], strict=True
        ):
            centres = first + side * np.arange(count)
            inside = (bounds[:-1, None] < centres) & (centres < bounds[1:, None])
            shares.append(inside / inside.sum(axis=1, keepdims=True))

        def average(volume: np.ndarray, power: int) -> np.ndarray:
            return np.einsum("zyx,ix,jy,kz->kji", volume**power, *(s**power for s in shares), optimize=True)

        return Binned(edges, average(run.dose, 1), np.sqrt(average(run.sigma, 2)))

    def integral(self) -> float:
        return float(np.einsum("zyx,x,y,z->", self.dose, *map(np.diff, self.edges)))


@dataclass
class Table:
    """The outcome of one part of the suite."""

    title: str
    columns: list[str]
    rows: list[tuple[list[str], bool]]  # the cells, and whether they are within the limits

    def passed(self) -> bool:
        return all(within for _, within in self.rows)

    def markdown(self) -> str:
        lines = [[*self.columns, "Result"], ["---"] * (len(self.columns) + 1)]
        lines += [[*cells, "ok" if within else "FAILED"] for cells, within in self.rows]
        return f"## {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
