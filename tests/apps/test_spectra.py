"""Spectra from files, and a beam's strength as an air kerma."""

import re

import numpy as np
from program import ROOT, Json, ProgramTest, read_nrrd, record_of

SPEKPY = ROOT / "data/examples/tube-120kv.spk"
EDGES, WEIGHTS = [0.04, 0.041, 0.042, 0.043], [0.25, 0.5, 0.25]


def beam(**keys: object) -> Json:
    """On a sheet of air at 1 m."""
    sheet = {
        "size": [10, 10, 1],
        "spacing_mm": [10, 10, 100],
        "origin_mm": [-45, -45, 1000],
        "material": "air",
    }
    source = {"type": "beam", "particle": "photon", "position_mm": [0, 0, 0], "direction": [0, 0, 1]}
    source |= {"field_distance_mm": 1000} | ({} if "field_diameter_mm" in keys else {"field_mm": [120, 120]})
    return {"phantom": sheet, "sources": [source | keys], "histories": 1}


class SpectrumFiles(ProgramTest):
    def case_with(self, text: str | bytes, name: str = "tube.csv", **keys: str) -> Json:
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return beam(spectrum={"file": name} | keys if keys else name)

    def as_read(self, case: Json) -> tuple[np.ndarray, np.ndarray]:
        spectrum = record_of(self.simulate(case, "--overwrite"))["input"]["sources"][0]["spectrum"]
        weights = np.array(spectrum["weights"])
        return np.array(spectrum.get("edges_MeV") or spectrum["lines_MeV"]), weights / weights.sum()

    def assert_read(self, case: Json, edges: list[float] = EDGES, weights: list[float] = WEIGHTS) -> None:
        for found, expected in zip(self.as_read(case), (edges, weights), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-9)

    def test_tables_as_users_save_them_are_all_the_same(self) -> None:
        clean = "Energy (keV),Photons\n40.5,1\n41.5,2\n42.5,1\n"
        for text in (
            clean,
            clean.replace("\n", "\r\n").encode("utf-8-sig"),
            clean.replace(",", "\t"),
            "Energie [keV];Photonen\n40,5;1\n41,5;2\n42,5;1\n;\n",
            '"E/MeV","N"\n"0.0425","1"\n"0.0415","2"\n"0.0405","1"',
            "# mean 0.04 MeV\n# keV  n\n39.5 0\n 40.5  1e3\n41.5 2E+3 # peak\n\n42.5 1000\n43.5 0\n",
            "lower keV,upper keV,n\n40,41,1\n41,42,2\n42,43,1\n",
            "# Energy [eV]  Num. photons/(mm^2*keV)\n40500 1\n41500 2\n42500 1\n",
            'keV,n\n"40,5","1,0E-3"\n"41,5","2,0E-3"\n"42,5","1,0E-3"\n',
            "Angle [deg.]\n12\n**** CALCULATED SPECTRUM ****\nEnergy[keV]  N\n40.5 1\n41.5 2\n42.5 1\n",
            "Upper edge (keV),n\n41,1\n42,2\n43,1\n",
        ):
            with self.subTest(text):
                self.assert_read(self.case_with(text))

    def test_egsnrcs_modes(self) -> None:
        uneven = [0.04, 0.05, 0.07]
        for mode, values in ((0, (1, 3)), (1, (2, 3))):
            text = (
                f"6 MV\n2, 0.04, {mode}  bins, least, mode\n5D-2, {values[0]}\n0.07, {values[1]}\nThe end\n"
            )
            self.assert_read(self.case_with(text, "a.spectrum"), uneven, [0.25, 0.75])
        self.assert_read(
            self.case_with("60\n2 0 2\n1.173 1 1.332 3\n", "co.spectrum"), [1.173, 1.332], [0.25, 0.75]
        )
        edges, weights = self.as_read(self.case_with("ramp\n2 0 3\n0.01 0\n0.04 1\n", "a.spectrum"))
        self.assertAlmostEqual(weights @ (edges[1:] + edges[:-1]) / 2, 0.03, delta=3e-5)

    def test_spekpys_file_has_the_mean_energy_that_it_states(self) -> None:
        edges, weights = self.as_read(beam(spectrum=str(SPEKPY)))
        stated = re.findall(r"Mean Energy: (\S+)", SPEKPY.read_text())[0]
        self.assertAlmostEqual(1000 * weights @ (edges[1:] + edges[:-1]) / 2, float(stated), places=3)

    def test_what_is_ambiguous_is_refused_until_the_input_says_it(self) -> None:
        for text, cause, keys in (
            ("40.5,1\n41.5,2\n42.5,1\n", "unit of its energies is ambiguous", {"energy_unit": "keV"}),
            ("keV,n\n20,1\n40,1\n60,1\n", "what they stand for is ambiguous", {"energies": "lines"}),
            ("keV,keV,n\n20,30,1\n30,60,1\n", "unit of its values is ambiguous", {"values": "per_energy"}),
        ):
            self.refused(cause, "check", self.write_input(self.case_with(text)))
            self.voxgray("check", self.write_input(self.case_with(text, **keys)))
        self.assert_read(self.case_with(text, **keys), [0.02, 0.03, 0.06], [0.25, 0.75])

    def test_faults_name_their_cause(self) -> None:
        for text, cause, keys in (
            ("keV,n\n40.5,1\n41.5,2\n", 'itself says "keV"', {"energy_unit": "MeV"}),
            ("MeV,n\n100,1\n101,2\n", "check their unit", {}),
            ("keV,n\n40,1\n41,-2\n42,9\n", "negative", {}),
            ("keV,n\n40,1\n41,two\n", "line 3", {}),
            ("keV,n\n40,1\n41,1\n40,1\n41,1\n", "do not ascend", {"energies": "centres"}),
            ("keV,Energy fluence\n40,1\n41,1\n", "energy fluence", {}),
            ("keV\tn\n40\t1\n".encode("utf-16"), "CSV UTF-8", {}),
            ("# Energy (keV)  Energy fluence\n40 1\n41 1\n", "energy fluence", {}),
            ("Energy,Energy fluence\nkeV,J/cm2\n40,1\n41,1\n", "energy fluence", {}),
            ("Energy,photons per keV\n40,1\n41,1\n", "unit of its energies is ambiguous", {}),
            ("keV\tn\n40\t581\n41\t1,016\n", "may be in thousands", {}),
            ("keV;n\n40;581\n41;1.016\n", "may be in thousands", {}),
            ("", "no line holds only numbers", {}),
        ):
            self.refused(cause, "check", self.write_input(self.case_with(text, **keys)))

    def test_an_energy_spread_is_a_gaussian(self) -> None:
        edges, weights = self.as_read(beam(energy_MeV=6, energy_fwhm_MeV=0.5))
        offsets = (edges[1:] + edges[:-1]) / 2 - 6
        self.assertAlmostEqual(weights @ offsets, 0)
        self.assertAlmostEqual(np.sqrt(8 * np.log(2) * weights @ offsets**2), 0.5, delta=5e-4)


class AirKermaStrength(ProgramTest):
    def test_air_gets_the_kerma_that_was_stated(self) -> None:
        """At twice the distance, and deep enough in the air for its electrons to be in equilibrium."""
        air = {"size": [5, 5, 3], "spacing_mm": [100] * 3, "origin_mm": [-200, -200, 9900], "material": "air"}
        keys = {
            "spectrum": str(SPEKPY),
            "field_distance_mm": 10_000,
            "strength": {"air_kerma_mGy": 8, "distance_mm": 5000},
        }
        for field in (
            {"field_mm": [500, 500]},
            {"field_diameter_mm": 600, "field_centre_mm": [10, 0], "spot_fwhm_mm": 1},
        ):
            out = self.simulate(beam(**keys | field) | {"phantom": air, "histories": 5e7}, "--overwrite")
            dose, noise = (
                read_nrrd(out / f"{name}.nrrd")[1][1:4, 1:4, 1] for name in ("dose", "uncertainty")
            )
            tolerance = 4 * noise.mean() / np.sqrt(noise.size)
            self.assertAlmostEqual(dose.mean() / 2e-3, 1, delta=tolerance)
            self.assertLess(tolerance, 0.04)

    def test_spekpys_own_kerma_and_fluence_agree_with_ours(self) -> None:
        fluence, microgray = map(
            float, re.findall(r"Fluence: (\S+).*Air Kerma: (\S+)", SPEKPY.read_text())[0]
        )
        case = beam(spectrum=str(SPEKPY), strength={"air_kerma_mGy": microgray / 1000})
        del case["sources"][0]["field_distance_mm"]
        self.assertAlmostEqual(
            record_of(self.simulate(case))["source_particles"] / (144 * fluence), 1, delta=0.015
        )
