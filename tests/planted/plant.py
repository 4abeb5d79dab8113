#!/usr/bin/env python3
"""Shows that the tests can fail: plants each fault of faults.toml in a copy of the source.

A fault is caught if a test fails with it, and passes again without.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import tomllib

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
FAULTS = tomllib.loads((HERE / "faults.toml").read_text())


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Copy:
    def __init__(self, folder):
        self.folder = folder
        for name in run("git", "ls-files", cwd=SOURCE).splitlines():
            ours, theirs = SOURCE / name, folder / name
            if not theirs.exists() or theirs.read_bytes() != ours.read_bytes():
                theirs.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ours, theirs)
        settings = shlex.split(os.environ.get("CLGEMM_CMAKE_ARGS", ""))
        run("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build", *settings)

    def first_failure(self, *selection):
        build = self.folder / "build"
        run("cmake", "--build", build)
        failures = build / "Testing/Temporary/LastTestsFailed.log"
        failures.unlink(missing_ok=True)
        command = ["ctest", "--test-dir", build, "--stop-on-failure", *selection]
        subprocess.run(command, capture_output=True, check=False)
        return failures.read_text().splitlines()[0].split(":", 1) if failures.exists() else None

    def catcher_of(self, fault):
        path = self.folder / fault["file"]
        text = path.read_text()
        path.write_text(text.replace(fault["right"], fault["wrong"]))
        try:
            failure = self.first_failure("-R", fault["tests"])
        finally:
            path.write_text(text)
        if failure is None:
            return None
        number, name = failure
        if self.first_failure("-I", f"{number},{number}"):
            sys.exit(f"'{name}' fails without a fault")
        return name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(FAULTS), help="the faults; all, if none")
    parser.add_argument("--folder", type=Path, default=SOURCE / "build/planted", help="the copy")
    parser.add_argument("--check", action="store_true", help="see only that each can be planted")
    arguments = parser.parse_args()

    for name in arguments.names:
        if name not in FAULTS:
            parser.error(f"no fault is called {name}")
        fault = FAULTS[name]
        if (count := (SOURCE / fault["file"]).read_text().count(fault["right"])) != 1:
            sys.exit(f"{name}: {fault['file']} has its text {count} times; update faults.toml")
    if arguments.check:
        return 0

    os.environ.setdefault("CLGEMM_DEVICE", "pocl")
    copy = Copy(arguments.folder.resolve())
    missed = 0
    for name in arguments.names:
        catcher = copy.catcher_of(FAULTS[name])
        print(f"{name}: caught by '{catcher}'" if catcher else f"{name}: MISSED", flush=True)
        missed += catcher is None
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
