"""What every release stored still opens. tests/stored has the files; never change one."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from program import ROOT, ProgramTest, page_data, read_nrrd, record_of

STORED = sorted(path.parent for path in (ROOT / "tests/stored").glob("*/tally.bin"))
LATER_SETTINGS = {"photon_roulette": 1, "sealed_kerma": False}  # as they are in effect for earlier releases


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
            stored = {version(path.parent) for path in (ROOT / "tests/stored").rglob("tally.bin")}
            self.assertEqual(stored, set(range(1, version(out) + 1)))

    def test_inputs_run_and_records_keep_their_fields(self) -> None:
        for run in STORED:
            for case in (json.loads((run / "input.json").read_text()), record_of(run)["input"]):
                out = self.simulate(case, "--overwrite")
                self.assertLessEqual(set(fields(record_of(run))), set(fields(record_of(out))))
                self.voxgray("compare", run, out, "--accept", "noise")

    def test_linac_models_are_read(self) -> None:
        for run in (path.parent for path in (ROOT / "tests/stored").glob("*/linac.json")):
            clinic = {"name": "again", "linac": str(run / "linac.json")}
            stored = json.loads((run / "linac.json").read_text())
            self.write_input(clinic | {"reference": stored["reference"]})
            self.voxgray("commission", "in.json", "-o", run.name, "--uncertainty", "1%")
            again = json.loads((self.folder / run.name / "linac.json").read_text())
            # It is written in today's format, in which leaves say whether they harden the beam.
            stored["format_version"] = 2
            if "mlc" in stored:
                stored["mlc"].setdefault("hardens", False)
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
            done = self.voxgray("run", run / "input.json", *options, status=None)
            current = record_of(run)["voxgray_version"] in self.voxgray("--version").stdout
            self.assertEqual(done.returncode, 0 if current else 2, done.stderr)
            self.assertTrue(current or "transport differs" in done.stderr, done.stderr)


class FirstRelease(ProgramTest):
    """A run of every kind, as release 0.1.0 stored it. Some are of inputs that it got wrong."""

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/stored/0.1.0", self.folder, dirs_exist_ok=True)
        self.runs = sorted(path.parent for path in self.folder.glob("*/input.json"))
        self.assertEqual(len(self.runs), 10)

    def test_tallies_give_their_dose_again(self):
        for run in self.runs:
            with self.subTest(run.name):
                merged = self.folder / "merged" / run.name
                self.voxgray("merge", run, "-o", merged, "--input", run / "input.json")
                for name in ("dose.nrrd", "uncertainty.nrrd"):
                    np.testing.assert_allclose(
                        read_nrrd(merged / name)[1], read_nrrd(run / name)[1], rtol=1e-6
                    )
                if (run / "run.json").exists():
                    self.assertLessEqual(set(fields(record_of(run))), set(fields(record_of(merged))))

    def test_results_are_opened_by_the_other_commands(self):
        for run in self.runs:
            if (run / "run.json").exists():
                self.voxgray("convert", run, f"{run.name}.mha")

    def test_runs_are_not_extended_with_the_corrected_physics(self):
        for run in self.runs:
            with self.subTest(run.name):
                before = {path: path.read_bytes() for path in run.iterdir()}
                self.voxgray("run", run / "input.json", "-o", run, "--resume", "--histories", 1e6, status=2)
                self.assertEqual({path: path.read_bytes() for path in run.iterdir()}, before)
        self.refused("`voxgray merge` gives its dose", "run", "ct/input.json", "-o", "ct", "--resume")

    def test_a_merged_run_is_merged_again(self):
        given = ("--input", "time-points/input.json")
        self.voxgray("merge", "time-points", "-o", "once", *given)
        self.voxgray("merge", "once", "-o", "twice")
        stored, again = (read_nrrd(self.folder / name / "dose.nrrd")[1] for name in ("time-points", "twice"))
        np.testing.assert_allclose(again, stored, rtol=1e-6)

    def test_another_input_does_not_pass_for_the_runs(self):
        for run, other in (("ct", "metal"), ("time-points", "activity"), ("unfinished", "plan")):
            self.voxgray("merge", run, "-o", "out", "--input", f"{other}/input.json", status=2)

    def test_comparison_and_bench_records_keep_their_fields(self):
        commands = {
            "comparison.json": ("compare", "ct", "ct"),
            "gamma.json": ("compare", "plan", "plan", "--gamma", "3%,3mm"),
            "bench.json": ("bench", "--seconds", 0.01, "--backend", "cpu"),
        }
        for name, command in commands.items():
            self.voxgray(*command, "--json", name + ".new", status=None)
            stored, new = (json.loads((self.folder / file).read_text()) for file in (name, name + ".new"))
            self.assertLessEqual(set(fields(stored)), set(fields(new)))


def assert_same_dose(found: Path, stored: Path) -> None:
    for name in ("dose.nrrd", "uncertainty.nrrd"):
        np.testing.assert_array_equal(read_nrrd(found / name)[1], read_nrrd(stored / name)[1])


class LaterRelease(ProgramTest):
    """Runs made from the files of release 0.1.0's runs, which have moved since."""

    def copy_runs(self, release: str) -> list[Path]:
        shutil.copytree(ROOT / "tests/stored" / release, self.folder / release)
        return sorted(path.parent for path in (self.folder / release).glob("*/input.json"))

    def copy_files(self) -> Path:
        return shutil.copytree(ROOT / "tests/stored/0.1.0/files", self.folder / "0.1.0/files")

    def assert_same_result(self, merged: Path, run: Path) -> None:
        assert_same_dose(merged, run)
        for table in run.glob("*.csv"):
            self.assertEqual((merged / table.name).read_text(), table.read_text())
        self.assertLessEqual(set(fields(record_of(run))), set(fields(record_of(merged))))


class SecondRelease(LaterRelease):
    """Release 0.2.0 has today's transport, and wrote checkpoints of version 1."""

    def setUp(self):
        super().setUp()
        self.runs = self.copy_runs("0.2.0")
        self.assertEqual(len(self.runs), 5)

    def test_a_merge_reads_their_input_and_writes_a_tally_that_needs_none(self):
        files = self.copy_files()
        for run in self.runs:
            self.voxgray("merge", run, "-o", run / "once", "--input", run / "input.json", "--no-report")
        shutil.rmtree(files)
        for run in self.runs:
            with self.subTest(run.name):
                self.voxgray("merge", run / "once", "-o", run / "twice", "--no-report")
                self.assert_same_result(run / "twice", run if run.name != "unfinished" else run / "once")

    def test_without_their_files_the_remedy_is_named(self):
        run = self.folder / "0.2.0/plan"
        if Path(record_of(run)["input"]["phantom"]["ct"]).exists():
            self.skipTest("this is where the run was made")
        self.refused("give --input", "merge", run, "-o", "out")

    def test_they_resume_and_merge_with_new_runs(self):
        """A history's last bits may depend on the machine, so only the new ones are run twice."""
        files = self.copy_files()
        for run in self.runs:
            saved = (run / ("checkpoint.bin" if run.name == "unfinished" else "tally.bin")).read_bytes()
            done = int(re.findall(rb'"streams": \[\[1, 0, (\d+)', saved)[0])
            more = ("run", run / "input.json", "--backend", "cpu", "--no-report", "-o")
            shutil.copytree(run, run.with_suffix(".resumed"))
            self.voxgray(*more, run.with_suffix(".resumed"), "--resume", "--histories", done + 100)
            self.assertEqual(record_of(run.with_suffix(".resumed"))["resumed_histories"], done)
            self.voxgray(*more, run / "new", "--first-history", done, "--histories", 100)
        shutil.rmtree(files)
        for run in self.runs:
            if run.name == "time-points":  # new runs of decays have other settings, which it did not take on
                self.assertEqual(record_of(run.with_suffix(".resumed"))["settings"]["step_scattering"], 0.15)
                self.refused("made by voxgray 0.2.0", "merge", run / "new", run, "-o", run / "both")
                continue
            for order in ((run, run / "new"), (run / "new", run)):
                with self.subTest(order):
                    self.voxgray("merge", *order, "-o", run / "both", "--overwrite", "--no-report")
                    self.assert_same_result(run / "both", run.with_suffix(".resumed"))


class ThirdRelease(LaterRelease):
    """Release 0.3.0 wrote the first checkpoints of version 2."""

    def test_a_tally_alone_gives_its_result_again(self):
        (run,) = self.copy_runs("0.3.0")
        alone = shutil.copy(run / "tally.bin", self.folder)
        self.voxgray("merge", alone, "-o", "out")
        self.assert_same_result(self.folder / "out", run)
        merged, stored = record_of(self.folder / "out"), record_of(run)
        for key in ("phantom", "structures", "activity", "input"):
            self.assertEqual(merged[key], stored[key])
        self.assertEqual(merged["settings"], stored["settings"] | LATER_SETTINGS)

    def test_its_run_is_extended(self):
        (run,) = self.copy_runs("0.3.0")
        self.copy_files()
        self.voxgray(
            "run", run / "input.json", "-o", run, "--resume", "--histories", 2100, "--backend", "cpu"
        )
        self.assertEqual(record_of(run)["resumed_histories"], 2000)
        stored = record_of(ROOT / "tests/stored/0.3.0" / run.name)["settings"]
        self.assertEqual(record_of(run)["settings"], stored | LATER_SETTINGS)


class SeventhRelease(LaterRelease):
    """Release 0.7.0 began version 3 of checkpoints. Its run has parts, a radiobiology and figures."""

    def test_a_tally_alone_gives_its_result_again(self):
        (run,) = self.copy_runs("0.7.0")
        out = self.folder / "out"
        self.voxgray("merge", shutil.copy(run / "tally.bin", self.folder), "-o", out)
        self.assert_same_result(out, run)
        for name in ("dose_alpha", "dose_electron", "uncertainty_photon", "rbe_weighted", "bed", "eqd2"):
            found, stored = (read_nrrd(folder / f"{name}.nrrd")[1] for folder in (out, run))
            np.testing.assert_allclose(found, stored, rtol=1e-6)
        figures = page_data((out / "report.html").read_text())["figures"]
        self.assertEqual((len(figures["overlays"]), len(figures["curves"])), (1, 1))


class EighthRelease(LaterRelease):
    """Release 0.8.0 began to store what applicators displace. Its run has one, and a scanner."""

    def test_a_tally_alone_gives_its_result_again(self):
        (run,) = self.copy_runs("0.8.0")
        self.voxgray("merge", shutil.copy(run / "tally.bin", self.folder), "-o", "out")
        self.assert_same_result(self.folder / "out", run)
        self.voxgray("dvh", "out", run / "target.nii.gz", "-o", "dvh")
        self.assertEqual(*((folder / "dvh.csv").read_text() for folder in (self.folder / "dvh", run)))

    def test_its_input_runs(self):
        (run,) = self.copy_runs("0.8.0")
        self.voxgray("run", run / "input.json", "-o", "out", "--backend", "cpu", "--no-report")
        self.assertLessEqual(set(fields(record_of(run))), set(fields(record_of(self.folder / "out"))))
