"""The second check of a brachytherapy plan. Its planned dose is TG-43's of a point source, made here."""

import json
import unittest

import exports
import numpy as np
from brachy_plans import PLAN_UID, channel, write_brachy_plan
from browser import CHROMIUM, probe_page
from dicom_items import item
from program import BACKEND, ROOT, Json, ProgramTest
from pydicom import dcmread
from rtdose import make_rtdose
from scans import FRAME, write_boxes, write_series
from test_verdict_page import PROBE

DWELLS = [((0, 0, 2), 20), ((0, 0, -2), 20)]
PRESCRIPTION = 6


def in_water(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Of two fractions, with the GammaMed's consensus Λ. Side on, g and F are 1 within 1 %."""
    squares = [x**2 + y**2 + (z - place[2]) ** 2 for place, _ in DWELLS]
    return sum(2 * 40_000 * 20 / 3600 * 1.1165 / np.maximum(square, 1) for square in squares)


class BrachyCheckTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.export = self.folder / "export"
        self.export.mkdir()

    def write_plan(self, point_dose: float | None = None, strength: float = 40_000) -> None:
        own = channel(DWELLS)
        references = [item(DoseReferenceNumber=1, TargetPrescriptionDose=PRESCRIPTION)]
        if point_dose:
            references.append(
                item(
                    DoseReferenceNumber=2,
                    DoseReferenceDescription="A <b>",
                    DoseReferencePointCoordinates=[15, 0, 0],
                )
            )
            coefficient = item(
                ReferencedDoseReferenceNumber=2, CumulativeDoseReferenceCoefficient=f"{point_dose / 6:.6f}"
            )
            own.BrachyControlPointSequence[-1].BrachyReferencedDoseReferenceSequence = [coefficient]
        on_structures = (
            [item(ReferencedSOPInstanceUID="1.2.3.6")] if (self.export / "RS.dcm").exists() else None
        )
        write_brachy_plan(
            self.export / "RP.dcm",
            [own],
            strength=strength,
            DoseReferenceSequence=references,
            ReferencedStructureSetSequence=on_structures,
        )

        def with_dose(plan: object) -> None:
            plan.FractionGroupSequence[0].ReferencedBrachyApplicationSetupSequence[
                0
            ].BrachyApplicationSetupDose = 3

        exports.change(self.export / "RP.dcm", with_dose)

    def write_dose(self, heterogeneity: str = "WATER") -> None:
        """A slab side on to the source, in voxels of 1 x 2.5 x 3 mm."""
        x, y, z = np.meshgrid(np.arange(-20, 21), 2.5 * np.arange(-8, 9), 3 * np.arange(-1, 2), indexing="ij")
        dose = make_rtdose(np.round(in_water(x, y, z) / 1e-4), bits=32)
        plan = item(ReferencedSOPInstanceUID=PLAN_UID)
        dose.update(
            item(
                ImagePositionPatient=[-20, -20, -3],
                FrameOfReferenceUID=FRAME,
                PatientID="phantom",
                DoseSummationType="BRACHY",
                ReferencedRTPlanSequence=[plan],
                TissueHeterogeneityCorrection=heterogeneity,
            )
        )
        dose.save_as(self.export / "RD.dcm", write_like_original=False)

    def verify(self, *flags: object, status: int) -> Json:
        self.voxgray(
            "verify", "export", "-o", "out", "--overwrite", "--backend", BACKEND, *flags, status=status
        )
        return json.loads((self.folder / "out/verdict.json").read_text())


class BrachyPoints(BrachyCheckTest):
    def test_a_plan_alone_is_checked_at_its_points(self) -> None:
        listed = float(in_water(np.array(15), 0, 0))
        self.write_plan(listed)
        clinic = {
            "sealed_models": ["ir192-gammamed-plus"],
            "tolerances": {"point_percent": {"tolerance": 8, "action": 9}},
        }
        (point,) = self.verify("--clinic", self.write_input(clinic), status=0)["plans"][0]["points"]
        difference = point["difference_percent"]
        self.assertAlmostEqual(difference["value"], 0, delta=1 + 4 * difference["uncertainty"])
        self.write_plan(listed, strength=50_000)
        verdict = self.verify("--histories", 1e6, status=1)
        self.assertEqual(verdict["outcome"], "failed")
        self.assertIn("model and strength", exports.reasons_of(verdict))

    def test_a_point_of_low_dose_shows_the_error_too(self) -> None:
        """A sixtieth of the prescription is listed, and the source is a fifth weaker."""
        self.write_plan(float(in_water(np.array(15), 0, 0)), strength=32_000)
        exports.change(
            self.export / "RP.dcm",
            lambda plan: setattr(plan.DoseReferenceSequence[0], "TargetPrescriptionDose", 260),
        )
        self.assertEqual(self.verify("--histories", 1e6, status=1)["outcome"], "failed")

    def test_a_lone_dwell_takes_all_directions_and_a_clinic_may_have_a_pulsed_source(self) -> None:
        self.write_plan(4.4)

        def to_lone_pulsed_dwells(plan: object) -> None:
            plan.BrachyTreatmentType = "PDR"
            (own,) = plan.ApplicationSetupSequence[0].ChannelSequence
            own.NumberOfPulses = 1
            for point in own.BrachyControlPointSequence:
                point.ControlPointRelativePosition = None

        exports.change(self.export / "RP.dcm", to_lone_pulsed_dwells)
        clinic = {
            "sealed_models": [str(ROOT / "data/sealed/ir192-gammamed-plus.json")],
            "decay_in_treatment": False,
        }
        verdict = self.verify("--clinic", self.write_input(clinic), "--histories", 1e4, status=1)
        self.assertIn("take all directions in turn", json.dumps(verdict))

    def test_with_nothing_to_compare_it_does_not_pass(self) -> None:
        self.write_plan()
        done = self.voxgray("verify", "export", "-o", "out", status=2)
        self.assertIn("export its RTDOSE", done.stderr)


class BrachyVolumes(BrachyCheckTest):
    def setUp(self) -> None:
        super().setUp()
        write_boxes(self.export / "RS.dcm", {"CTV": ((6, 14), (-5, 5), [-3, 0, 3])}, CTV="CTV")
        self.write_dose()

    def test_a_whole_dose_of_the_same_plan_passes(self) -> None:
        self.write_plan()
        tank = {
            "size": [27, 27, 27],
            "spacing_mm": [1.5] * 3,
            "origin_mm": [-19.5] * 3,
            "material": "water",
        }
        case = {"phantom": tank, "sources": [{"type": "plan", "file": "export/RP.dcm", "in_water": True}]}
        (self.simulate(case, "--histories", 6e6, "--format", "dcm", out="planning") / "dose.dcm").replace(
            self.export / "RD.dcm"
        )
        self.verify("--histories", 6e6, status=0)

    def test_a_slab_agrees_but_is_too_little_and_one_of_a_weaker_source_fails(self) -> None:
        self.write_plan()
        verdict = self.verify("--histories", 1e6, status=1)
        self.assertEqual(verdict["outcome"], "inconclusive")
        difference = verdict["plans"][0]["structures"][0]["mean"]["difference_percent"]
        self.assertAlmostEqual(difference["value"], 0, delta=1.5 + 4 * difference["uncertainty"])
        self.assertEqual(dcmread(self.folder / "out/recalculated.dcm").FrameOfReferenceUID, FRAME)
        self.write_plan(strength=44_000)
        self.assertEqual(self.verify("--histories", 1e6, status=1)["outcome"], "failed")

    def test_a_dose_that_is_corrected_for_tissue_is_recalculated_on_the_ct(self) -> None:
        numbers = np.full((24, 24, 21), -1000)
        numbers[1:-1, 1:-1] = 0
        write_series(self.export / "ct", numbers, [(-57.5, -57.5, 3 * k - 30) for k in range(21)], (5, 5))
        self.write_plan()
        self.write_dose("IMAGE")
        self.verify("--histories", 2e5, status=None)
        self.assertIn("the CT, with dose to medium", (self.folder / "out/report.html").read_text())

    @unittest.skipUnless(CHROMIUM, "chromium is not installed")
    def test_the_page_is_drawn_with_a_volume_and_without(self) -> None:
        self.write_plan(2.0)
        for has_volume in (True, False):
            self.verify("--histories", 1e5, status=1)
            found = probe_page(self.folder / "out/report.html", PROBE, self.folder)
            self.assertEqual((found["status"], found["brokenPaths"], found["signings"]), ([], 0, 1))
            self.assertNotRegex(found["text"], "undefined|NaN|null")
            self.assertIn("A <b>", found["text"])
            self.assertEqual("or of half the prescription" in found["text"], has_volume)
            (self.export / "RD.dcm").unlink(missing_ok=True)
