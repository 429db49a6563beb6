"""RTPLANs of brachytherapy, against the same sources written out by hand."""

import os
import unittest
from pathlib import Path

import numpy as np
import pydicom
from brachy_plans import IODINE, IRIDIUM, PLAN_UID, channel, write_brachy_plan
from dicom_items import item
from program import Json, ProgramTest, read_nrrd, record_of
from scans import write_series

TANK = {"size": [15, 15, 15], "spacing_mm": [2, 2, 2], "origin_mm": [-14, -14, -14], "material": "water"}
SAMPLES = os.environ.get("VOXGRAY_SAMPLE_FILES")
PERMANENT = {
    "source": IODINE,
    "strength": 0.5,
    "BrachyTreatmentType": "LDR",
    "BrachyTreatmentTechnique": "PERMANENT",
}


def planned(**keys: object) -> Json:
    return {"phantom": TANK, "sources": [{"type": "plan", "file": "RP.dcm"} | keys], "histories": 3e5}


class BrachyTest(ProgramTest):
    def plan(self, *channels: pydicom.Dataset, **keys: object) -> None:
        write_brachy_plan(self.folder / "RP.dcm", channels, **keys)

    def run_of(self, case: Json) -> tuple[np.ndarray, np.ndarray]:
        out = self.simulate(case, "--overwrite")
        return read_nrrd(out / "dose.nrrd")[1], read_nrrd(out / "uncertainty.nrrd")[1]

    def decays(self, **keys: object) -> float:
        return record_of(self.simulate(planned(**keys) | {"histories": 1}, "--overwrite"))["source_particles"]

    def assert_as_sources(self, case: Json, model: str, sources: list[Json]) -> None:
        by_hand = case | {
            "sources": [{"type": "sealed", "model": model} | each for each in sources],
            "seed": 2,
        }
        (dose, noise), (expected, its_noise) = self.run_of(case), self.run_of(by_hand)
        sharp = (noise < 0.1) & (its_noise < 0.1)
        deviations = (dose - expected)[sharp] / np.hypot(dose * noise, expected * its_noise)[sharp]
        self.assertGreater(deviations.size, 500)
        self.assertLess(abs(deviations).max(), 5)
        self.assertAlmostEqual(dose[sharp].sum() / expected[sharp].sum(), 1, delta=0.02)

    def fault(self, cause: str, case: Json | None = None) -> None:
        self.refused(cause, "check", self.write_input(case or planned()))


class AfterloadedPlans(BrachyTest):
    def test_each_dwell_has_its_time_and_points_to_the_tip(self) -> None:
        self.plan()
        dwells = [
            {
                "position_mm": [x, 0, 1],
                "direction": [1, 0, 0],
                "strength": {"air_kerma_U": 40_000, "duration_s": 2 * seconds},
            }
            for x, seconds in ((3, 10), (-3, 30))
        ]
        self.assert_as_sources(planned(placement={"shift_mm": [0, 0, 1]}), "ir192-gammamed-plus", dwells)

    def test_fractions_pulses_and_decay_scale_the_dose(self) -> None:
        self.plan()
        whole = self.decays()
        self.assertAlmostEqual(self.decays(dose_per="fraction") / whole, 0.5)
        self.assertAlmostEqual(self.decays(decay_days=73.83) / whole, 0.5, delta=1e-3)
        self.plan(channel([((3, 0, 0), 10), ((-3, 0, 0), 30)], NumberOfPulses=7), BrachyTreatmentType="PDR")
        self.fault("tell of no single one")
        self.assertAlmostEqual(self.decays(model="ir192-gammamed-plus") / whole, 7)

    def test_weights_that_begin_anew_or_are_in_per_cent_give_the_same(self) -> None:
        self.plan()
        expected = self.run_of(planned() | {"histories": 1000})[0]
        for weights, final in (((0, 10, 0, 30), 40), ((0, 25, 25, 100), 100)):
            own = channel([((3, 0, 0), 10), ((-3, 0, 0), 30)], FinalCumulativeTimeWeight=final)
            for point, weight in zip(own.BrachyControlPointSequence, weights, strict=True):
                point.CumulativeTimeWeight = weight
            self.plan(own)
            np.testing.assert_allclose(self.run_of(planned() | {"histories": 1000})[0], expected, rtol=1e-6)

    def test_a_long_treatment_must_say_whether_its_time_allows_for_decay(self) -> None:
        self.plan(channel([((3, 0, 0), 3 * 86400), ((-3, 0, 0), 4 * 86400)]), strength=10)
        self.fault("decay_in_treatment")
        exponent = np.log(2) * 7 / 73.83
        ratio = self.decays(decay_in_treatment=True) / self.decays(decay_in_treatment=False)
        self.assertAlmostEqual(ratio, -np.expm1(-exponent) / exponent, places=4)

    def test_a_placement_takes_the_applicators_along(self) -> None:
        self.plan()
        rod = {"shape": "cylinder", "z_mm": [-3, 3], "radius_mm": 2, "material": "pmma"}
        applicators = [{"model": {"solids": [rod]}, "position_mm": [0, 6, 0], "direction": [0, 0, 1]}]
        dose = self.run_of(planned(applicators=applicators, placement={"shift_mm": [0, 0, 8]}))[0]
        self.assertEqual((dose[7, 10, 11] > 0, dose[7, 10, 7] > 0), (False, True))

    def test_an_unused_channel_needs_no_positions(self) -> None:
        self.plan()
        expected = self.decays()
        unused = item(ChannelTotalTime=0, BrachyControlPointSequence=[item(ControlPointRelativePosition=0)])
        self.plan(channel([((3, 0, 0), 10), ((-3, 0, 0), 30)]), unused)
        self.assertEqual(self.decays(), expected)

    def test_the_afterloaders_name_counts_only_if_the_sources_tells_nothing(self) -> None:
        machine = {"TreatmentMachineSequence": [item(ManufacturerModelName="GammaMedPlus iX")]}
        for name, model in (
            ("Ir-192 HDR", "ir192-gammamed-plus"),
            ("MBDCA-WG Ir-192", "ir192-mbdca-generic"),
        ):
            self.plan(source={"SourceIsotopeName": name}, **machine)
            self.assertIn(model, self.voxgray("check", self.write_input(planned())).stdout)
        self.plan(source={"SourceModelID": "GammaMed 12i"}, **machine)
        self.fault("GammaMed 12i")

    def test_its_rtdose_refers_to_the_plan(self) -> None:
        self.plan()
        dose = pydicom.dcmread(self.simulate(planned() | {"histories": 100}, "--format", "dcm") / "dose.dcm")
        self.assertEqual((dose.DoseUnits, dose.DoseSummationType), ("GY", "PLAN"))
        self.assertEqual(dose.TissueHeterogeneityCorrection, "IMAGE")
        self.assertEqual(dose.ReferencedRTPlanSequence[0].ReferencedSOPInstanceUID, PLAN_UID)

    def test_faults_name_their_cause(self) -> None:
        two = [((3, 0, 0), 10), ((-3, 0, 0), 30)]
        shielded = channel(two, ChannelShieldSequence=[item(ChannelShieldNumber=1)])
        for channels, keys, cause in (
            ([], {"source": {"SourceIsotopeName": "Flexisource"}}, "Flexisource"),
            ([], {"source": IRIDIUM | {"SourceIsotopeHalfLife": 1925}}, "half-life of 1925 days"),
            ([], {"source": IRIDIUM | {"SourceStrengthUnits": "DOSE_RATE_WATER"}}, "beta particles"),
            ([], {"strength": 0}, "ReferenceAirKermaRate"),
            ([], {"fractions": None}, "NumberOfFractionsPlanned"),
            ([channel([((90, 0, 0), 10), ((0, 0, 0), 5)])], {}, "outside the phantom"),
            ([channel(two[:1])], {}, "sources[0].direction"),
            ([channel(two, FinalCumulativeTimeWeight=50)], {}, "FinalCumulativeTimeWeight"),
            ([channel(two, NumberOfControlPoints=6)], {}, "a dwell is lost"),
            ([shielded], {}, "missing_shield"),
        ):
            self.plan(*channels, **keys)
            self.fault(cause)
        self.fault("brachytherapy", planned(linac="generic"))

    def test_it_must_be_of_the_ct(self) -> None:
        numbers = np.full((12, 12, 12), -1000)
        numbers[2:10, 2:10, 2:10] = 0
        write_series(self.folder / "ct", numbers, [(-55, -55, 10 * k - 55) for k in range(12)], (10, 10))
        case = planned() | {"phantom": {"ct": "ct"}}
        for elements, cause in (
            ({"FrameOfReferenceUID": "1.2.99"}, "placement"),
            ({"PatientID": "x"}, "other_patient"),
        ):
            self.plan(**elements)
            self.fault(cause, case)


class PermanentImplants(BrachyTest):
    def test_each_seed_gives_all_its_decay_once(self) -> None:
        needle = channel([((2, 0, 5), 1), ((2, 0, 0), 0), ((2, 0, -5), 1)])
        self.plan(needle, channel([((-4, 5, 0), 1), ((-4, -5, 0), 1)]), **PERMANENT)
        poses = [
            ([2, 0, 5], [0, 0, 1]),
            ([2, 0, -5], [0, 0, 1]),
            ([-4, 5, 0], [0, 1, 0]),
            ([-4, -5, 0], [0, 1, 0]),
        ]
        strength = {"air_kerma_U": 0.5, "permanent": True}
        seeds = [{"position_mm": at, "direction": way, "strength": strength} for at, way in poses]
        self.assert_as_sources(planned(), "i125-6711", seeds)

    def test_an_empty_needle_has_no_seed_unless_no_needle_has_weights(self) -> None:
        def needle(x: float, weight: float) -> pydicom.Dataset:
            return channel([((x, 0, 5), weight), ((x, 0, -5), weight)])

        self.plan(needle(0, 1), **PERMANENT)
        of_two_seeds = self.decays()
        for time, share in ((1, 1), (0, 2)):
            self.plan(needle(0, time), needle(5, 0), **PERMANENT)
            self.assertAlmostEqual(self.decays() / of_two_seeds, share)

    def test_a_seed_without_a_direction_lies_along_z_with_a_warning(self) -> None:
        self.plan(channel([((0, 0, 0), 1)]), **PERMANENT)
        self.assertIn("laid along z", self.voxgray("check", self.write_input(planned())).stderr)
        dose = self.run_of(planned())[0]
        self.assertLess(dose[7, 7, 11:].sum(), 0.8 * dose[7, 11:, 7].sum())


@unittest.skipUnless(SAMPLES, "set VOXGRAY_SAMPLE_FILES to the folder of public files")
class PublicBrachyPlans(BrachyTest):
    def test_their_points_get_the_doses_that_they_list(self) -> None:
        for name, centre, count in (("gammamed-three-channels", 0, 41), ("microselectron-one-dwell", 50, 15)):
            side = 2.5 if centre == 0 else 2
            first = -side * (count // 2)
            grid = TANK | {
                "size": [count] * 3,
                "spacing_mm": [side] * 3,
                "origin_mm": [centre + first, first, first],
            }
            case = planned(file=str(Path(SAMPLES, "brachy/plans", f"{name}.dcm").resolve()), in_water=True)
            points = record_of(self.simulate(case | {"phantom": grid, "histories": 4e6}, out=name))["points"]
            self.assertTrue(points)
            for point in points:
                ratio = point["dose_Gy"] / (point.get("planned_Gy") or point["prescribed_Gy"])
                self.assertAlmostEqual(ratio, 1, delta=4 * point["relative_uncertainty"])
                self.assertLess(point["relative_uncertainty"], 0.03)
