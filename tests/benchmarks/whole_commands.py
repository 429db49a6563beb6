#!/usr/bin/env python3
"""Times whole commands on public CTs, and prints those tables of docs/performance.md. Needs numpy.

Each figure is from the median of several runs. Only the part `reading` is meant for a machine without a GPU.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/validation"))

from implants import ORGANS, with_implants, write_labels, write_organs  # noqa: E402
from patient_cases import patient_cases  # noqa: E402
from public_files import PublicFiles, Volume  # noqa: E402

Json = dict[str, Any]
Rows = Iterator[list[str]]  # the first is the header

TANK = json.loads((ROOT / "data/benchmarks/photon-6mv.json").read_text())


@dataclass
class Timing:
    seconds: float
    processor_seconds: float
    peak_bytes: int
    record: Json  # run.json, if the command wrote one

    def rate(self) -> str:
        return f"{self.record['histories'] / self.record['seconds']['transport']:.3g}"

    def efficiency(self) -> float:
        return 1 / (self.record["summary"]["mean_uncertainty"] ** 2 * self.record["seconds"]["transport"])


@dataclass
class Timer:
    program: Path
    files: PublicFiles
    repeats: int
    most_histories: float

    def once(self, *arguments: object) -> Timing:
        folder, start = self.files.scratch, time.perf_counter()
        with tempfile.TemporaryFile("w+") as log:
            command = [str(each) for each in (self.program, *arguments)]
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            if process.returncode:
                log.seek(0)
                sys.exit(log.read())
        record = json.loads((folder / "out/run.json").read_text()) if arguments[0] == "run" else {}
        return Timing(seconds, usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss, record)

    def median(self, command: str, case: Json, *options: object) -> Timing:
        (self.files.scratch / "in.json").write_text(json.dumps(case, default=str))
        timings = [self.once(command, "in.json", *options) for _ in range(self.repeats)]
        return sorted(timings, key=lambda timing: timing.seconds)[self.repeats // 2]

    def run(self, case: Json, histories: float, *options: object) -> Timing:
        count = int(min(histories, self.most_histories))
        return self.median("run", case, "-o", "out", "--overwrite", "--histories", count, *options)

    def on_abdomen(self, source: Json) -> Json:
        return {"phantom": {"ct": self.files.unpacked("abdomen"), "spacing_mm": [2] * 3}, "sources": [source]}


WHOLE_COLUMNS = ["Case", "Whole, s", "Set-up", "Transport", "Output", "Histories", "Uncertainty, %"]


def whole_command(timer: Timer, name: str, case: Json, target: str = "1%", *options: str) -> list[str]:
    timing = timer.run(case, 1e12, "--uncertainty", target, "--format", "dcm", "--quiet", *options)
    seconds = [timing.seconds, *(timing.record["seconds"][key] for key in ("setup", "transport", "output"))]
    reached = 100 * timing.record["target"]["reached"]
    return [name, *(f"{each:.2f}" for each in seconds), f"{timing.record['histories']:.3g}", f"{reached:.2f}"]


def commands(timer: Timer) -> Rows:
    yield WHOLE_COLUMNS
    for name, case in ({"tank-6mv": TANK} | patient_cases(timer.files)).items():
        yield whole_command(timer, name, case, "0.2%" if name == "f-18-2mm" else "1%")


def study(timer: Timer) -> Rows:
    """Three SPECT/CTs that are registered and fitted. Making them needs scipy and pydicom."""
    yield WHOLE_COLUMNS
    folder = timer.files.scratch / "study"
    make = [sys.executable, ROOT / "tests/validation/study.py", timer.program, 1, "--hours", 4, 24, 168]
    make += ["--files", timer.files.folder, "--keep", folder]
    subprocess.run([str(word) for word in make], stdout=sys.stderr, check=True)
    in_folder = replace(timer, files=PublicFiles(timer.files.folder, folder))
    yield whole_command(in_folder, "lu-177-study", json.loads((folder / "study.json").read_text()))


def brachytherapy(timer: Timer) -> Rows:
    """Each plan is moved into the whole abdominal CT, at 1 mm. Making the seeds needs pydicom."""
    yield WHOLE_COLUMNS
    implant = timer.files.scratch / "implant"
    subprocess.run([sys.executable, "-B", ROOT / "data/examples/make_implant.py", implant], check=True)
    phantom = {"ct": timer.files.unpacked("abdomen"), "spacing_mm": [1] * 3}
    three_channels = timer.files.path("brachy/plans/gammamed-three-channels.dcm")
    for name, file, shift in (
        ("hdr-1mm", three_channels, [0, -15, -290]),
        ("seeds-1mm", implant / "RP.dcm", [-56, -19, -250]),
    ):
        plan = {"type": "plan", "file": file, "placement": {"shift_mm": shift}}
        yield whole_command(timer, name, {"phantom": phantom, "sources": [plan]})
    own = {"phantom": {"ct": implant, "spacing_mm": [1] * 3}, "structures": {"rtstruct": implant / "RS.dcm"}}
    yield whole_command(
        timer, "seeds-tutorial", own | {"sources": [{"type": "plan", "file": implant / "RP.dcm"}]}
    )


def scan(timer: Timer) -> Rows:
    """The scan that made the abdominal CT, as far as its headers tell it. It stops on its worst organ."""
    yield WHOLE_COLUMNS
    organs = timer.files.scratch / "organs.nrrd"
    write_organs(organs)
    masks = [{"name": name, "image": organs, "label": label} for label, name in enumerate(ORGANS, 1)]
    helix = dict.fromkeys(
        ("source_distance_mm", "fan_mm", "collimation_mm", "pitch", "current_by_z"), "ct"
    ) | {
        "type": "scanner",
        "path": "helical",
        "spectrum": ROOT / "data/examples/tube-120kv.spk",
        "bowtie": {"material": "aluminium", "angle_deg": [0, 10, 20, 30], "thickness_mm": [1, 8, 25, 35]},
        "isocentre_mm": [5, 0, -375],
        "end_z_mm": -175,
        "strength": {"ctdi_vol_mGy": 10, "ctdi_phantom": "body"},
    }
    case = timer.on_abdomen(helix) | {"structures": {"masks": masks}}
    yield whole_command(timer, "helix-2mm", case, "0.5%", "--of-mean", "all")
    del case["phantom"]["spacing_mm"]
    yield whole_command(timer, "helix, the CT's voxels", case, "0.5%", "--of-mean", "all")


def metal(timer: Timer) -> Rows:
    yield ["In imrt-2mm", "Histories/s"]
    labels = timer.files.scratch / "implants.nrrd"
    write_labels(labels)
    plain = patient_cases(timer.files)["imrt-2mm"]
    yield ["no metal", timer.run(plain, 4e8, "--no-report").rate()]
    for names in (["fillings", "hips"], ["seeds"]):
        yield [
            " and ".join(names),
            timer.run(with_implants(plain, labels, *names), 4e8, "--no-report").rate(),
        ]


def write_soft_tissue(timer: Timer) -> Path:
    """An image that is 1 where the abdominal CT has -100 to 100 HU."""
    path = timer.files.scratch / "soft_tissue.nrrd"
    timer.once("convert", timer.files.unpacked("abdomen"), path, "--overwrite")
    soft = np.abs(Volume.read(path).values) <= 100
    lines = path.read_bytes().partition(b"\n\n")[0].splitlines()
    header = b"\n".join(line for line in lines if b"voxgray_unit" not in line)
    path.write_bytes(header + b"\n\n" + soft.astype("<f4").tobytes())
    return path


def decays(timer: Timer) -> Rows:
    yield ["Decays/s", "In all soft tissue", "In one voxel"]
    spread = {"type": "activity", "image": write_soft_tissue(timer), "unit": "relative"}
    voxel = {"type": "box", "min_mm": [-60, 0, -275], "max_mm": [-58, 2, -273]}
    for nuclide in ("Lu-177", "Y-90"):
        cases = (timer.on_abdomen(source | {"nuclide": nuclide}) for source in (spread, voxel))
        yield [nuclide, *(timer.run(case, 1e9, "--no-report").rate() for case in cases)]


def reduction(timer: Timer) -> Rows:
    yield ["Case", "Efficiency without, 1/s", "With", "Gain"]
    cases = patient_cases(timer.files)
    for name, histories in (("imrt-2mm", 4e8), ("x-rays-2mm", 1.5e9), ("f-18-2mm", 6e8)):
        without, with_it = (
            timer.run(cases[name], count, "--variance-reduction", mode, "--no-report").efficiency()
            for mode, count in (("off", 1.5 * histories), ("auto", histories))
        )
        yield [name, f"{without:.0f}", f"{with_it:.0f}", f"{with_it / without:.2f}"]


def reading(timer: Timer) -> Rows:
    yield ["CT", "Processor time, s", "Peak memory, GB"]
    tank = timer.files.unpacked("tank")
    at_2_mm = {"spacing_mm": [2] * 3}
    point = {"type": "point", "particle": "photon", "energy_MeV": 1, "position_mm": [0, 0, 0]}
    for name, case in (
        ("abdomen, to 2 mm", {"phantom": {"ct": timer.files.unpacked("abdomen")} | at_2_mm}),
        ("tilted head, to 2 mm", {"phantom": {"ct": timer.files.unpacked("head")} | at_2_mm}),
        ("503³ tank", {"phantom": {"ct": tank}}),
        ("with its structure", {"phantom": {"ct": tank}, "structures": {"rtstruct": next(tank.glob("RS*"))}}),
    ):
        timing = timer.median("check", case | {"sources": [point], "histories": 1e6}, "--backend", "cpu")
        yield [name, f"{timing.processor_seconds:.1f}", f"{timing.peak_bytes / 1e9:.2f}"]


# Reading comes first, while this process is small: a child's peak memory is never below its parent's.
PARTS = {
    part.__name__: part for part in (reading, commands, study, brachytherapy, scan, metal, decays, reduction)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the voxgray program")
    parser.add_argument("files", type=Path, help="the folder of public files; see docs/validation.md")
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--repeats", type=int, default=3, help="of each command (default: 3)")
    parser.add_argument("--histories", type=float, default=1e12, help="the most for a run, to try the script")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        files = PublicFiles(arguments.files, Path(scratch))
        timer = Timer(arguments.program.resolve(), files, arguments.repeats, arguments.histories)
        for name in arguments.only or PARTS:
            rows = PARTS[name](timer)
            header = next(rows)
            print(f"\n## {name}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
