"""The scanner source: its paths, its tube current, its strength, and what it takes from a CT."""

import csv

import numpy as np
from program import ROOT, Json, ProgramTest, read_nrrd, record_of
from scans import write_export, write_series

BOWTIE = {"material": "aluminium", "angle_deg": [0, 10, 30], "thickness_mm": [1, 8, 35]}
CYLINDER = {
    "size": [21, 21, 40],
    "spacing_mm": [5, 5, 10],
    "origin_mm": [-50, -50, -195],
    "material": "air",
    "shapes": [
        {
            "type": "cylinder",
            "start_mm": [0, 0, -200],
            "end_mm": [0, 0, 200],
            "radius_mm": 50,
            "material": "water",
        }
    ],
}
TEN_MILLIGRAY = {"ctdi_vol_mGy": 10, "ctdi_phantom": "head"}


def scan(phantom: Json = CYLINDER, histories: float = 2e5, **keys: object) -> Json:
    source = {"type": "scanner", "path": "axial", "spectrum": str(ROOT / "data/examples/tube-120kv.spk")}
    source |= {"source_distance_mm": 550, "fan_mm": 360, "collimation_mm": 20, "isocentre_mm": [0, 0, 0]}
    source = {key: value for key, value in (source | keys).items() if value is not None}
    return {"phantom": phantom, "sources": [source], "histories": histories}


def helix(**keys: object) -> Json:
    return scan(**{"path": "helical", "pitch": 1, "isocentre_mm": [0, 0, -100], "end_z_mm": 100} | keys)


class ScannerTest(ProgramTest):
    def dose(self, case: Json) -> np.ndarray:
        return read_nrrd(self.simulate(case, "--overwrite") / "dose.nrrd")[1]

    def energy(self, case: Json) -> float:
        """In MeV. Its noise is about 0.6 %."""
        record = record_of(self.simulate(case, "--overwrite"))
        return record["energy_MeV"]["deposited"] * record["source_particles"]


class ScannerStrength(ScannerTest):
    def test_the_phantom_measures_the_index_that_was_given(self) -> None:
        """The calibration has an estimator and a geometry of its own, without voxels."""
        for phantom in ("head", "body"):
            strength = TEN_MILLIGRAY | {"ctdi_phantom": phantom}
            out = self.simulate(scan({"ctdi": phantom}, 2e6, bowtie=BOWTIE, strength=strength), out=phantom)
            index = record_of(out)["ctdi"]
            noise = index["relative_uncertainty"]
            self.assertAlmostEqual(index["weighted"] / 0.01, 1, delta=4 * np.hypot(noise, 0.003))
            self.assertLess(noise, 0.01)
            with (out / "structures.csv").open() as file:
                self.assertEqual(len(list(csv.DictReader(file))), 5)

    def test_at_one_index_the_energy_goes_with_the_length_and_not_with_the_pitch(self) -> None:
        whole = self.energy(helix(strength=TEN_MILLIGRAY))
        steps = scan(isocentre_mm=[0, 0, -80], end_z_mm=80, step_mm=40, strength=TEN_MILLIGRAY)
        for case, share in (
            (helix(strength=TEN_MILLIGRAY, pitch=1.5), 1),
            (helix(strength=TEN_MILLIGRAY, end_z_mm=0), 0.5),
            (steps, 1),
        ):
            self.assertAlmostEqual(self.energy(case) / whole / share, 1, delta=0.035)

    def test_a_wide_beams_index_may_be_scaled_from_a_narrow_ones(self) -> None:
        """Then eight times the collimation has eight times the photons."""
        wide = scan(histories=1, collimation_mm=160, strength=TEN_MILLIGRAY)
        self.refused("ctdi_collimation_mm", "check", self.write_input(wide))
        wide["sources"][0]["strength"] = TEN_MILLIGRAY | {"ctdi_collimation_mm": 20}
        narrow = scan(histories=1, strength=TEN_MILLIGRAY)
        photons = [
            record_of(self.simulate(case, "--overwrite"))["source_particles"] for case in (wide, narrow)
        ]
        self.assertAlmostEqual(photons[0] / photons[1], 8)

    def test_at_one_air_kerma_it_goes_with_the_rotations(self) -> None:
        strength = {"air_kerma_per_rotation_mGy": 20}
        dense, sparse = (self.energy(helix(strength=strength, pitch=pitch)) for pitch in (1, 2))
        self.assertAlmostEqual(dense / sparse, 2, delta=0.07)

    def test_a_cone_beam_at_rest_is_a_beam(self) -> None:
        keys = {"path": "cone_beam", "collimation_mm": None, "fan_mm": [-10, 80], "beam_width_mm": 100}
        case = scan(**keys, arc_deg=0, start_angle_deg=0, strength={"air_kerma_mGy": 5})
        beam = {"type": "beam", "particle": "photon", "spectrum": case["sources"][0]["spectrum"]}
        beam |= {"position_mm": [0, -550, 0], "direction": [0, 1, 0], "field_distance_mm": 550}
        beam |= {
            "field_mm": [90, 100],
            "field_centre_mm": [35, 0],
            "strength": {"air_kerma_mGy": 5, "distance_mm": 550},
        }
        of_scanner, of_beam = (self.dose(each)[4:17, 4:17] for each in (case, case | {"sources": [beam]}))
        self.assertAlmostEqual(of_scanner.sum() / of_beam.sum(), 1, delta=0.035)
        for dose in (of_scanner, of_beam):
            self.assertGreater(dose[8:].sum(), 2 * dose[:5].sum())


class TubeCurrent(ScannerTest):
    def test_by_z_from_lists_or_a_file(self) -> None:
        listed = self.dose(helix(current_by_z={"z_mm": [-100, -1, 1, 100], "mA": [100, 100, 300, 300]}))
        inner = listed[6:15, 6:15]
        self.assertAlmostEqual(
            inner[..., 25:28].sum() / inner[..., 12:15].sum(), 2.8, delta=0.3
        )  # 3, but for scatter
        (self.folder / "log.csv").write_text(
            "\ufefftime;Z (mm);mA\r\n0;100;300\r\n1;1;300\r\n2;-1;100\r\n3;-100;100,0\r\n"
        )
        np.testing.assert_array_equal(self.dose(helix(current_by_z={"file": "log.csv"})), listed)

    def test_by_angle(self) -> None:
        dose = self.dose(scan(current_by_angle={"angle_deg": [0, 90, 180, 270], "mA": [0, 100, 0, 0]}))
        self.assertGreater(dose[15:19, 8:13].sum(), 2 * dose[2:6, 8:13].sum())

    def test_a_table_need_cover_only_the_arc(self) -> None:
        (self.folder / "arc.csv").write_text("Angle (°),mA\n260,10.125\n360,12.5\n360,12.5\n460,10\n")
        self.dose(scan(histories=10, start_angle_deg=100, arc_deg=-200, current_by_angle={"file": "arc.csv"}))

    def test_a_helix_winds_from_its_start_in_the_sense_given(self) -> None:
        """A quarter of a turn after the front, the tube is on the left, or in reverse on the right."""
        for reverse in (False, True):
            dose = self.dose(helix(pitch=10, start_angle_deg=0, reverse=reverse))[:, 8:13, 14:16]
            self.assertEqual(dose[15:19].sum() > dose[2:6].sum(), not reverse)


class ScanOfACt(ScannerTest):
    def write_ct(self, **elements: object) -> Json:
        numbers = np.full((12, 12, 1), -1000)
        numbers[2:10, 2:10] = 0
        headers = {"KVP": 120, "DistanceSourceToPatient": 550, "DataCollectionDiameter": 500}
        headers |= {"TotalCollimationWidth": 20.0, "SpiralPitchFactor": 0.8} | elements
        for k in range(5):
            own = {
                "XRayTubeCurrent": 100 + 50 * k,
                "CTDIvol": 5 + 2.5 * k,
                "SOPInstanceUID": f"1.2.3.5.{k + 1}",
            }
            place = [(-55, -55, 20 * k - 40)]
            (path,) = write_series(
                self.folder / "ct", numbers, place, (10, 10), InstanceNumber=k, **headers | own
            )
            path.rename(path.with_name(f"slice{k}.dcm"))
        keys = dict.fromkeys(
            ("source_distance_mm", "fan_mm", "collimation_mm", "pitch", "current_by_z"), "ct"
        )
        keys |= {
            "isocentre_mm": [0, 0, -40],
            "end_z_mm": 40,
            "strength": TEN_MILLIGRAY | {"ctdi_vol_mGy": "ct"},
        }
        return helix(phantom={"ct": "ct"}, histories=2000, **keys)

    def test_the_record_has_the_headers_values_and_gives_the_same_dose(self) -> None:
        out = self.simulate(self.write_ct())
        resolved = record_of(out)["input"]
        source = resolved["sources"][0]
        self.assertEqual(
            [source[key] for key in ("source_distance_mm", "collimation_mm", "pitch")], [550, 20, 0.8]
        )
        self.assertEqual(
            source["current_by_z"], {"z_mm": [-40, -20, 0, 20, 40], "mA": [100, 150, 200, 250, 300]}
        )
        self.assertAlmostEqual(source["fan_mm"][1], 550 * np.tan(np.arcsin(250 / 550)))
        self.assertAlmostEqual(source["strength"]["ctdi_vol_mGy"], 10)
        self.assertEqual(
            (self.simulate(resolved, out="again") / "dose.nrrd").read_bytes(),
            (out / "dose.nrrd").read_bytes(),
        )

    def test_headers_that_are_missing_or_of_another_scan_are_refused(self) -> None:
        for elements, cause in (
            ({"SpiralPitchFactor": None}, "states no SpiralPitchFactor"),
            ({"KVP": 80}, "scanned at 80 kV"),
            ({"GantryDetectorTilt": -12}, "tilted by 12"),
        ):
            self.refused(cause, "check", self.write_input(self.write_ct(**elements)))


class CouchInAScan(ScannerTest):
    def test_to_clear_or_crop_it_is_a_doubt(self) -> None:
        write_export(self.folder)
        case = scan({"ct": "export"})
        self.voxgray("check", self.write_input(case))
        cleared = case | {
            "structures": {"rtstruct": "export/RS.dcm", "clear_outside": {"body": "BODY", "keep": []}}
        }
        cropped = scan({"ct": "export", "crop": {"min_mm": [-60, -50, -40], "max_mm": [60, 20, 40]}})
        for each in (cleared | {"accept": ["cleared_device"]}, cropped):
            self.refused("the couch too", "check", self.write_input(each))


class ScannerFaults(ScannerTest):
    def test_each_names_its_cause(self) -> None:
        (self.folder / "grouped.csv").write_text("z_mm\tmA\n-100\t900\n100\t1,100\n")
        for case, cause in (
            (scan(bowtie=BOWTIE | {"angle_deg": [0, 5, 10]}), "covers the fan"),
            (scan(bowtie=BOWTIE | {"material": "gold", "thickness_mm": [0, 800, 900]}), "lets more than"),
            (helix(current_by_z={"z_mm": [900, 1100], "mA": [1, 2]}), "cover the scan"),
            (helix(current_by_z={"z_mm": [-100, 100], "mA": [0, 0]}), "zero all through"),
            (helix(current_by_angle={"angle_deg": [0, 90, 180], "mA": [1, 3, 1]}), "cover the tube's arc"),
            (scan(current_by_angle={"angle_deg": [0, 3.14, 6.28], "mA": [1, 3, 1]}), "in degrees"),
            (helix(current_by_z={"file": "grouped.csv"}), "may be in thousands"),
            (helix(end_z_mm=-100), "the z at which the helix ends"),
            (helix(pitch="ct"), "no DICOM CT"),
            (scan(arc_deg=200), "start_angle_deg"),
            (scan(strength={"ctdi_vol_mGy": 10}), "ctdi_phantom"),
            (scan(fan_mm=[20, 100], strength={"air_kerma_per_rotation_mGy": 1}), "outside the field"),
        ):
            self.refused(cause, "check", self.write_input(case))

    def test_a_run_stops_when_every_organs_mean_is_precise(self) -> None:
        out = self.simulate(scan({"ctdi": "head"}, 1e9), "--uncertainty", "2%", "--of-mean", "all")
        with (out / "structures.csv").open() as file:
            worst = max(float(row["mean_relative_uncertainty"]) for row in csv.DictReader(file))
        self.assertAlmostEqual(record_of(out)["target"]["reached"], worst, delta=1e-4)
        self.assertTrue(0.013 < worst <= 0.02, worst)
