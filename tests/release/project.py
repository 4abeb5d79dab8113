"""The source tree, and the build under test."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FACTS = json.loads(Path(os.environ["BUILD_FACTS"]).read_text())
C_SUFFIXES = (".c", ".cpp", ".h", ".hpp")


def files(folders, suffixes):
    found = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return sorted(path for path in found if path.suffix in suffixes)


def read(path):
    return path.read_text(encoding="utf-8")


def run(*command, stdin=None):
    """The output of a command that must succeed."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_compiler(language, source, *flags, include=ROOT / "include"):
    compiler = FACTS["cc" if language == "c" else "cxx"]
    folders = [f"-I{folder}" for folder in (include, *FACTS["opencl_headers"])]
    return run(compiler, *folders, *flags, "-x", language, "-", stdin=source)
