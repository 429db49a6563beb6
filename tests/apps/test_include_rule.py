"""The layers of docs/architecture.md. CMake cannot enforce them: all headers are on one path."""

import graphlib
import re
import unittest
from collections import Counter
from fnmatch import fnmatch
from pathlib import PurePath

from program import ROOT

# The folders that each may include directly. It may also include all that those may.
BUILDS_ON = {
    "core": [],
    "geometry": ["core"],
    "physics": ["core"],
    "tally": ["core"],
    "engine": ["geometry", "physics", "tally"],
    "analysis": ["geometry"],
    "commissioning": ["engine"],
    "formats": ["analysis", "physics"],
    "setup": ["formats", "commissioning"],
    "input": ["setup"],
    "results": ["input"],
    "commands": ["results"],
    "apps": ["commands"],
    "api": ["commands"],
    "python": ["commands"],
}
ABOVE_SETUP = ["input/*", "results/*", "commands/*"]
# Headers that only some files may include, by how their names begin. A * spans folders.
CONFINED = {
    "itk": ["formats/*.cpp"],
    "gdcm": ["formats/dicom/*.cpp", "formats/dicom/dicom_state.hpp"],
    "formats/dicom/dicom_state.hpp": ["formats/dicom/*.cpp"],
    "nlohmann/": ["formats/text/json_*", *ABOVE_SETUP],
    "formats/text/json_": ["formats/text/json_*", *ABOVE_SETUP],
    "nanobind/": ["python/*"],
    "minizip/": ["formats/*.cpp"],
    "CLI/": ["apps/*"],
    "engine/cuda/": ["engine/*"],
    "engine/cpu/": ["engine/*"],
}

Sources = dict[PurePath, str]


def project_sources() -> Sources:
    paths = [path for folder in BUILDS_ON for path in (ROOT / folder).rglob("*")]
    code = [path for path in paths if path.suffix in {".hpp", ".cpp", ".cuh", ".cu"}]
    return {path.relative_to(ROOT): path.read_text(encoding="utf-8") for path in code}


def may_include(folder: str) -> set[str]:
    return {folder}.union(*map(may_include, BUILDS_ON[folder]))


def includes(text: str) -> list[tuple[str, bool]]:
    """Each header, and whether it is the project's. The library's public header counts as another's."""
    found = re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', text, re.MULTILINE)
    return [
        (header, header.split("/")[0] in BUILDS_ON or (bracket == '"' and not header.startswith("voxgray/")))
        for bracket, header in found
    ]


def breaches(sources: Sources) -> list[str]:
    found = []
    for path, text in sources.items():
        for header, own in includes(text):
            misplaced = any(
                header.startswith(start) and not any(fnmatch(str(path), place) for place in places)
                for start, places in CONFINED.items()
            )
            if misplaced or (own and header.split("/")[0] not in may_include(path.parts[0])):
                found.append(f"{path} includes {header}")
    return found


def cycle(sources: Sources) -> list[str]:
    """Directories that include each other in a ring. A folder's root and each subfolder count apart."""
    uses: dict[str, set[str]] = {}
    for path, text in sources.items():
        used = {str(PurePath(header).parent) for header, own in includes(text) if own}
        uses.setdefault(str(path.parent), set()).update(used - {str(path.parent)})
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def code_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("//")]


def terminal_habits(sources: Sources) -> list[str]:
    """Lines outside the program that name a flag of the command line in a text, or that print."""
    habit = re.compile(r'"(?:[^"]*[ (`])?(?:--[a-z]{2}|-o )|fmt::print|std::c(?:out|err)|\bf?printf\(')
    return [
        f"{path}: {line.strip()}"
        for path, text in sources.items()
        if path.parts[0] != "apps"
        for line in code_lines(text)
        if habit.search(line)
    ]


def lines_by_folder(sources: Sources) -> Counter[str]:
    lines: Counter[str] = Counter()
    for path, text in sources.items():
        lines[path.parts[0]] += len(code_lines(text))
    return lines


class IncludeRule(unittest.TestCase):
    sources = project_sources()

    def test_each_folder_includes_only_those_below_it(self):
        self.assertEqual({path.parts[0] for path in self.sources}, set(BUILDS_ON))
        self.assertEqual(breaches(self.sources), [])

    def test_no_directories_include_each_other(self):
        self.assertEqual(cycle(self.sources), [])

    def test_only_the_program_names_flags_or_prints(self):
        self.assertEqual(terminal_habits(self.sources), [])

    def test_no_folder_holds_over_a_quarter_of_the_code(self):
        lines = lines_by_folder(self.sources)
        self.assertLessEqual(max(lines.values()), lines.total() / 4, lines)

    def test_breaches_are_found(self):
        for path, header in (
            ("physics/x.cpp", '"geometry/b.hpp"'),
            ("formats/x.cpp", '"engine/problem.hpp"'),
            ("formats/x.hpp", "<itkImage.h>"),
            ("setup/x.cpp", '"formats/text/json_node.hpp"'),
            ("api/x.cpp", '"apps/options.hpp"'),
            ("input/x.cpp", '"y.hpp"'),
        ):
            text = f'#include <vector>\n#include "core/a.hpp"\n#include {header}\n'
            self.assertEqual(breaches({PurePath(path): text}), [f"{path} includes {header[1:-1]}"])

    def test_cycles_are_found(self):
        sources = {PurePath("setup/a.cpp"): '#include "setup/plan/b.hpp"', PurePath("setup/plan/b.hpp"): ""}
        self.assertEqual(cycle(sources), [])
        sources[PurePath("setup/plan/c.cpp")] = '#include "setup/d.hpp"'
        self.assertEqual(set(cycle(sources)), {"setup", "setup/plan"})

    def test_flags_are_found(self):
        text = 'fail("give --overwrite");\nfail("give `overwrite`");\n--count;\n'
        self.assertEqual(len(terminal_habits({PurePath("results/x.cpp"): text})), 1)
        self.assertEqual(terminal_habits({PurePath("apps/x.cpp"): text}), [])
