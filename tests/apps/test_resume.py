"""A run that is stopped, killed, extended, merged or spread over ranks ends with the same bits."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from program import BACKEND, BINARY, ProgramTest, read_nrrd, record_of, small_case

HISTORIES = 300_000 if BACKEND == "cpu" else 200_000_000
RUN = ("run", "in.json", "--backend", BACKEND, "--quiet", "--no-report")
MPIRUN = (
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--host",
    "localhost:3",
    "--mca",
    "btl",
    "self,vader",
)


def volumes(folder: Path) -> list[bytes]:
    return [(folder / name).read_bytes() for name in ("dose.nrrd", "uncertainty.nrrd")]


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


class SavedRunTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_input(small_case() | {"histories": HISTORIES})

    def finish(self, out: str, *options: object) -> Path:
        self.voxgray(*RUN, "-o", out, *options)
        return self.folder / out

    def start(self, *options: object, launcher: tuple[str, ...] = ()) -> subprocess.Popen[str]:
        command = [*launcher, BINARY, *RUN, "-o", "out", "--checkpoint-every", "0s", *map(str, options)]
        process = self.enterContext(
            subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        )
        self.addCleanup(process.terminate)
        return process

    def await_checkpoint(self, process: subprocess.Popen[str]) -> None:
        while not (self.folder / "out/checkpoint.bin").exists():
            self.assertIsNone(process.poll())
            time.sleep(0.005)


class Resume(SavedRunTest):
    def test_killed_at_twenty_moments(self) -> None:
        """The moments span set-up, transport and saving. The run cannot end, so each kill meets it."""
        seconds = record_of(self.finish("probe", "--histories", 1))["seconds"]["setup"]
        moments = random.Random(1)
        for kill in range(20):
            process = self.start("--resume", "--histories", "1e14", "--threads", 1)
            if kill == 10:
                self.await_checkpoint(process)
            time.sleep(moments.uniform(0.5 * seconds, seconds + 0.3))
            process.kill()
            self.assertEqual(process.wait(), -signal.SIGKILL)
        saved = record_of(self.finish("out", "--resume", "--histories", "1e14", "--time-limit", "0s"))
        self.assertGreater(saved["resumed_histories"], 0)
        self.assertEqual(
            volumes(self.folder / "out"), volumes(self.finish("whole", "--histories", saved["histories"]))
        )
        self.assertEqual(len(list((self.folder / "out").iterdir())), 4, "nothing is left of the killed runs")

    def test_a_signal_saves(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start("--histories", "1e14")
            self.await_checkpoint(process)
            process.send_signal(number)
            message = process.communicate()[1]
            self.assertEqual(process.returncode, -number)
            self.refused("--resume", *RUN, "-o", "out")
            saved = record_of(self.finish("out", "--resume", "--histories", "1e14", "--time-limit", "0s"))
            self.assertIn(f"{saved['resumed_histories']} histories are saved", message)
            self.assertEqual(saved["ended_by"], "time_limit")
            shutil.rmtree(self.folder / "out")

    def test_a_finished_run_is_extended(self) -> None:
        self.finish("out", "--histories", 777)
        self.assertEqual(volumes(self.finish("out", "--resume")), volumes(self.finish("whole")))
        self.assertEqual(record_of(self.folder / "out")["resumed_histories"], 777)

    def test_another_run_is_refused_and_nothing_is_lost(self) -> None:
        before = contents(self.finish("out", "--histories", 777))
        resume = (*RUN, "-o", "out", "--resume")
        self.refused("its seed is 1, not 2", *resume, "--seed", 2)
        self.refused("777 histories already", *resume, "--histories", 5)
        case = small_case()
        case["phantom"]["shapes"][0]["density_g_cm3"] = 1.500001
        self.write_input(case)
        self.refused("another problem", *resume)
        self.assertEqual(contents(self.folder / "out"), before)

    def test_a_damaged_checkpoint_is_refused(self) -> None:
        tally = self.finish("out", "--histories", 777) / "tally.bin"
        whole, places = tally.read_bytes(), random.Random(2)
        damaged = [whole[: len(whole) // 2], whole + b"\0", b""]
        for at in places.sample(range(len(whole)), 12):
            damaged.append(whole[:at] + bytes([whole[at] ^ 1 << places.randrange(8)]) + whole[at + 1 :])
        for data in damaged:
            tally.write_bytes(data)
            self.refused("damaged", *RUN, "-o", "out", "--resume")
            self.assertEqual(tally.read_bytes(), data)

    def test_a_full_disk_keeps_the_result_and_the_checkpoint(self) -> None:
        def allow_small_files() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

        self.finish("out", "--histories", 777)
        process = self.start("--resume", "--histories", "1e14")
        self.await_checkpoint(process)
        process.terminate()
        process.wait()
        before = contents(self.folder / "out")
        endless = ("-o", "out", "--resume", "--histories", "1e14", "--checkpoint-every", "0s")
        self.assertIn(
            "checkpoint.bin", self.voxgray(*RUN, *endless, status=3, preexec_fn=allow_small_files).stderr
        )
        self.assertEqual(contents(self.folder / "out"), before)


class Merge(SavedRunTest):
    def test_parts_of_one_seed_give_the_whole(self) -> None:
        for first, count in ((0, 100), (100, 3000), (3100, 1900)):
            self.finish(f"p{first}", "--first-history", first, "--histories", count)
        self.voxgray("merge", "p3100", "p0", "p100", "-o", "out")
        self.assertEqual(volumes(self.folder / "out"), volumes(self.finish("whole", "--histories", 5000)))
        self.assertEqual(
            record_of(self.folder / "out")["streams"], [{"seed": 1, "first_history": 0, "histories": 5000}]
        )

    def test_seeds_are_weighted_by_their_histories(self) -> None:
        doses = [
            read_nrrd(self.finish(f"s{n}", "--seed", n, "--histories", n) / "dose.nrrd")[1]
            for n in (1000, 3000)
        ]
        self.voxgray("merge", "s1000", "s3000", "-o", "out")
        np.testing.assert_allclose(
            read_nrrd(self.folder / "out/dose.nrrd")[1], (doses[0] + 3 * doses[1]) / 4, rtol=1e-6
        )
        self.refused("both hold history 0 of seed 1000", "merge", "out", "s1000", "-o", "again")

    def test_history_numbers_go_past_32_bits(self) -> None:
        low, high = (self.finish(f"p{n}", "--first-history", n, "--histories", 100) for n in (0, 2**32))
        self.assertNotEqual(volumes(low), volumes(high))

    def test_other_problems_and_shared_histories_are_refused(self) -> None:
        self.finish("a", "--histories", 100)
        self.finish("b", "--histories", 100, "--first-history", 99)
        self.refused("both hold history 99 of seed 1", "merge", "a", "b", "-o", "out")
        self.write_input(small_case() | {"dose_to": "water"})
        self.finish("c", "--seed", 2)
        self.refused("another problem", "merge", "a", "c", "-o", "out")
        self.assertFalse((self.folder / "out").exists())


def has_mpi() -> bool:
    devices = subprocess.run([BINARY, "devices"], capture_output=True, text=True, check=True).stdout
    return bool(shutil.which("mpirun")) and devices.split("MPI")[1].strip() == "usable"


@unittest.skipUnless(has_mpi(), "there is no MPI")
class Mpi(SavedRunTest):
    def test_any_number_of_ranks_gives_the_same_bits(self) -> None:
        for rule in ((), ("--uncertainty", "0.2%")):
            whole = self.finish("whole", "--overwrite", *rule)
            for ranks in (1, 2, 3):
                process = self.start("--overwrite", *rule, launcher=(*MPIRUN, "-n", str(ranks)))
                self.assertEqual(process.wait(), 0)
                self.assertEqual(record_of(self.folder / "out")["ranks"], ranks)
                self.assertEqual(volumes(self.folder / "out"), volumes(whole))

    def test_a_rank_that_dies_ends_all_and_leaves_the_checkpoint(self) -> None:
        process = self.start("--histories", "1e14", launcher=(*MPIRUN, "-n", "2"))
        self.await_checkpoint(process)
        ranks = subprocess.run(
            ["pgrep", "-P", str(process.pid)], capture_output=True, check=True
        ).stdout.split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        self.assertRegex(process.communicate()[1], r"rank \d .* signal 9")
        self.assertNotEqual(process.returncode, 0)
        saved = record_of(self.finish("out", "--resume", "--histories", "1e14", "--time-limit", "0s"))
        self.assertGreater(saved["resumed_histories"], 0)
        self.assertEqual(
            volumes(self.folder / "out"), volumes(self.finish("whole", "--histories", saved["histories"]))
        )

    def test_bad_input_ends_all_ranks_with_its_message(self) -> None:
        process = self.start("--histories", "none", launcher=(*MPIRUN, "-n", "2"))
        self.assertIn("--histories", process.communicate()[1])
        self.assertEqual(process.returncode, 2)
