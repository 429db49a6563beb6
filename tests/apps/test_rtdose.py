"""Reading and writing RTDOSE, and `voxgray convert`."""

import itertools
import json
import os
import resource
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import numpy as np
import pydicom
from program import read_nrrd, small_case
from pydicom.encaps import encapsulate
from pydicom.uid import ExplicitVRBigEndian, ExplicitVRLittleEndian, RLELossless
from rtdose import (
    DOSE,
    FRAME,
    ORIGIN,
    SCALING,
    SPACING,
    STORED,
    RtDoseTest,
    item,
    make_rtdose,
    nrrd_geometry,
    placed_dose,
)
from scans import write_export

PATIENT = {
    "SpecificCharacterSet": "ISO_IR 100",
    "PatientName": "Tëst^Phantöm",
    "PatientID": "P 17",
    "PatientBirthDate": "19700101",
    "PatientSex": "O",
    "StudyInstanceUID": "2.25.123",
    "StudyID": "S1",
    "StudyDate": "20200202",
    "StudyTime": "101010",
    "FrameOfReferenceUID": FRAME,
}


def run_length_frame(frame: np.ndarray) -> bytes:
    """PS3.5, annex G: a segment for each byte, the highest first. Every row is one literal run."""
    planes = frame.astype(">u4").view("u1").reshape(*frame.shape, 4).transpose(2, 0, 1)
    segments = [b"".join(bytes([len(row) - 1]) + row.tobytes() for row in plane) for plane in planes]
    segments = [segment + b"\0" * (len(segment) % 2) for segment in segments]
    header = np.zeros(16, "<u4")
    header[:5] = [4, *(64 + len(segments[0]) * np.arange(4))]
    return header.tobytes() + b"".join(segments)


class RtDoseReading(RtDoseTest):
    def test_all_orientations_and_both_frame_orders_give_the_same_dose(self) -> None:
        units = [*np.eye(3, dtype=int), *-np.eye(3, dtype=int)]
        pairs = [(*row, *column) for row, column in itertools.product(units, units) if row @ column == 0]
        self.assertEqual(len(pairs), 24)
        for index, cosines in enumerate(pairs):
            axial = cosines[2] == cosines[5] == 0
            for descending in (False, True) if axial else (index % 2 == 0,):
                with self.subTest(cosines=cosines, descending=descending):
                    data = make_rtdose(cosines=tuple(map(int, cosines)), descending=descending)
                    self.assert_reads_as(self.save(data))

    def test_absolute_offsets_are_not_added_to_the_position(self) -> None:
        for descending in (False, True):
            data = make_rtdose(descending=descending)
            data.GridFrameOffsetVector = [
                z + data.ImagePositionPatient[2] for z in data.GridFrameOffsetVector
            ]
            self.assert_reads_as(self.save(data))

    def test_encodings(self) -> None:
        self.assert_reads_as(self.save(make_rtdose(syntax=ExplicitVRBigEndian)))
        high = STORED * 70_000  # into the top bit
        data = make_rtdose(high, bits=32, syntax=ExplicitVRLittleEndian)
        self.assert_reads_as(self.save(data, "RD.1.2.3"), SCALING * high)
        data.file_meta.TransferSyntaxUID = RLELossless
        data.add_new("PixelData", "OB", encapsulate([run_length_frame(each.copy()) for each in high.T]))
        data["PixelData"].is_undefined_length = True
        self.assert_reads_as(self.save(data), SCALING * high)
        bare = make_rtdose()
        del bare.file_meta
        bare.save_as(self.folder / "bare.dcm")
        self.assert_reads_as("bare.dcm")
        ambiguous = self.save(make_rtdose(bits=32, syntax=ExplicitVRBigEndian))
        self.refused("32-bit big-endian", "convert", ambiguous, "out.nrrd")

    def test_uneven_frames_are_interpolated(self) -> None:
        for descending, sense in ((False, 1), (True, -1)):
            data = make_rtdose(STORED[:, :, [0, 1, 4, 5]], descending=descending)
            data.GridFrameOffsetVector = [sense * z for z in (0, 3, 12, 15)]
            data.ImagePositionPatient[2] = 115 if descending else 100
            expected = DOSE.copy()
            expected[:, :, 2:4] = np.linspace(DOSE[:, :, 1], DOSE[:, :, 4], 4, axis=2)[:, :, 1:3]
            self.assert_reads_as(self.save(data), expected)

    def test_a_single_frame(self) -> None:
        data = make_rtdose(STORED[:, :, :1])
        del data.NumberOfFrames, data.GridFrameOffsetVector
        data.SliceThickness = 3
        self.assert_reads_as(self.save(data), DOSE[:, :, :1])

    def test_what_is_ambiguous_or_missing_is_refused_by_name(self) -> None:
        for key, value, message in (
            ("GridFrameOffsetVector", [7, 10, 13, 16, 19, 22], "a first value of 0"),
            ("GridFrameOffsetVector", [0, 3, 6], "6 numbers"),
            ("GridFrameOffsetVector", [0, 3, 9, 6, 12, 15], "all rise or all fall"),
            ("GridFrameOffsetVector", [0, 1e-6, 6, 9, 12, 15], "at most 4096 frames"),
            ("DoseGridScaling", None, "DoseGridScaling (3004,000E) is missing"),
            ("DoseUnits", "CGY", "GY or RELATIVE"),
            ("RescaleSlope", 2, "RescaleSlope"),
            ("PixelSpacing", [0, 1], "PixelSpacing"),
            ("ImageOrientationPatient", [0.8, 0.6, 0, -0.6, 0.8, 0], "oblique"),
            ("ImageOrientationPatient", [1, 0, 0, 1, 0, 0], "right angles"),
            ("Rows", 6, "PixelData has 240 bytes"),
            ("PixelData", b"", "exported without one"),
            ("Modality", "RTPLAN", "expected RTDOSE"),
        ):
            with self.subTest(key=key, value=value):
                data = make_rtdose()
                setattr(data, key, value)
                self.refused(message, "compare", self.save(data), "in.dcm")

    def test_truncated_files_are_refused(self) -> None:
        whole = (self.folder / self.save(make_rtdose())).read_bytes()
        for kept in range(len(whole) - 1, 0, -67):
            (self.folder / "cut.dcm").write_bytes(whole[:kept])
            self.refused("cut.dcm", "convert", "cut.dcm", "out.nrrd")

    def test_another_frame_of_reference_is_refused(self) -> None:
        other = make_rtdose()
        other.FrameOfReferenceUID = "2.25.12"
        pair = ("compare", self.save(make_rtdose()), self.save(other, "other.dcm"))
        self.refused("frames of reference differ", *pair)
        self.refused("frames of reference differ", *pair, "--gamma", "2%,2mm")
        self.refused("frames of reference differ", "convert", "in.dcm", "out.dcm", "--like", "other.dcm")
        self.voxgray(*pair, "--ignore-frame")


class RtDoseWriting(RtDoseTest):
    def test_a_run_reads_the_same_in_pydicom_and_in_compare(self) -> None:
        out = self.simulate(small_case(), "--format", "dcm,nrrd")
        for name, unit in (("dose", "Gy per history"), ("uncertainty", "relative standard uncertainty")):
            expected = read_nrrd(out / f"{name}.nrrd")[1]
            data = self.load(out / f"{name}.dcm")
            positions, values = placed_dose(data)
            np.testing.assert_allclose(values, expected.ravel(order="F"), atol=1e-9 * expected.max(), rtol=0)
            np.testing.assert_allclose(positions[[0, -1]], [ORIGIN, ORIGIN + SPACING * [6, 8, 5]])
            self.assertEqual((data.DoseUnits, data.BitsAllocated), ("RELATIVE", 32))
            self.assertIn(unit, data.DoseComment)
        dose, uncertainty = self.load(out / "dose.dcm"), self.load(out / "uncertainty.dcm")
        self.assertEqual(dose.FrameOfReferenceUID, uncertainty.FrameOfReferenceUID)
        self.assertEqual(dose.StudyInstanceUID, uncertainty.StudyInstanceUID)
        self.assertNotEqual(dose.SeriesInstanceUID, uncertainty.SeriesInstanceUID)
        self.refused("units differ", "compare", self.save(make_rtdose()), "out/dose.dcm")

        expected = read_nrrd(out / "uncertainty.nrrd")[1]
        for form in ("dcm", "3ddose"):
            self.simulate(small_case(), "--format", form, out=form)
            for path in (form, f"{form}/dose.{form}"):
                record = json.loads(self.voxgray("compare", "out/dose.dcm", path, "--json", "-").stdout)
                self.assertEqual(record["evaluated"]["unit"], "Gy per history")
                self.assertLess(record["bins"]["rms_difference_percent"], 1e-5)
            np.testing.assert_allclose(self.as_read("--uncertainty", form)[0], expected, rtol=1e-5)
        self.simulate(small_case(), "--format", "dcm", "--dicom-bits", 16, out="short")
        self.assertEqual(self.load("short/dose.dcm").BitsAllocated, 16)

    def test_patient_study_frame_and_plan_are_kept(self) -> None:
        source = make_rtdose(cosines=(0, -1, 0, -1, 0, 0))
        source.update(item(**PATIENT, DoseSummationType="BEAM", DoseType="EFFECTIVE"))
        group = item(ReferencedFractionGroupNumber=1, ReferencedBeamSequence=[item(ReferencedBeamNumber=3)])
        source.ReferencedRTPlanSequence = [
            item(ReferencedSOPInstanceUID="2.25.77", ReferencedFractionGroupSequence=[group])
        ]
        self.voxgray("convert", self.save(source), "out.dcm", "--dicom-bits", 16)
        written = self.load("out.dcm")
        for key in (*PATIENT, "DoseUnits", "DoseType", "DoseSummationType", "ReferencedRTPlanSequence"):
            self.assertEqual(written.get(key), source.get(key), key)
        self.assertNotEqual(written.SOPInstanceUID, source.SOPInstanceUID)
        for found, expected in zip(placed_dose(written), placed_dose(source), strict=True):
            np.testing.assert_allclose(found, expected, atol=0.51 * DOSE.max() / 65535, rtol=0)

    def test_a_run_is_tied_to_its_ct(self) -> None:
        write_export(self.folder)
        ct = self.load(next((self.folder / "export").glob("1*.dcm")))
        centre = (self.as_read("export")[1] + 30).tolist()
        case = small_case()
        case.update(phantom={"ct": "export"}, dose_to="water")
        case["sources"][0]["position_mm"] = centre
        self.simulate(case, "--format", "dcm,nrrd")
        self.voxgray("convert", "out", "again.dcm", "--like", ct.filename)
        for name in ("out/dose.dcm", "out/uncertainty.dcm", "again.dcm"):
            written = self.load(name)
            for key in ("PatientID", "StudyInstanceUID", "FrameOfReferenceUID"):
                self.assertEqual(written[key].value, ct[key].value, key)
        self.assertIn("dose to water", written.SeriesDescription)
        self.refused("frames of reference differ", "compare", "out/dose.nrrd", self.save(make_rtdose()))

    def test_like_ties_a_dose_to_a_plan(self) -> None:
        plan = make_rtdose()
        plan.update(item(**PATIENT, Modality="RTPLAN", SOPInstanceUID="2.25.5"))
        self.voxgray("convert", self.save(make_rtdose()), "bare.nii")
        self.voxgray("convert", "bare.nii", "out.dcm", "--like", self.save(plan), "--unit", "Gy")
        written = self.load("out.dcm")
        self.assertEqual({key: written.get(key) for key in PATIENT}, PATIENT)
        self.assertEqual(written.DoseUnits, "GY")
        self.assertEqual(written.ReferencedRTPlanSequence[0].ReferencedSOPInstanceUID, "2.25.5")


@unittest.skipUnless(shutil.which("dciodvfy"), "dciodvfy of dicom3tools is not installed")
class RtDoseValidity(RtDoseTest):
    def test_the_16_bit_form_passes_dciodvfy(self) -> None:
        self.simulate(small_case(), "--format", "dcm", "--dicom-bits", 16)
        plane = make_rtdose(STORED[:, :, :1])
        plane.update(item(**PATIENT))
        self.voxgray("convert", self.save(plane), "plane.dcm", "--dicom-bits", 16)
        for name in ("out/dose.dcm", "out/uncertainty.dcm", "plane.dcm"):
            done = subprocess.run(
                ["dciodvfy", self.folder / name], capture_output=True, text=True, check=True
            )
            self.assertEqual((done.stdout + done.stderr).split(), ["RTDose"], name)


@unittest.skipUnless(shutil.which("plastimatch"), "plastimatch is not installed")
class RtDoseInPlastimatch(RtDoseTest):
    def test_values_and_position(self) -> None:
        for bits, name in itertools.product((16, 32), ("dose", "uncertainty")):
            out = self.simulate(small_case(), "--format", "nrrd,dcm", "--dicom-bits", bits, "--overwrite")
            seen = self.folder / f"{name}{bits}.nrrd"
            command = [
                "plastimatch",
                "convert",
                "--input",
                f"{out}/{name}.dcm",
                "--output-dose-img",
                str(seen),
            ]
            subprocess.run(command, capture_output=True, check=True)
            fields, expected = read_nrrd(out / f"{name}.nrrd")
            values, origin, spacing = self.as_read(seen)
            np.testing.assert_allclose(values, expected, atol=expected.max() / 60_000, rtol=0)
            np.testing.assert_allclose(origin, nrrd_geometry(fields)[0])
            np.testing.assert_allclose(spacing, SPACING)


class Convert(RtDoseTest):
    def test_a_chain_through_every_format_keeps_values_and_position(self) -> None:
        names = [self.save(make_rtdose()), "a.mha", "a.nii", "a.3ddose", "a.nii.gz", "a.dcm"]
        for source, target in itertools.pairwise(names):
            self.voxgray("convert", source, target)
        self.assert_reads_as("a.dcm")
        self.assertEqual(self.load("a.dcm").DoseUnits, "RELATIVE")  # NIfTI lost the unit
        rows = [np.array(line.split(), float) for line in (self.folder / "a.3ddose").read_text().splitlines()]
        np.testing.assert_allclose(rows[1], [-1.05, -0.95, -0.85, -0.75, -0.65])
        np.testing.assert_allclose(rows[4], DOSE.ravel(order="F"), rtol=1e-6)

    def test_a_ct_folder_becomes_ct_numbers(self) -> None:
        write_export(self.folder)
        numbers = self.as_read("export")[0]
        self.assertEqual(numbers.shape, (12, 10, 8))
        self.assertEqual(
            [numbers[0, 0, 0], numbers[2, 1, 0], numbers[0, 8, 0], numbers[5, 3, 3]], [-1000, 40, -200, 2000]
        )
        self.refused("export", "convert", "export", "out.nrrd", "--series", 7)
        self.refused("is a CT", "convert", "export", "out.dcm")

    def test_uneven_voxels_of_a_phantom_are_averaged(self) -> None:
        head = "1\nWATER\n0.25\n3 1 1\n0 1 1.5 2.5\n0 1\n0 1\n"
        (self.folder / "a.egsphant").write_text(head + "111\n\n1.0 2.0 0.5\n\n")
        values, _, spacing = self.as_read("a.egsphant")
        self.assertEqual(spacing[0], 10)
        self.assertAlmostEqual(values.sum(), 2.5, places=5)

    def test_nothing_is_overwritten_unasked_or_left_half_written(self) -> None:
        def small_disk() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

        self.save(make_rtdose())
        for name in ("out.dcm", "out.3ddose"):
            (self.folder / name).write_text("mine")
            self.refused("--overwrite", "convert", "in.dcm", name)
            self.voxgray("convert", "in.dcm", name, "--overwrite", status=3, preexec_fn=small_disk)
            self.assertEqual((self.folder / name).read_text(), "mine")
        self.assertEqual(len(list(self.folder.iterdir())), 3)

    def test_what_a_format_cannot_hold_is_refused(self) -> None:
        (self.folder / "uneven.3ddose").write_text("2 1 1  0 1 3  0 1  0 1  5 6")
        self.refused("uneven along x", "convert", "uneven.3ddose", "out.nrrd")
        self.refused("has no uncertainty", "convert", "uneven.3ddose", "out.3ddose", "--uncertainty")
        signed = make_rtdose()
        signed.PixelRepresentation = 1
        self.refused("expected a number from 0", "convert", self.save(signed), "out.3ddose")
        self.assertLess(self.as_read("in.dcm")[0].min(), 0)
        self.refused("unknown format", "convert", "in.dcm", "out.png")
        self.refused("scales nothing", "convert", "in.dcm", "out.nrrd", "--unit", "Gy per history")
        self.refused("only to .dcm", "convert", "in.dcm", "out.nrrd", "--dicom-bits", 16)
        self.assertEqual(list(self.folder.glob("out*")), [])


SAMPLES = os.environ.get("VOXGRAY_SAMPLE_FILES", "")


@unittest.skipUnless(SAMPLES, "VOXGRAY_SAMPLE_FILES does not name a folder with other programs' files")
class SampleRtDose(RtDoseTest):
    def test_each_reads_as_pydicom_reads_it(self) -> None:
        paths = [path for path in Path(SAMPLES).rglob("*.dcm") if b"RTDOSE" in path.read_bytes()[:4096]]
        self.assertTrue(paths)
        for path in sorted(paths):
            with self.subTest(path.name):
                self.check(path)

    def check(self, path: Path) -> None:
        data = pydicom.dcmread(path, force=True)
        if "TransferSyntaxUID" not in data.file_meta:
            data.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
        if data.BitsAllocated == 32 and not data.is_little_endian:
            self.refused("32-bit big-endian", "convert", path, "out.nrrd")
            return
        if not data.get("PixelData"):  # a header alone: give it a small grid of pixels
            self.refused("exported without one", "convert", path, "out.nrrd")
            data.Rows, data.Columns = 7, 9
            data.add_new(
                "PixelData",
                "OW",
                np.random.default_rng(3).bytes(63 * data.NumberOfFrames * data.BitsAllocated // 8),
            )
            path = self.folder / self.save(data)
        positions, expected = placed_dose(data)
        values, origin, spacing = self.as_read(path)
        np.testing.assert_allclose(values.ravel(order="F"), expected, rtol=1e-6)
        cells = np.indices(values.shape).reshape(3, -1, order="F").T
        np.testing.assert_allclose(origin + cells * spacing, positions, atol=1e-3, rtol=0)
