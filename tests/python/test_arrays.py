"""Arrays on their way in and out."""

import copy
import gc
import pickle
from pathlib import Path

import numpy as np
import pytest
import voxgray as vg
from cases import BEAM, DEVICE, ORIGIN, SPACING, assert_same_bits, case, image, numbers


@pytest.fixture(scope="module")
def plain():
    return vg.run(case(), **DEVICE)


def test_a_point_source_shows_the_order_of_the_axes():
    point = {"type": "point", "particle": "electron", "energy_MeV": 0.2, "position_mm": [14, -12.5, 15]}
    result = vg.run(case(sources=[point]), **DEVICE)
    assert (result.dose.shape, result.dose.dtype, result.uncertainty.dtype) == (
        (8, 10, 12),
        "float32",
        "float32",
    )
    assert (result.spacing_mm, result.origin_mm) == (SPACING, ORIGIN)
    assert np.unravel_index(result.dose.argmax(), result.dose.shape) == (6, 2, 9)


@pytest.mark.parametrize(
    "change",
    [
        np.asfortranarray,
        lambda hu: hu.astype(">i2"),
        lambda hu: hu.astype(np.int64),
        lambda hu: hu.astype(np.float16),
        lambda hu: hu.astype(np.float64)[::-1, :, ::-1].copy()[::-1, :, ::-1],
        lambda hu: np.repeat(hu, 2, axis=1)[:, ::2],
        lambda hu: np.frombuffer(b"." + hu.tobytes(), np.int16, offset=1).reshape(hu.shape),
        lambda hu: hu.tolist(),
    ],
)
def test_any_order_and_type_gives_the_same_bits(plain, change):
    assert_same_bits(vg.run(case(image(change(numbers()))), **DEVICE), plain)


def test_numpy_values_and_paths_may_stand_in_a_case(plain):
    image(numbers()).save("ct.nii.gz")
    beam = BEAM | {
        "position_mm": np.array([0, -100, 0]),
        "direction": (0, 1, 0),
        "energy_MeV": np.float32(1.5),
    }
    result = vg.run(
        case(Path("ct.nii.gz"), sources=(beam,), histories=np.int64(5)), histories=np.float64(2e3), **DEVICE
    )
    assert_same_bits(result, plain)


def test_a_turned_simpleitk_image_lies_where_it_says(plain):
    sitk = pytest.importorskip("SimpleITK")
    turned = sitk.DICOMOrient(image(numbers()).to_sitk(), "ASR")
    assert sitk.GetArrayViewFromImage(turned).shape == (12, 8, 10)
    for ct in (turned, vg.Image.from_sitk(turned)):
        assert_same_bits(vg.run(case(ct), **DEVICE), plain)

    plain.save("out")
    written, converted = sitk.ReadImage("out/dose.nrrd"), plain.to_sitk()
    assert converted.IsSameImageGeometryAs(written)
    np.testing.assert_array_equal(sitk.GetArrayViewFromImage(converted), sitk.GetArrayViewFromImage(written))
    assert vg.Image.from_sitk(converted).unit == vg.Image.from_sitk(written).unit == "Gy per history"
    with pytest.raises(vg.InputError, match=r"phantom\.ct: the image has 2 dimensions"):
        vg.run(case(sitk.Image([4, 4], sitk.sitkVectorFloat32, 3)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"array": np.zeros((4, 4))}, r"shape \(4, 4\)"),
        ({"array": np.zeros((1, 4, 4, 4))}, "three axes"),
        ({"array": np.zeros((0, 4, 4))}, "three axes"),
        ({"array": [[[1, 2], [3]]]}, "no array"),
        ({"array": numbers() * 1j}, "real numbers"),
        (
            {"array": np.where(numbers() == 900, np.nan, 0)},
            r"NaN or infinite in 60 of its voxels, first at \[2, 3, 0\]",
        ),
        ({"array": np.ma.masked_equal(numbers(), 900)}, "masked"),
        ({"spacing_mm": (1, 1)}, "three finite numbers"),
        ({"spacing_mm": (1, -1, 1)}, "positive"),
        ({"origin_mm": (0, np.nan, 0)}, "three finite numbers"),
        ({"direction": 2 * np.eye(3)}, "length 1"),
        ({"unit": "Gy\nspace origin: (1,1,1)"}, "a line of text"),
        ({"uncertainty": np.zeros((2, 2, 2))}, "expected the image's"),
    ],
)
def test_a_wrong_image_is_refused(arguments, message):
    with pytest.raises(vg.InputError, match=message):
        vg.Image(**{"array": numbers(), "spacing_mm": SPACING} | arguments)


def test_a_wrong_case_is_refused_with_its_key():
    spoilt = image(numbers().astype(float))
    spoilt.array[1, 1, 1] = np.nan
    endless = {}
    endless["again"] = endless
    flat = vg.Image(numbers(), SPACING, direction=[[1, 1, 0], [0, 0, 0], [0, 0, 1]])
    for wrong, message in (
        (case(spoilt), r"phantom\.ct: the image is NaN"),
        (case(image(numbers() * 1e300)), r"phantom\.ct: the array, as float32, is NaN or infinite"),
        (case(flat), r"phantom\.ct"),
        (case(numbers()), r"phantom\.ct is an array that does not say where it lies"),
        (case(sources=[BEAM | {"energy_MeV": np.nan}]), r"sources\[0\]\.energy_MeV is nan"),
        (case(sources=[BEAM | {"energy_MeV": {1}}]), r"sources\[0\]\.energy_MeV is of the type set"),
        (
            case(sources=[BEAM | {"energy_MeV": 99}]),
            r"sources\[0\]\.energy_MeV is 99; expected a number from",
        ),
        (case(transport=endless), "nested over 16 deep"),
        ([case()], "expected a dict or a path"),
        ("missing.json", r"missing\.json"),
    ):
        with pytest.raises(vg.InputError, match=message):
            vg.run(wrong)
    assert issubclass(vg.InputError, ValueError)


def test_a_results_arrays_are_read_only_views_that_outlive_it(plain):
    result = vg.run(case(), **DEVICE)
    dose = result.dose
    assert not dose.flags.owndata
    assert np.shares_memory(dose, result.to_image().array)
    with pytest.raises(ValueError, match="read-only"):
        dose *= 2
    del result
    gc.collect()
    vg.run(case(), seed=5, **DEVICE)
    np.testing.assert_array_equal(dose, plain.dose)


def test_a_pickled_result_keeps_all_but_its_tally(plain):
    sent = pickle.loads(pickle.dumps(plain))
    assert_same_bits(sent, plain)
    assert sent.record == plain.record
    assert vg.compare(plain, sent, gamma="1%,1mm").pass_rate == 1
    with pytest.raises(vg.InputError, match="pickled"):
        sent.save("out")
    copy.deepcopy(plain).save("out")
