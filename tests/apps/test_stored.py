"""What every release stored still opens. tests/stored has a run of each format; never change one."""

import json
import re
import shutil
from collections.abc import Iterator
from typing import Any

import numpy as np
from program import ROOT, ProgramTest, read_nrrd, record_of

STORED = sorted(path.parent for path in (ROOT / "tests/stored").glob("*/tally.bin"))


def fields(value: Any, place: str = "") -> Iterator[str]:
    yield place
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fields(member, f"{place}.{key}")


class Stored(ProgramTest):
    def test_there_is_a_run_of_each_version(self) -> None:
        out = self.simulate(json.loads((STORED[0] / "input.json").read_text()))
        for version in (
            lambda run: record_of(run)["format_version"],
            lambda run: (run / "tally.bin").read_bytes()[14],
        ):
            self.assertEqual({version(run) for run in STORED}, set(range(1, version(out) + 1)))

    def test_inputs_run_and_records_keep_their_fields(self) -> None:
        for run in STORED:
            for case in (json.loads((run / "input.json").read_text()), record_of(run)["input"]):
                out = self.simulate(case, "--overwrite")
                self.assertLessEqual(set(fields(record_of(run))), set(fields(record_of(out))))
                self.voxgray("compare", run, out)

    def test_linac_models_are_read(self) -> None:
        for run in STORED:
            clinic = {"name": "again", "linac": str(run / "linac.json")}
            stored = json.loads((run / "linac.json").read_text())
            self.write_input(clinic | {"reference": stored["reference"]})
            self.voxgray("commission", "in.json", "-o", run.name, "--uncertainty", "1%")
            again = json.loads((self.folder / run.name / "linac.json").read_text())
            changed = {key for key, value in stored.items() if again[key] != value}
            self.assertEqual(changed, {"name", "photons_per_cm2_per_MU"})

    def test_tallies_give_their_dose_again(self) -> None:
        for run in STORED:
            self.voxgray("merge", run, "-o", run.name)
            for name in ("dose.nrrd", "uncertainty.nrrd"):
                np.testing.assert_allclose(
                    read_nrrd(self.folder / run.name / name)[1], read_nrrd(run / name)[1], rtol=1e-6
                )

    def test_runs_are_extended_unless_the_physics_was_corrected(self) -> None:
        for run in STORED:
            shutil.copytree(run, self.folder / run.name)
            options = ("-o", run.name, "--resume", "--histories", 1e4, "--backend", "cpu")
            done = self.voxgray("run", run / "input.json", *options, status=0 if run == STORED[-1] else None)
            self.assertTrue(done.returncode == 0 or re.search("transport differs", done.stderr), done.stderr)
