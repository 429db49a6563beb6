"""Sealed sources: their models, their strengths, applicators, and the rule by which a run stops."""

import csv
import json
import re

import numpy as np
from program import ROOT, Json, ProgramTest, read_nrrd, record_of
from scans import write_nifti, write_series

TANK = {"size": [21, 21, 21], "spacing_mm": [2, 2, 2], "origin_mm": [-20, -20, -20], "material": "water"}
SEED = json.loads(re.sub("//.*", "", (ROOT / "data/sealed/i125-6711.json").read_text()))
I125_MEAN_LIFE = 59.4 * 86400 / np.log(2)


def sealed(model: object = "ir192-mbdca-generic", **keys: object) -> Json:
    return {"type": "sealed", "model": model, "position_mm": [0, 0, 0], "direction": [0, 0, 1]} | keys


def in_tank(*sources: Json, **keys: object) -> Json:
    return {"phantom": TANK, "sources": list(sources), "histories": 2e4} | keys


def tube(material: str, **keys: object) -> Json:
    wall = {"shape": "cylinder", "z_mm": [-15, 15], "radius_mm": 4, "material": material} | keys
    channel = {"shape": "cylinder", "z_mm": [-15, 15], "radius_mm": 1, "material": "air"}
    return {"model": {"solids": [wall, channel]}, "position_mm": [0, 0, 0], "direction": [0, 0, 1]}


class SealedTest(ProgramTest):
    def dose(self, case: Json, *options: object) -> np.ndarray:
        return read_nrrd(self.simulate(case, "--overwrite", *options) / "dose.nrrd")[1]

    def fault(self, case: Json, cause: str) -> None:
        self.refused(cause, "check", self.write_input(case))


class SealedStrength(SealedTest):
    def test_a_rate_a_duration_and_a_permanent_implant_differ_by_their_time(self) -> None:
        rate, for_a_while, for_ever = (
            self.dose(in_tank(sealed("i125-6711", strength={"air_kerma_U": 1} | time))).sum()
            for time in ({}, {"duration_s": 59.4 * 86400}, {"permanent": True})
        )
        self.assertAlmostEqual(for_ever / rate / I125_MEAN_LIFE, 1, delta=1e-3)
        self.assertAlmostEqual(for_a_while / for_ever, 0.5, delta=1e-3)

    def test_the_generic_source_has_its_published_dose_rate_constant(self) -> None:
        """1.1109 cGy/(h U), of the ESTRO's database. On the ring, r² G of the line is as at 10 mm."""
        plane = TANK | {"size": [41, 41, 9], "spacing_mm": [0.6, 0.6, 0.6], "origin_mm": [-12, -12, -2.4]}
        case = in_tank(sealed(in_water=True, strength={"air_kerma_U": 1}), phantom=plane, histories=1e6)
        radius = np.hypot(*np.meshgrid(*[np.linspace(-12, 12, 41)] * 2))
        ring = (self.dose(case)[..., 4] * radius**2 / 100)[abs(radius - 10) < 1]
        noise = (
            np.sqrt(3) * ring.std() / ring.mean() / np.sqrt(ring.size)
        )  # a track crosses three of its voxels
        self.assertAlmostEqual(360_000 * ring.mean() / 1.1109, 1, delta=4 * noise)
        self.assertLess(noise, 0.007)


class SourceModels(SealedTest):
    def test_a_users_file_gives_the_dose_of_the_same_model_built_in(self) -> None:
        (self.folder / "seed.json").write_text("\ufeff" + json.dumps(SEED))
        strength = {"air_kerma_U": 1}
        built_in = self.dose(in_tank(sealed("i125-6711", strength=strength)))
        np.testing.assert_array_equal(self.dose(in_tank(sealed("seed.json", strength=strength))), built_in)
        (self.folder / "seed.json").unlink()
        np.testing.assert_array_equal(self.dose(record_of(self.folder / "out")["input"]), built_in)

    def test_lengths_may_be_in_cm(self) -> None:
        doses = []
        for unit, scale in (("mm", 10), ("cm", 1)):
            core = {"shape": "cylinder", f"z_{unit}": [0, scale / 2], f"radius_{unit}": scale / 8}
            doses.append(
                self.dose(
                    in_tank(
                        sealed(
                            {"nuclide": "Co-60", "solids": [core | {"material": "titanium", "active": True}]}
                        )
                    )
                )
            )
        np.testing.assert_array_equal(*doses)

    def test_what_makes_no_sense_is_refused(self) -> None:
        solids = SEED["solids"]
        for source, cause in (
            (sealed("i125-6702"), '"i125-6711"'),
            (sealed(SEED | {"solids": solids[::-1]}), "wholly covered by later solids"),
            (sealed(SEED | {"solids": solids[:4]}), "none is active"),
            (sealed(SEED | {"solids": [solids[0] | {"z_mm": [1, -1]}]}), "ascending heights"),
            (sealed(SEED | {"solids": [solids[0] | {"material": "unobtainium"}]}), "solids[0].material"),
            (sealed(SEED | {"nuclide": "Y-90"}), "is not photons"),
            (sealed(strength={"activity_Bq": 3.7e11}), "apparent"),
            (sealed(position_mm=[0, 0, 30]), "outside the phantom"),
            (sealed(position_mm=[0, 0, 20]), "partly outside"),
            (sealed(applicators=[tube("titanium") | {"position_mm": [2.5, 0, 0]}]), "source_in_solid"),
        ):
            self.fault(in_tank(source), cause)
        self.fault(
            in_tank(sealed("i125-6711"), sealed("i125-6711", position_mm=[0, 0, 2])), "overlapping_seeds"
        )
        self.fault(in_tank(sealed(in_water=True), sealed()), "cannot be added")

    def test_seeds_that_touch_are_taken(self) -> None:
        places = ([0, 0, 0], [0, 0, 4.5], [0.8, 0, 0])
        self.voxgray(
            "check", self.write_input(in_tank(*(sealed("i125-6711", position_mm=at) for at in places)))
        )

    def test_a_seed_in_its_own_image_on_the_ct_is_a_doubt(self) -> None:
        numbers = np.full((30, 30, 30), -1000)
        numbers[3:27, 3:27, 3:27], numbers[15, 15, 15] = 0, 2500
        write_series(self.folder / "ct", numbers, [(-30, -30, 2 * k - 30) for k in range(30)], (2, 2))
        self.fault(in_tank(sealed("i125-6711"), phantom={"ct": "ct"}), "seed_in_metal")


class Applicators(SealedTest):
    def test_a_sector_shields_the_side_that_it_is_turned_to(self) -> None:
        shield = tube("gold", sector_deg=[-45, 45]) | {"rotation_deg": 90}
        dose = self.dose(in_tank(sealed(applicators=[shield]), histories=2e5))[..., 8:13]
        back, front, left, right = (
            part.sum() for part in (dose[9:12, 15:], dose[9:12, :6], dose[15:, 9:12], dose[:6, 9:12])
        )
        self.assertLess(back / front, 0.45)
        self.assertAlmostEqual(left / right, 1, delta=0.08)

    def test_a_voxel_without_tissue_has_no_dose(self) -> None:
        dose = self.dose(in_tank(sealed(applicators=[tube("pmma")])))
        self.assertEqual(dose[9:12, 10, 5:16].max(), 0)
        self.assertGreater(dose[12, 10, 8:13].min(), 0)


class StructuresAroundAnApplicator(SealedTest):
    def test_those_laid_over_the_dose_later_lose_it_too(self) -> None:
        write_nifti(self.folder / "target.nii.gz", np.ones((7, 7, 7)), (-6, -6, -6), 2 * np.eye(3))
        case = in_tank(sealed(applicators=[tube("pmma")]))
        scored = self.simulate(
            case | {"structures": {"masks": [{"name": "target", "image": "target.nii.gz"}]}}
        )
        self.simulate(case, out="bare")
        self.voxgray("merge", "bare", "-o", "merged")
        self.voxgray("dvh", "merged", "target.nii.gz", "-o", "dvh")
        own, later = (
            next(csv.DictReader((each / "structures.csv").read_text().splitlines()))
            for each in (scored, self.folder / "dvh")
        )
        self.assertAlmostEqual(float(own["volume_cm3"]), 1.4**3 - np.pi * 0.4**2 * 1.4, delta=0.02)
        self.assertEqual(*([row[key] for key in ("volume_cm3", "mean", "D95")] for row in (own, later)))
        (self.folder / "bare/tally.bin").unlink()
        self.refused("give the structures to the run itself", "dvh", "bare", "target.nii.gz")


class SealedQuantities(SealedTest):
    def test_dose_to_water_in_fat_is_higher_by_their_absorption(self) -> None:
        """NIST's coefficients at 30 keV, as in tests/physics/nist.txt. The block hardly scatters."""
        line = {
            "name": "Line",
            "half_life_s": 1e6,
            "emissions": [{"particle": "photon", "energy_MeV": 0.03, "yield": 1}],
        }
        speck = {"shape": "sphere", "centre_z_mm": 0, "radius_mm": 0.1, "material": "water", "active": True}
        block = TANK | {"material": "adipose", "size": [3, 3, 3], "origin_mm": [-2, -2, -2]}
        case = in_tank(sealed({"nuclide": line, "solids": [speck]}), phantom=block)
        to_medium, to_water = (
            self.dose(case | {"dose_to": quantity}).sum() for quantity in ("medium", "water")
        )
        self.assertAlmostEqual(to_water / to_medium / (0.15564 / 0.091139), 1, delta=0.01)

    def test_the_bed_of_a_permanent_seed_has_its_closed_form(self) -> None:
        """Dale's, for a dose rate that falls by one exponential."""
        source = sealed("i125-6711", strength={"air_kerma_U": 5, "permanent": True})
        dose = self.dose(in_tank(source, radiobiology={"alpha_beta_Gy": 3, "repair_half_time_s": 3600}))
        factor = 1 / (1 + I125_MEAN_LIFE * np.log(2) / 3600)
        noise, bed = (read_nrrd(self.folder / f"out/{name}.nrrd")[1] for name in ("uncertainty", "bed"))
        np.testing.assert_allclose(bed, dose + factor * dose**2 * (1 - noise**2) / 3, rtol=1e-3)

    def test_a_run_stops_on_the_prescriptions_isodose(self) -> None:
        source = sealed("i125-6711", strength={"air_kerma_U": 1, "permanent": True})
        self.refused(
            "no single prescription",
            "run",
            self.write_input(in_tank(source)),
            "-o",
            "out",
            "--uncertainty",
            "5%",
        )
        for case, options in (
            (in_tank(source | {"prescription_Gy": 20}), ()),
            (in_tank(source), ("--isodose", 20)),
        ):
            dose = self.dose(case | {"histories": 1e9}, "--uncertainty", "5%", *options)
            noise = read_nrrd(self.folder / "out/uncertainty.nrrd")[1][abs(dose / 20 - 1) <= 0.05].mean()
            target = record_of(self.folder / "out")["target"]
            self.assertAlmostEqual(target["isodose"], 20)
            self.assertAlmostEqual(target["reached"], noise, delta=1e-4)
            self.assertTrue(0.035 < noise <= 0.05, noise)
