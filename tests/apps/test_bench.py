"""The bench command. Its figures are the machine's, so only their consistency is tested."""

import json

from program import ProgramTest


class Bench(ProgramTest):
    def test_times_every_case_and_keeps_an_earlier_record(self) -> None:
        options = ["--backend", "cpu", "--seconds", "0.05", "--json", "bench.json"]
        table = self.voxgray("bench", *options).stdout
        timings = json.loads((self.folder / "bench.json").read_text())["timings"]
        analogue = [timing["case"] for timing in timings if timing["variance_reduction"] == "off"]
        self.assertEqual(analogue, ["photon-6mv", "electron-20mev", "photon-60kev", "photon-6mv-implant"])
        self.assertEqual(len(timings), 7)
        for timing in timings:
            self.assertIn(timing["case"], table)
            self.assertAlmostEqual(
                timing["histories_per_second"] * timing["seconds"] / timing["histories"], 1
            )
            self.assertGreater(timing["memory_bytes"], 180**3)
            self.assertIsNone(timing["efficiency_per_second"], "so short a run is too noisy")
        self.assertIn("bench.json", self.voxgray("bench", *options, status=2).stderr)

    def test_refuses_an_absurd_time(self) -> None:
        for seconds in ("0", "1e9", "nan"):
            self.assertIn("--seconds", self.voxgray("bench", "--seconds", seconds, status=2).stderr)
