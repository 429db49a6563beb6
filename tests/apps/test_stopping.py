"""Runs that end at an uncertainty."""

import csv

import numpy as np
from program import Json, ProgramTest, read_nrrd, record_of, small_case
from scans import write_nifti


def glowing_case() -> Json:
    source = {"type": "box", "particle": "electron", "energy_MeV": 0.05}
    return small_case() | {
        "sources": [source | {"min_mm": [-10.5, 18.75, 98.5], "max_mm": [-3.5, 41.25, 116.5]}]
    }


class Stopping(ProgramTest):
    def test_the_run_ends_soon_after_its_target_whatever_the_threads(self) -> None:
        records = [
            record_of(self.simulate(glowing_case(), "--uncertainty", "5%", "--threads", n, "--overwrite"))
            for n in (1, 3)
        ]
        self.assertEqual(records[0]["histories"], records[1]["histories"])
        self.assertEqual(records[0]["ended_by"], "uncertainty")
        reached = records[0]["target"]["reached"]
        self.assertAlmostEqual(reached, records[0]["summary"]["mean_uncertainty"], delta=1e-6)
        self.assertTrue(0.046 < reached <= 0.05, reached)

    def test_histories_limit_it_with_a_warning(self) -> None:
        options = ("--uncertainty", "0.1%", "--histories", 20_000)
        done = self.voxgray("run", self.write_input(glowing_case()), "-o", "out", *options)
        self.assertIn("short of its target", done.stderr)
        self.assertEqual(record_of(self.folder / "out")["ended_by"], "histories")

    def test_targets_in_a_structure(self) -> None:
        mask = np.zeros((7, 9, 6))
        mask[:2, :3] = 1
        write_nifti(self.folder / "mask.nii", mask, (-10, 20, 100), np.diag([1, 2.5, 3]))
        case = glowing_case() | {"structures": {"masks": [{"name": "Spot", "image": "mask.nii"}]}}
        out = self.simulate(case, "--uncertainty", "1%", "--of-mean", "Spot")
        (row,) = csv.DictReader((out / "structures.csv").read_text().splitlines())
        self.assertTrue(0.009 < float(row["mean_relative_uncertainty"]) <= 0.01, row)
        self.simulate(case, "--uncertainty", "4%", "--in", "Spot", "--resume")
        self.assertTrue(0.036 < read_nrrd(out / "uncertainty.nrrd")[1][:2, :3].mean() <= 0.04)
        self.refused(
            'did you mean "Spot"', "run", "in.json", "-o", "x", "--uncertainty", "1%", "--in", "spot"
        )

    def test_the_uncertainty_still_matches_the_spread_over_seeds(self) -> None:
        seeds, doses, variances = 30, [], []
        for seed in range(seeds):
            out = self.simulate(
                glowing_case(), "--uncertainty", "10%", "--seed", seed, "--overwrite", "--no-report"
            )
            doses.append(read_nrrd(out / "dose.nrrd")[1])
            variances.append((doses[-1] * read_nrrd(out / "uncertainty.nrrd")[1]) ** 2)
        ratio = np.sqrt(np.mean(np.var(doses, axis=0, ddof=1) / np.mean(variances, axis=0)))
        print(f"spread over reported: {ratio:.4f}")
        self.assertAlmostEqual(ratio, 1, delta=4 / np.sqrt(2 * (seeds - 1) * doses[0].size))
