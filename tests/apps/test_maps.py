"""Phantoms from label maps and from maps of densities, and the record of a check."""

import json

import numpy as np
from program import Json, ProgramTest, read_nrrd, record_of
from scans import write_nifti

ORIGIN, SPACING = (-6, -3, 0), (2, 3, 4)
SOURCES = [{"type": "point", "particle": "photon", "energy_MeV": 0.3, "position_mm": [0, 1, 5]}]
TISSUES = {"0": "air", "7": {"material": "water", "density_g_cm3": 0.25}, "300": "cortical_bone"}


def labels() -> np.ndarray:
    """As [x, y, z]."""
    values = np.zeros((6, 4, 4))
    values[1:] = 7
    values[4:, 2:] = 300
    return values


class MapTest(ProgramTest):
    def write(self, name: str, values: np.ndarray, origin=ORIGIN) -> str:
        write_nifti(self.folder / name, values.astype(np.float32), origin, np.diag(SPACING))
        return name

    def case(self, **phantom: object) -> Json:
        return {"phantom": phantom, "sources": SOURCES, "histories": 500}

    def labelled(self, **more: object) -> Json:
        return self.case(**{"labels": self.write("labels.nii.gz", labels()), "tissues": TISSUES} | more)

    def maps(self, case: Json) -> tuple[np.ndarray, np.ndarray]:
        """Each voxel's density, and the name of its material."""
        done = self.voxgray("check", self.write_input(case), "--maps", "maps", "--overwrite", "--json", "-")
        names = np.array([each["name"] for each in json.loads(done.stdout)["phantom"]["materials"]])
        numbers = read_nrrd(self.folder / "maps/material.nrrd")[1].astype(int)
        return read_nrrd(self.folder / "maps/density.nrrd")[1], names[numbers - 1]

    def refused_case(self, message: str, case: Json) -> None:
        self.refused(message, "check", self.write_input(case))


class Maps(MapTest):
    def test_labels_get_their_tissues(self) -> None:
        densities, materials = self.maps(self.labelled())
        for label, material, density in (
            (0, "air", 0.0012),
            (7, "water", 0.25),
            (300, "cortical_bone", 1.85),
        ):
            self.assertEqual(set(materials[labels() == label]), {material})
            np.testing.assert_allclose(densities[labels() == label], density, rtol=0.01)

    def test_a_spreadsheets_table_gives_the_same_dose_and_is_recorded(self) -> None:
        table = "\ufeffOrgans\r\nOrgan ID;Organ;Material;Density (g/cm³)\r\n300;Rib;cortical_bone;\r\n"
        table += "0;Outside;air;\r\n7;Lung;water;0,25\r\n8;Absent;lead;\r\n"
        (self.folder / "tissues.csv").write_text(table)
        plain, from_file = (
            self.simulate(self.labelled()),
            self.simulate(self.labelled(tissues="tissues.csv"), out="csv"),
        )
        (self.folder / "tissues.csv").unlink()
        again = self.simulate(record_of(from_file)["input"], out="again")
        for other in (from_file, again):
            self.assertEqual((other / "dose.nrrd").read_bytes(), (plain / "dose.nrrd").read_bytes())
        self.simulate(self.labelled(), "--resume", "--histories", 900, out="csv")
        self.simulate(self.labelled(), "--seed", 2, out="second")
        self.voxgray("merge", "csv", "second", "-o", "both")
        self.assertEqual(record_of(self.folder / "both")["histories"], 1400)

    def test_densities_are_kept_with_one_material_or_with_labels(self) -> None:
        values = np.random.default_rng(1).uniform(0.1, 3, labels().shape)
        values[0, 0, 0] = 0
        name = self.write("rho.nii.gz", values)
        for case, count in (
            (self.case(densities_g_cm3=name, material="water"), 1),
            (self.labelled(densities_g_cm3=name), 3),
        ):
            densities, materials = self.maps(case)
            np.testing.assert_allclose(densities, np.maximum(values, 1e-5), rtol=0.004)
            self.assertEqual(len(set(materials.flat)), count)

    def test_coarser_voxels_keep_the_mass_and_overrides_apply(self) -> None:
        fine, coarse = self.maps(self.labelled())[0], self.maps(self.labelled(spacing_mm=[4, 6, 8]))[0]
        self.assertAlmostEqual(coarse.mean() / fine.mean(), 1, delta=1e-5)
        structures = {
            "masks": [{"name": "Rib", "image": "labels.nii.gz", "label": 300}],
            "overrides": [{"structure": "Rib", "material": "titanium"}],
        }
        materials = self.maps(self.labelled() | {"structures": structures})[1]
        np.testing.assert_array_equal(materials == "titanium", labels() == 300)

    def test_nothing_is_guessed(self) -> None:
        self.refused_case("there is none for 0, 300", self.labelled(tissues={"7": "water"}))
        self.refused_case('has the key "07"', self.labelled(tissues=TISSUES | {"07": "water"}))
        self.refused_case('tissues.9 is "watr"', self.labelled(tissues=TISSUES | {"9": "watr"}))
        for value in (6.5, -1, np.nan):
            wrong = self.write("wrong.nii.gz", np.where(labels() == 7, value, labels()))
            self.refused_case("expected whole labels", self.labelled(labels=wrong))
        for value in (1000, -1000, np.nan):
            wrong = self.write("wrong.nii.gz", np.where(labels() == 7, value, 1))
            self.refused_case(
                "expected densities from 0 to 25", self.case(densities_g_cm3=wrong, material="water")
            )
        shifted = self.write("shifted.nii.gz", np.ones(labels().shape), origin=(-5, -3, 0))
        self.refused_case("expected the same voxels", self.labelled(densities_g_cm3=shifted))
        for table, message in (
            ("label,material\n0,air\n0,water\n", "line 3: the label 0 stands twice"),
            ("label,material\n0.5,air\n", "expected a whole number"),
            ("label,material\n0,\n", 'line 2: material is ""'),
            ("label,material,density (kg/m3)\n0,air,1.2\n", "densities of an unknown kind"),
            ("label,material,density\n0,water,1000\n", "density_g_cm3 is"),
        ):
            (self.folder / "tissues.csv").write_text(table)
            self.refused_case(message, self.labelled(tissues="tissues.csv"))


class CheckRecord(MapTest):
    def test_it_has_what_the_run_will_record(self) -> None:
        run = record_of(self.simulate(self.labelled(), "--seed", 5))
        self.voxgray("check", "in.json", "--json", "check.json", "--backend", "cpu", "--seed", 5)
        checked = json.loads((self.folder / "check.json").read_text())
        self.assertGreater(checked.pop("memory_bytes")["host"], 0)
        self.assertLessEqual({"phantom", "settings", "input", "warnings", "histories"}, set(checked))
        self.assertEqual(checked, {key: run[key] for key in checked})

    def test_it_replaces_a_file_only_when_told_and_never_the_input(self) -> None:
        self.voxgray("check", self.write_input(self.labelled()), "--json", "check.json")
        self.refused("--overwrite", "check", "in.json", "--json", "check.json")
        self.voxgray("check", "in.json", "--json", "check.json", "--overwrite")
        self.refused("in.json", "check", "in.json", "--json", "in.json", "--overwrite")
