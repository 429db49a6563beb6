"""Plans and phase spaces beside other sources: the sum, its record, and what is refused."""

import unittest

import numpy as np
import pydicom
from beams import ideal_linac, parallel_photons, static_beam, write_iaea, write_plan
from brachy_plans import write_brachy_plan
from program import BACKEND, Json, ProgramTest, read_nrrd, record_of
from scans import item

OTHER_UID = "1.2.3.10"
RECORDED = 60_000  # original histories of the phase space, half of which left a photon
PLAN = {"type": "plan", "file": "A.dcm", "linac": ideal_linac(), "placement": {}}
# It enters from the side, so that each source has voxels of its own, and some are shared.
OTHER_PLAN = PLAN | {"file": "B.dcm"}
PHASE_SPACE = {"type": "phase_space", "file": "a.IAEAheader"}
BEAM = {
    "type": "beam",
    "particle": "photon",
    "energy_MeV": 2,
    "position_mm": [-50, 0, 0],
    "direction": [1, 0, 0],
    "field_mm": [20, 20],
}
ROUND_BEAM = {key: value for key, value in BEAM.items() if key != "field_mm"} | {"field_diameter_mm": 20}
SCANNER = {
    "type": "scanner",
    "path": "axial",
    "energy_MeV": 0.1,
    "source_distance_mm": 500,
    "fan_mm": 30,
    "collimation_mm": 10,
    "isocentre_mm": [0, 0, 20],
}
SEED = {
    "type": "sealed",
    "model": "ir192-mbdca-generic",
    "position_mm": [-20, -20, -20],
    "direction": [0, 0, 1],
}
SEED |= {"strength": {"decays": 5e12}}
POINT = {"type": "point", "nuclide": "Y-90", "position_mm": [20, 20, 20]}


def case_of(*sources: Json, histories: int = 30_000) -> Json:
    phantom = {"size": [3] * 3, "spacing_mm": [20] * 3, "origin_mm": [-20] * 3, "material": "water"}
    return {"phantom": phantom, "sources": sources, "histories": histories}


def with_particles(source: Json, particles: float) -> Json:
    return source | {"strength": {"particles": particles}}


class MixtureTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        write_plan(self.folder / "A.dcm", [static_beam()])
        sideways = static_beam()
        sideways.ControlPointSequence[0].GantryAngle = 90
        write_plan(self.folder / "B.dcm", [sideways], {1: 40}, SOPInstanceUID=OTHER_UID)
        write_iaea(self.folder / "a.IAEAheader", parallel_photons(RECORDED // 2, side=18), RECORDED, z=-40)

    def run_case(self, case: Json, *options: object, out: str = "out") -> Json:
        arguments = ("-o", out, "--backend", BACKEND, "--overwrite", "--no-report", "--quiet", *options)
        self.voxgray("run", self.write_input(case), *arguments)
        return record_of(self.folder / out)

    def dose_and_variance(self, case: Json, seed: int) -> np.ndarray:
        self.run_case(case, "--seed", seed)
        dose, relative = (read_nrrd(self.folder / f"out/{name}.nrrd")[1] for name in ("dose", "uncertainty"))
        return np.array([dose, (dose * relative) ** 2])

    def refuses(self, message: str, case: Json) -> None:
        self.refused(message, "check", self.write_input(case))


class Sums(MixtureTest):
    def assert_is_sum(self, *sources: Json, shares: tuple[float, float] = (1, 1)) -> None:
        """In the voxels where either part is precise, so that a wrong share of a tenth would show."""
        mixed, variance = self.dose_and_variance(case_of(*sources), seed=1)
        expected, precise = np.zeros_like(mixed), np.zeros(mixed.shape, bool)
        parts = []
        for seed, (source, share) in enumerate(zip(sources, shares, strict=True), start=2):
            dose, own_variance = self.dose_and_variance(case_of(source), seed)
            parts.append(share * dose)
            expected += share * dose
            variance += share**2 * own_variance
            precise |= own_variance < (0.05 * dose) ** 2
        sigma = np.sqrt(variance)
        self.assertLess(np.abs((mixed - expected)[precise] / sigma[precise]).max(), 4)
        for part in parts:
            self.assertGreater((part[precise] / sigma[precise]).max(), 12)

    def test_a_plan_and_a_beam(self) -> None:
        self.assert_is_sum(PLAN, with_particles(BEAM, 1.5e12))

    def test_a_scanner_and_a_round_beam(self) -> None:
        self.assert_is_sum(with_particles(SCANNER, 1e13), with_particles(ROUND_BEAM, 1e12))

    def test_a_sealed_source_and_a_plan(self) -> None:
        self.assert_is_sum(SEED, PLAN)

    def test_two_plans(self) -> None:
        self.assert_is_sum(PLAN, OTHER_PLAN)

    def test_a_phase_space_and_a_plan(self) -> None:
        self.assert_is_sum(with_particles(PHASE_SPACE, 6e12), PLAN)

    def test_a_phase_space_and_a_nuclide_by_weight(self) -> None:
        self.assert_is_sum(PHASE_SPACE | {"weight": 9}, POINT, shares=(0.9, 0.1))


class SameBits(MixtureTest):
    def test_after_resuming_or_merging_and_from_the_resolved_input(self) -> None:
        write_brachy_plan(self.folder / "hdr.dcm")
        others = (PHASE_SPACE, 4e12), (BEAM, 1e12), (ROUND_BEAM, 1e12), (SCANNER, 1e12)
        sources = [
            PLAN,
            *(with_particles(*each) for each in others),
            SEED,
            {"type": "plan", "file": "hdr.dcm"},
        ]
        case = case_of(*sources, histories=3000)
        resolved = self.run_case(case, out="whole")["input"]
        self.run_case(case, "--histories", 1100, out="first")
        self.run_case(case, "--histories", 1900, "--first-history", 1100, out="second")
        self.voxgray("merge", "first", "second", "-o", "merged", "--no-report")
        self.voxgray("run", "in.json", "-o", "first", "--backend", BACKEND, "--resume", "--no-report")
        self.run_case(resolved, out="again")
        for name in ("dose.nrrd", "uncertainty.nrrd"):
            whole = (self.folder / "whole" / name).read_bytes()
            for folder in ("merged", "first", "again"):
                self.assertEqual((self.folder / folder / name).read_bytes(), whole, folder)
        self.assertEqual(*(record_of(self.folder / name)["sources"] for name in ("merged", "whole")))

        self.run_case(case, "--seed", 2, out="reseeded")
        self.refused("whatever their seeds", "merge", "whole", "reseeded", "-o", "twice")


class Records(MixtureTest):
    def rtdose(self, *sources: Json) -> tuple[str, list[str]]:
        self.run_case(case_of(*sources, histories=200), "--format", "dcm")
        dose = pydicom.dcmread(self.folder / "out/dose.dcm")
        return dose.DoseSummationType, [
            plan.ReferencedSOPInstanceUID for plan in dose.ReferencedRTPlanSequence
        ]

    def test_each_source_is_described_and_none_as_the_whole(self) -> None:
        alone = self.run_case(case_of(PLAN, histories=200))
        self.assertNotIn("sources", alone)
        particles = alone["source_particles"]
        others = with_particles(BEAM, particles), with_particles(PHASE_SPACE, 2 * particles)
        record = self.run_case(case_of(PLAN, *others, histories=200))
        self.assertEqual(record["source_particles"], 4 * particles)
        self.assertEqual([source["share"] for source in record["sources"]], [0.25, 0.25, 0.5])
        self.assertEqual(record["sources"][0]["plan"], alone["plan"])
        self.assertEqual(record["sources"][2]["phase_space"]["particles"], RECORDED // 2)
        self.assertFalse({"plan", "phase_space"} & record.keys())
        self.assertEqual(record["notice"], alone["notice"])
        self.assertIn("a source that is no plan counts once", "".join(record["warnings"]))
        self.assertIn("for 5 fractions of sources[0]", self.voxgray("check", "in.json").stdout)

    def test_a_source_that_is_hardly_sampled_is_named(self) -> None:
        for weight, histories, warned in ((1e-4, 1e5, True), (1e-4, 1e7, False), (1, 10, False)):
            case = case_of(BEAM, POINT | {"weight": weight}, histories=int(histories))
            said = self.voxgray("check", self.write_input(case)).stderr
            self.assertEqual("sources[1] gets only one history in 1e+04" in said, warned, said)
            self.assertEqual(said != "", warned)

    def test_an_rtdose_names_plans_only_if_the_dose_is_theirs(self) -> None:
        self.assertEqual(self.rtdose(PLAN), ("PLAN", ["1.2.3.9"]))
        self.assertEqual(self.rtdose(PLAN, OTHER_PLAN), ("MULTI_PLAN", ["1.2.3.9", OTHER_UID]))
        once = {"dose_per": "fraction"}
        for sources in ((PLAN, with_particles(BEAM, 1e12)), (PLAN | once, OTHER_PLAN | once), (PLAN, PLAN)):
            self.assertFalse({"1.2.3.9", OTHER_UID} & set(self.rtdose(*sources)[1]))
        self.assertIn("which count twice", "".join(record_of(self.folder / "out")["warnings"]))

    def test_a_mixture_is_not_compared_as_the_dose_of_its_plan(self) -> None:
        self.run_case(case_of(PLAN, histories=200), "--format", "dcm", out="plan")
        self.run_case(case_of(PLAN, with_particles(BEAM, 1), histories=200))
        done = self.voxgray("compare", "plan/dose.dcm", "out", status=None)
        self.assertIn("a mixture of sources", done.stdout + done.stderr)


class Refusals(MixtureTest):
    def test_units_must_agree(self) -> None:
        rate = POINT | {"strength": {"activity_Bq": 1e6}}
        self.refuses("sources[1] gives Gy/s, but sources[0] gives Gy;", case_of(PLAN, rate))
        self.refuses("sources[1] gives Gy, but sources[0] gives Gy per history;", case_of(BEAM, PLAN))
        self.refuses("sources[2] gives Gy per history, but sources[0]", case_of(PLAN, PLAN, PHASE_SPACE))

    def test_plans_must_agree_in_period_and_bolus(self) -> None:
        message = "sources[1] gives the dose of one fraction, but sources[0] that of all its fractions"
        self.refuses(message, case_of(PLAN, OTHER_PLAN | {"dose_per": "fraction"}))
        bolus = static_beam(NumberOfBoli=1, ReferencedBolusSequence=[item(ReferencedROINumber=3)])
        write_plan(self.folder / "B.dcm", [bolus], SOPInstanceUID=OTHER_UID)
        case = case_of(PLAN, OTHER_PLAN | {"bolus": "in_phantom"})
        self.refuses("sources[1] differs from sources[0] in its beams' bolus", case)

    def test_a_phase_space_limits_the_histories(self) -> None:
        message = f"sources[1] has {RECORDED} original histories"
        self.refuses(message, case_of(BEAM, PHASE_SPACE, histories=RECORDED + 1))
        self.voxgray("check", self.write_input(case_of(BEAM, PHASE_SPACE, histories=RECORDED)))

    def test_fluence_takes_one_plan(self) -> None:
        self.refused("expected one plan", "fluence", self.write_input(case_of(PLAN, PLAN)), "-o", "f.nrrd")


if __name__ == "__main__":
    unittest.main()
