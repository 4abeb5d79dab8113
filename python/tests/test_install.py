"""Installs the last commit as a user would. It needs a package index, and compiles the library."""

import subprocess
import tarfile
from pathlib import Path

import pytest

import clgemm
from support import python

ROOT = Path(__file__).parents[2]

PROGRAM = """
import importlib.metadata, clgemm, numpy
a, b = numpy.random.default_rng(0).standard_normal((2, 70, 70), "f4")
c = clgemm.matmul(a, b)
assert clgemm.check(a, b, c) and numpy.allclose(c, a @ b, atol=1e-4)
print(importlib.metadata.version("clgemm"), clgemm.__version__, clgemm._native.__file__)
"""


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Runs the Python of a new environment, away from the checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert python("-m", "venv", "venv").returncode == 0
    return lambda *arguments: python(*arguments, program=tmp_path / "venv/bin/python")


def succeed(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_from_a_git_url_stands_alone(fresh, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("the source is not a git checkout")
    succeed(fresh("-m", "pip", "wheel", "--no-deps", f"git+{ROOT.as_uri()}"))
    succeed(fresh("-m", "pip", "install", *tmp_path.glob("clgemm-*.whl")))
    *versions, module = succeed(fresh("-c", PROGRAM)).split()

    assert versions == [clgemm.__version__] * 2
    assert Path(module).is_relative_to(tmp_path)
    assert {"py.typed", "_native.pyi"} <= {path.name for path in Path(module).parent.iterdir()}
    assert output_of("nm", "-D", "--defined-only", "-j", module) == "PyInit__native\n"
    assert "libclgemm" not in output_of("readelf", "-d", module)


def test_an_sdist_holds_the_sources_and_names_missing_packages(fresh, tmp_path):
    succeed(fresh("-m", "pip", "install", "build"))
    succeed(fresh("-m", "build", "--sdist", "--outdir", ".", ROOT))
    (sdist,) = tmp_path.glob("clgemm-*.tar.gz")
    with tarfile.open(sdist) as archive:
        held = {name.partition("/")[2] for name in archive.getnames()}
    for folder in "cl_kernels", "cmake", "include", "python/native", "src":
        files = (path for path in (ROOT / folder).rglob("*") if path.is_file())
        assert {str(path.relative_to(ROOT)) for path in files} <= held

    without_fmt = "--config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_fmt=ON"
    done = fresh("-m", "pip", "install", without_fmt, sdist)
    assert done.returncode != 0
    assert "libfmt-dev" in done.stdout + done.stderr
