"""Runs clang-tidy on C++ sources, and so on the headers that they include. scripts/lint calls it.

Most of clang-tidy's time goes into the standard library's headers, so neighbouring sources are checked
as one text. Two of them may use the same local name. Such a batch does not compile, and is halved.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BATCH = 12
# GCC's warnings are the build's business; clang would add its own under the same flags.
COMMON_FLAGS = ["-std=c++20", "-w", f"-I{ROOT}", f"-include{ROOT}/cmake/itk_under_clang.h"]

Flags = tuple[str, ...]


def flags_by_source(build: Path) -> dict[Path, Flags]:
    """The definitions and the search paths with which the build compiles each source."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = tuple(w for w in words if w.startswith(("-D", "-I", "-isystem")))
        compiled = Path(entry["file"])
        is_batch = compiled.parent.name == "Unity"
        sources = re.findall(r'#include "(.+)"', compiled.read_text()) if is_batch else [compiled]
        found.update(dict.fromkeys(map(Path, sources), flags))
    return found


def findings(sources: list[Path], flags: Flags) -> str:
    """What clang-tidy has to say of the sources; empty if they pass."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as batch:
        batch.writelines(f'#include "{source}"\n' for source in sources)
        batch.flush()
        tidy = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", batch.name]
        done = subprocess.run(
            [*tidy, "--", *COMMON_FLAGS, *flags], capture_output=True, text=True, check=False
        )
    if done.returncode == 0:
        return ""
    if len(sources) > 1 and "clang-diagnostic-error" in done.stdout:
        half = len(sources) // 2
        return findings(sources[:half], flags) + findings(sources[half:], flags)
    return done.stdout or done.stderr or f"clang-tidy ended with status {done.returncode}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    known = flags_by_source(arguments.build)
    groups: dict[tuple[str, Flags], list[Path]] = defaultdict(list)
    for source in sorted(path.resolve() for path in arguments.sources):
        groups[source.relative_to(ROOT).parts[0], known.get(source, ())].append(source)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        batches = [
            pool.submit(findings, sources[first : first + BATCH], flags)
            for (_, flags), sources in groups.items()
            for first in range(0, len(sources), BATCH)
        ]
        failed = [text for batch in batches if (text := batch.result())]
    sys.stdout.writelines(failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
