"""What `voxgray run` writes, as other programs read it, and what it must never destroy."""

import json
import os
import pty
import resource
import select
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import nibabel
import numpy as np
from program import BINARY, HOT_SPOT_MM, HOT_SPOT_VOXEL, ProgramTest, read_nrrd, small_case

JOULE_PER_MEV = 1.602176634e-13
RESULTS = ["dose.nrrd", "report.html", "run.json", "tally.bin", "uncertainty.nrrd"]


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def nifti_hot_spot(path: Path) -> np.ndarray:
    """In LPS; NIfTI's own coordinates are RAS."""
    image = nibabel.load(path)
    voxel = np.unravel_index(image.get_fdata().argmax(), image.shape)
    return (image.affine @ [*voxel, 1])[:3] * [-1, -1, 1]


class Results(ProgramTest):
    def test_nibabel_finds_the_hot_spot(self) -> None:
        out = self.simulate(small_case(), "--format", "nii.gz,nrrd")
        np.testing.assert_allclose(nifti_hot_spot(out / "dose.nii.gz"), HOT_SPOT_MM)
        for name in ("dose", "uncertainty"):
            image = nibabel.load(out / f"{name}.nii.gz")
            self.assertEqual(image.get_data_dtype(), np.float32)
            self.assertEqual(image.header.get_xyzt_units()[0], "mm")
            np.testing.assert_allclose(image.get_qform(), image.affine, atol=1e-6)
            np.testing.assert_array_equal(image.get_fdata(), read_nrrd(out / f"{name}.nrrd")[1])

    def test_nrrd_and_metaimage_headers_place_the_grid(self) -> None:
        out = self.simulate(small_case(), "--format", "nrrd,mha")
        fields, dose = read_nrrd(out / "dose.nrrd")
        self.assertEqual(np.unravel_index(dose.argmax(), dose.shape), HOT_SPOT_VOXEL)
        self.assertEqual(fields["space"], "left-posterior-superior")
        self.assertEqual(fields["space directions"], "(1,0,0) (0,2.5,0) (0,0,3)")
        self.assertEqual(fields["space origin"], "(-10,20,100)")
        head, _, body = (out / "dose.mha").read_bytes().partition(b"ElementDataFile = LOCAL\n")
        for line in (
            "Offset = -10 20 100",
            "ElementSpacing = 1 2.5 3",
            "TransformMatrix = 1 0 0 0 1 0 0 0 1",
        ):
            self.assertIn(line, head.decode().splitlines())
        np.testing.assert_array_equal(np.frombuffer(body, "<f4"), dose.ravel(order="F"))

    def test_dose_times_mass_is_the_deposited_energy(self) -> None:
        out = self.simulate(small_case(), "--variance-reduction", "off")
        energy = json.loads((out / "run.json").read_text())["energy_MeV"]
        dose = read_nrrd(out / "dose.nrrd")[1]
        kilograms = np.array([1, 1, 1, 1, 1, 1.5, 1.5])[:, None, None] * 1 * 2.5 * 3 * 1e-6
        self.assertGreater(dose[5:].sum(), 0.01 * dose.sum())
        np.testing.assert_allclose((dose * kilograms).sum() / JOULE_PER_MEV, energy["deposited"], rtol=1e-6)
        np.testing.assert_allclose(
            [energy["emitted"], energy["deposited"] + energy["escaped"]], 0.4, rtol=1e-5
        )

    def test_record_and_summary_describe_the_volumes(self) -> None:
        options = ("--backend", "cpu", "--histories", "3e3", "--seed", 9)
        text = self.voxgray("run", self.write_input(small_case()), "-o", "a/b", *options).stdout
        out = self.folder / "a/b"
        self.assertEqual(sorted(contents(out)), RESULTS)
        record = json.loads((out / "run.json").read_text())
        self.assertEqual([record[key] for key in ("histories", "seed", "backend")], [3000, 9, "cpu"])
        self.assertEqual(record["dose_unit"], "Gy per history")
        self.assertEqual(f"voxgray {record['voxgray_version']}\n", self.voxgray("--version").stdout)
        self.assertEqual(list(record["seconds"]), ["setup", "transport", "output"])
        dose, uncertainty = read_nrrd(out / "dose.nrrd")[1], read_nrrd(out / "uncertainty.nrrd")[1]
        self.assertEqual(set(uncertainty[dose == 0]), {1})
        summary = record["summary"]
        self.assertEqual(summary["maximum_dose"], dose.max())
        self.assertEqual(tuple(summary["maximum_position_mm"]), HOT_SPOT_MM)
        self.assertAlmostEqual(summary["mean_uncertainty"], uncertainty[dose > dose.max() / 2].mean())
        for words in (f"{dose.max():.4g} Gy per history at (-6, 25, 112) mm", "Cutoffs", record["device"]):
            self.assertIn(words, text)

    def test_the_recorded_input_reproduces_the_run_on_other_threads(self) -> None:
        first = self.simulate(small_case(), "--histories", 5000, "--seed", 4, "--threads", 1)
        recorded = json.loads((first / "run.json").read_text())["input"]
        self.assertEqual(set(recorded["materials"]), {"water", "cortical_bone"})
        second = self.simulate(recorded, "--threads", 3, out="again")
        other = self.simulate(recorded, "--seed", 5, out="other")
        for name in ("dose.nrrd", "uncertainty.nrrd"):
            self.assertEqual(contents(first)[name], contents(second)[name])
            self.assertNotEqual(contents(first)[name], contents(other)[name])


@unittest.skipUnless(shutil.which("plastimatch"), "plastimatch is not installed")
class Plastimatch(ProgramTest):
    def test_finds_the_hot_spot_in_every_format(self) -> None:
        out = self.simulate(small_case(), "--format", "nrrd,nii.gz,mha")
        dose = read_nrrd(out / "dose.nrrd")[1]
        for extension in ("nrrd", "nii.gz", "mha"):
            # It cuts out the one voxel at the hot spot's coordinates.
            origin = " ".join(map(str, HOT_SPOT_MM))
            command = ["plastimatch", "resample", "--input", f"dose.{extension}", "--output", "spot.nii"]
            geometry = ["--origin", origin, "--dim", "1 1 1", "--spacing", "1 1 1", "--interpolation", "nn"]
            subprocess.run(command + geometry, cwd=out, check=True, capture_output=True)
            self.assertEqual(nibabel.load(out / "spot.nii").get_fdata().item(), dose.max(), extension)
            (out / "spot.nii").unlink()


class Safety(ProgramTest):
    ENDLESS = ("--backend", "cpu", "--threads", "1", "--histories", "1e14")

    def test_a_result_is_replaced_only_when_asked(self) -> None:
        out = self.simulate(small_case(), "--format", "mha")
        before = contents(out)
        self.refused("--overwrite", "run", "in.json", "-o", "out", *self.ENDLESS)
        self.assertEqual(contents(out), before)
        self.simulate(small_case(), "--overwrite")
        self.assertEqual(sorted(contents(out)), RESULTS)

    def test_an_unwritable_folder_is_found_before_transport(self) -> None:
        arguments = ("run", self.write_input(small_case()), *self.ENDLESS, "-o")
        self.refused("cannot make this folder", *arguments, "in.json/out")
        self.refused("cannot make this folder", *arguments, "in.json")
        # Permissions do not bind root, so root runs the program without that privilege.
        (self.folder / "locked").mkdir(mode=0o555)
        unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        command = [*unprivileged, BINARY, *arguments, "locked"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn("locked: cannot write to this folder: Permission denied", done.stderr)

    def test_a_full_disk_is_a_fault_that_keeps_the_earlier_result(self) -> None:
        def allow_small_files() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

        case = small_case()
        case["phantom"] |= {"size": [40, 40, 40], "spacing_mm": [0.1, 0.1, 0.1], "origin_mm": [-8, 23, 110]}
        before = contents(self.simulate(case))
        for extension in ("nrrd", "nii.gz", "mha"):
            options = ("--backend", "cpu", "--overwrite", "--no-checkpoint", "--format", extension)
            done = self.voxgray(
                "run", "in.json", "-o", "out", *options, status=3, preexec_fn=allow_small_files
            )
            self.assertIn(f"dose.{extension}", done.stderr)
            self.assertEqual(contents(self.folder / "out"), before)

    def interrupt(self, number: signal.Signals, *arguments: str) -> str:
        """Signals a run on a terminal once it shows progress; returns all that the terminal got."""
        terminal, device = pty.openpty()
        command = [BINARY, "run", "in.json", *self.ENDLESS, *arguments]
        with (
            subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=device) as process,
            os.fdopen(terminal, "rb", buffering=0) as screen,
        ):
            os.close(device)
            shown = b""
            try:
                while b" left" not in shown:
                    shown += screen.read(1000)
                process.send_signal(number)
                while b"\n" not in shown:
                    shown += screen.read(1000)
                self.assertEqual(process.wait(), -number)
            finally:
                process.kill()
        return shown.decode()

    def test_a_slow_phase_shows_on_a_terminal_unless_quiet(self) -> None:
        """Each input is a pipe, so reading it lasts until this test has seen enough."""
        runs = {}
        for name, flags in {"quiet": ["--quiet"], "loud": []}.items():
            os.mkfifo(self.folder / f"{name}.json")
            terminal, device = pty.openpty()
            self.addCleanup(os.close, terminal)
            self.addCleanup(os.close, device)
            command = [BINARY, "run", f"{name}.json", "-o", name, *flags]
            process = subprocess.Popen(command, cwd=self.folder, stdout=device, stderr=device)
            self.addCleanup(process.kill)
            runs[name] = (process, terminal, (self.folder / f"{name}.json").open("w"))

        def read_until(name: str, text: bytes) -> bytes:
            shown = b""
            while text not in shown:
                shown += os.read(runs[name][1], 1000)
            return shown

        read_until("loud", b"Reading the input\r")  # drawn, and then drawn again
        for _, _, pipe in runs.values():
            with pipe:
                json.dump(small_case(), pipe)
        self.assertIn(b"\r\x1b[KInput ", read_until("loud", b"Results"))  # the line was wiped first
        self.assertEqual([process.wait() for process, _, _ in runs.values()], [0, 0])
        self.assertEqual(select.select([runs["quiet"][1]], [], [], 0)[0], [])

    def test_interruption_leaves_nothing_half_written(self) -> None:
        before = contents(self.simulate(small_case()))
        shown = self.interrupt(signal.SIGINT, "-o", "out", "--overwrite", "--no-checkpoint")
        self.assertRegex(shown, r"0 %  \S+ histories/s  \d+ h \d+ min left")
        self.assertIn("interrupted; nothing was written", shown)
        self.assertEqual(contents(self.folder / "out"), before)
        self.interrupt(signal.SIGTERM, "-o", "new", "--no-checkpoint")
        self.assertFalse((self.folder / "new").exists())
