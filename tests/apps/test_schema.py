"""The schema, the examples, the manual and the parser agree."""

import copy
import json
import re
import shutil
from collections.abc import Iterator
from typing import Any

import jsonschema
from beams import write_beam_files
from program import ROOT, Json, ProgramTest, small_case
from scans import write_export
from schema_walk import SCHEMA, VALIDATOR, Place, describes, is_closed, parts_at

REMOVED = object()
USERS_KEYS = {
    "materials",
    "mass_fractions",
    "media",
    "tissues",
    "ratios",
}  # objects whose keys the user chooses
EVERY_KEY = json.loads((ROOT / "tests/apps/every_key.json").read_text())
MANUAL = "".join(path.read_text() for path in sorted((ROOT / "docs").rglob("*.md")))


def without_comments(text: str) -> Json:
    return json.loads(re.sub(r"//.*", "", text))


def every_value() -> Iterator[tuple[Json, Place, Any]]:
    for case in EVERY_KEY:
        for place, value in walk(case):
            yield case, place, value


def walk(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every value; of a list of numbers, only the first."""
    yield place, value
    if isinstance(value, dict):
        for key, member in value.items():
            yield from walk(member, (*place, key))
    elif isinstance(value, list):
        for index, item in enumerate(value if value and isinstance(value[0], dict) else value[:1]):
            yield from walk(item, (*place, index))


def listed_choices(complaint: str) -> set[str]:
    return set(re.findall(r'"(.+?)"', complaint.partition("expected one of")[2].partition("(")[0]))


def changed(case: Json, place: Place, value: object) -> Json:
    result = copy.deepcopy(case)
    parent: Any = result
    for step in place[:-1]:
        parent = parent[step]
    if value is REMOVED:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    return result


def is_tied(place: Place) -> bool:
    """Whether the need for a key depends on other values or on a file, which no schema can state."""
    in_source = place[2:] if place[0] == "sources" else ()
    return (
        bool(set(place[-2:]) & (USERS_KEYS | {"rtstruct", "masks", "integrate", "lung_shunt"}))
        or "calibration" in place[:-1]
        or place[0] == "radiobiology"
        or place[-1] in {"strength", "imaged_nuclide", "structures"}
        or in_source[-1:] in {("calibration",), ("time_s",), ("distance_mm",), ("linac",), ("energies",)}
        or in_source[-2:] == ("register", "ct")
    )


class SchemaTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        write_export(self.folder)
        write_beam_files(self.folder)

    def complaint(self, case: Json) -> str:
        done = self.voxgray(
            "check", self.write_input(case), "--backend", "cpu", "--histories", 1, status=None
        )
        self.assertIn(done.returncode, (0, 2))
        return done.stderr if done.returncode else ""


class Examples(SchemaTest):
    def test_examples_run_without_warnings_and_fit_the_schema(self) -> None:
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        examples = sorted((ROOT / "data/examples").glob("*.json"))
        self.assertGreaterEqual(len(examples), 3)
        for path in examples:
            VALIDATOR.validate(without_comments(path.read_text()))
            self.assertEqual(self.voxgray("run", path, "-o", path.stem, "--histories", 100).stderr, "")
            record = json.loads((self.folder / path.stem / "run.json").read_text())
            VALIDATOR.validate(record["input"])

    def test_the_patient_example_runs_on_an_export(self) -> None:
        shutil.copytree(ROOT / "data/examples/patient", self.folder, dirs_exist_ok=True)
        VALIDATOR.validate(without_comments((self.folder / "input.json").read_text()))
        warnings = self.voxgray("run", "input.json", "-o", "out", "--histories", 100).stderr.splitlines()
        self.assertEqual([line for line in warnings if "mostly noise" not in line], [])
        VALIDATOR.validate(json.loads((self.folder / "out/run.json").read_text())["input"])


class Manual(SchemaTest):
    def test_its_annotated_inputs_fit_the_schema_and_the_parser(self) -> None:
        texts = re.findall(r"```jsonc(.*?)```", MANUAL, re.DOTALL)
        cases = [without_comments(text) for text in texts if '"phantom"' in text and '"sources"' in text]
        self.assertGreaterEqual(len(cases), 3)
        for case in cases:
            VALIDATOR.validate(case)
            self.assertEqual(self.complaint(case), "")

    def test_it_names_every_key(self) -> None:
        keys = {key for place, keys in walk(SCHEMA) if place[-1:] == ("properties",) for key in keys}
        self.assertEqual([key for key in keys if f'"{key}"' not in MANUAL and f"`{key}`" not in MANUAL], [])

    def test_it_has_the_doubts_that_can_be_accepted_and_raised(self) -> None:
        accepted = listed_choices(self.complaint(small_case() | {"accept": ["?"]}))
        table = re.split(r"\n# ", re.split(r"(?m)^#+ Doubts$", MANUAL)[1])[0]
        self.assertCountEqual(re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE), accepted)
        code = "".join(
            path.read_text() for folder in ("formats", "setup") for path in (ROOT / folder).rglob("*.cpp")
        )
        self.assertLessEqual(set(re.findall(r'(?:doubt|raise)\(\s*"(\w+)"', code)), accepted)
        self.assertEqual([name for name in accepted if f'"{name}"' not in code], [])


class Schema(SchemaTest):
    """A wrong value in each place of every_key.json makes the parser say what it allows there."""

    def test_both_take_the_inputs(self) -> None:
        for case in EVERY_KEY:
            VALIDATOR.validate(case)
            self.assertEqual(self.complaint(case), "")

    def test_both_know_the_same_keys_in_each_object(self) -> None:
        forms_of_schema = {id(part): (place, part) for place, part in walk(SCHEMA) if is_closed(part)}
        unconfirmed = {form: set(part["properties"]) for form, (_, part) in forms_of_schema.items()}
        for case, place, value in every_value():
            forms = [part for part in parts_at(case, place) if is_closed(part)]
            if not isinstance(value, dict) or set(place[-1:]) & USERS_KEYS:
                continue
            wrong = changed(case, (*place, "unknown"), 0)
            self.assertFalse(VALIDATOR.is_valid(wrong), place)
            in_parser = listed_choices(self.complaint(wrong))
            own = [form for form in forms if describes(form, value)]
            self.assertTrue(own, place)
            for form in own:
                unconfirmed[id(form)] -= in_parser
            # The parser also lists the keys that would make this another form of the object, such as `ct`.
            in_schema = {key for form in forms for key in form["properties"]}
            self.assertEqual(in_parser - in_schema, set(), f"only the parser, at {place}")
        only_in_schema = {forms_of_schema[form][0]: keys for form, keys in unconfirmed.items() if keys}
        self.assertEqual(only_in_schema, {}, "only the schema, or every_key.json lacks the object")
        used = {place[-1] for _, place, _ in every_value() if place}
        keys = {key for place, keys in walk(SCHEMA) if place[-1:] == ("properties",) for key in keys}
        self.assertEqual(keys - used, set(), "every_key.json lacks these keys")

    def test_both_know_the_same_words(self) -> None:
        for case, place, _ in every_value():
            lists = [part["enum"] for part in parts_at(case, place) if "enum" in part]
            if lists:
                self.assertEqual(
                    listed_choices(self.complaint(changed(case, place, "?"))), set(lists[0]), place
                )

    def test_both_need_the_same_keys(self) -> None:
        for case, place, _ in every_value():
            if place and isinstance(place[-1], str) and not is_tied(place):
                fewer = changed(case, place, REMOVED)
                self.assertEqual(VALIDATOR.is_valid(fewer), not self.complaint(fewer), place)

    def test_both_have_the_same_ranges(self) -> None:
        for case, place, value in every_value():
            if not isinstance(value, int | float) or isinstance(value, bool):
                continue
            text = changed(case, place, "1")
            self.assertFalse(VALIDATOR.is_valid(text), place)
            found = re.search(r"expected a (whole )?number from (\S+) to ([^\s,]+)", self.complaint(text))
            assert found, place
            for end, outwards in ((json.loads(found[2]), -1), (json.loads(found[3]), 1)):
                beyond = end + outwards * (1 if found[1] else 1e-9 * abs(end) + 1e-300)
                self.assertTrue(VALIDATOR.is_valid(changed(case, place, end)), (place, end))
                self.assertFalse(VALIDATOR.is_valid(changed(case, place, beyond)), (place, beyond))
