"""Usage: tidy.py CLANG_TIDY BUILD_FOLDER JOBS FILE...

Runs clang-tidy on the files. Parsing headers takes most of its time, so files that the build joins
(cmake/Unity.cmake) are read as that unit.
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# These checks see no included file. So a unit's file is read again, alone, if it has their subject.
MAIN_FILE_CHECKS = {
    "misc-unused-alias-decls": r"\bnamespace \w+ =",
    "misc-unused-using-decls": r"\busing [\w:]*::",
    "readability-redundant-preprocessor": r"#\s*if",
}

Arguments = list[str | Path]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def members_of(unit: str) -> list[Path]:
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', Path(unit).read_text())]


def make_runs(tidy: str, database: list[dict[str, str]], files: set[Path]) -> list[Arguments]:
    """Gives the arguments of each run, and adds the members of units to the database."""
    runs: list[Arguments] = []
    repeats: list[Arguments] = []
    alone = set(files)
    for entry in [entry for entry in database if "UnifiedSource" in Path(entry["file"]).name]:
        unit, members = entry["file"], members_of(entry["file"])
        if files.isdisjoint(members):
            continue
        alone -= set(members)
        runs.append(["--config", output_of(tidy, "--dump-config", members[0], "--"), unit])
        for member in members:
            command = entry["command"].replace(unit, str(member))
            database.append({**entry, "file": str(member), "command": command})
            if any(re.search(sign, member.read_text()) for sign in MAIN_FILE_CHECKS.values()):
                repeats.append(["--checks", ",".join(["-*", *MAIN_FILE_CHECKS]), member])
    runs.extend([file] for file in sorted(alone))
    return runs + repeats


def main(tidy: str, build: str, jobs: str, *files: str) -> int:
    database = json.loads(Path(build, "compile_commands.json").read_text())
    runs = make_runs(tidy, database, {Path(file).resolve() for file in files})
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(int(jobs)) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(database))

        def passes(arguments: Arguments) -> bool:
            command = [tidy, "--quiet", "-p", folder, *arguments]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                print(done.stdout + done.stderr, flush=True)
            return done.returncode == 0

        return 0 if all(list(pool.map(passes, runs))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
