"""Threads, forks and imports, and what a process finds as it starts."""

import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import clgemm
from support import assert_same, integers, python


def test_threads_share_a_queue(place):
    b = integers(5, 4)
    shared = place.put(b)

    def multiply(a):
        return place.get(clgemm.matmul(place.put(a), shared))

    inputs = [integers(3, 5) for _ in range(200)]
    with ThreadPoolExecutor(4) as pool:
        for a, product in zip(inputs, pool.map(multiply, inputs), strict=True):
            assert_same(product, a @ b)


@pytest.mark.parametrize("routine", ["gemm", "check"])
def test_the_library_runs_without_the_gil(routine):
    """No thread is made to give the GIL up here, so the other runs only when one does so."""
    a = integers(300, 300)
    c = a @ a
    native = clgemm._native.routines["gemm"] if routine == "gemm" else clgemm._native.check
    inside, seen, stop = [], threading.Event(), threading.Event()

    def watch():
        while not stop.wait(1e-4):
            if inside:
                seen.set()

    def watched(*arguments):
        inside.append(True)
        result = native(*arguments)
        inside.clear()
        return result

    interval, watcher = sys.getswitchinterval(), threading.Thread(target=watch)
    sys.setswitchinterval(1000)
    watcher.start()
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(clgemm._native.routines, "gemm", watched)
            patch.setattr(clgemm._native, "check", watched)
            for _ in range(1000):
                clgemm.matmul(a, a) if routine == "gemm" else clgemm.check(a, a, c)
                if seen.is_set():
                    break
    finally:
        stop.set()
        watcher.join()
        sys.setswitchinterval(interval)
    assert seen.is_set()


FORK = """
import os, signal, sys, numpy
a = numpy.ones((2, 2), "f4")
{parent}
if os.fork() == 0:
    signal.alarm(300)
    import clgemm
    assert clgemm.check(a, a, a @ a)
    try:
        print(clgemm.matmul(a, a).sum())
    except clgemm.Error as error:
        print(error, flush=True)
    if "context" in globals():
        os._exit(0)  # PyOpenCL's own destructors may crash here.
else:
    sys.exit(os.wait()[1] != 0)
"""
START_PYOPENCL = "import pyopencl; context = pyopencl.create_some_context(False)"


@pytest.mark.parametrize(
    ("parent", "child_says"),
    [
        ("import clgemm, pyopencl", "8.0"),
        ("import clgemm; clgemm.matmul(a, a)", "this process was forked after OpenCL"),
        (f"import clgemm; {START_PYOPENCL}", "this process was forked after OpenCL"),
        (START_PYOPENCL, "this process was forked after OpenCL"),
    ],
)
def test_a_forked_child_works_or_says_why_not_and_exits(cl, parent, child_says):
    done = python("-c", FORK.format(parent=parent))
    assert done.stdout.startswith(child_says), done.stderr
    assert done.returncode == 0


def multiply_in_child(shape=(1024, 8, 8), prologue="", **environment):
    """Eight threads start together, and the child exits with no clean-up. Returns its log."""
    program = f"""
import clgemm, locale, numpy
from concurrent.futures import ThreadPoolExecutor
{prologue}
m, n, k = {shape}
a, b = numpy.ones((m, k), "f4"), numpy.ones((k, n), "f4")
for c in ThreadPoolExecutor(8).map(lambda _: clgemm.matmul(a, b, alpha=0.5), range(8)):
    assert (c == k / 2).all()
"""
    done = python("-c", program, CLGEMM_LOG="builds", **environment)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_a_second_process_builds_nothing_in_any_locale_unless_the_cache_is_damaged(tmp_path):
    # On Debian, this takes the package locales.
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    german = "locale.setlocale(locale.LC_ALL, 'de_DE'); assert locale.str(0.5) == '0,5'"
    cache = {"CLGEMM_CACHE_DIR": str(tmp_path / "cache")}
    assert " built " in multiply_in_child(prologue=german, LOCPATH=str(tmp_path), **cache)
    assert " built " not in multiply_in_child(**cache)
    for entry in (tmp_path / "cache/programs").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert "is damaged" in multiply_in_child(**cache)


def test_work_groups_may_have_a_single_item():
    multiply_in_child((3, 1000, 2048), POCL_MAX_WORK_GROUP_SIZE="1")


def test_two_devices_may_share_a_context(cl):
    program = """
import clgemm, numpy, pyopencl as cl, pyopencl.array
devices = cl.Device.from_int_ptr(clgemm.select_device().int_ptr).platform.get_devices()[:2]
context = cl.Context(devices)
for device in devices:
    a = cl.array.to_device(cl.CommandQueue(context, device), numpy.ones((4, 4), "f4"))
    print(clgemm.matmul(a, a).get().sum())
"""
    done = python("-c", program, POCL_DEVICES="pthread pthread")
    if (done.returncode, done.stdout) == (0, "64.0\n"):
        pytest.skip("the platform has one device")
    assert (done.returncode, done.stdout) == (0, "64.0\n64.0\n"), done.stderr


def test_a_failed_build_raises_an_error_that_names_its_report(cl, context, monkeypatch, tmp_path):
    monkeypatch.setenv("CLGEMM_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("CLGEMM_BUILD_OPTIONS", "-Dvoid=@")
    a = cl.array.to_device(cl.CommandQueue(context), integers(3, 3))
    with pytest.raises(clgemm.Error) as caught:
        clgemm.matmul(a, a, plan="plain")
    assert caught.value.status is clgemm.Status.BUILD_FAILED
    report = Path(re.search(r"\(report: (.*?)\)", str(caught.value))[1]).read_text()
    assert clgemm.select_device().driver in report
    assert "    1 | #define" in report


def test_numpy_and_ml_dtypes_are_the_only_dependencies():
    program = """
import sys
sys.modules.update(pyopencl=None, torch=None, gguf=None, typing_extensions=None)
import clgemm
print(clgemm.matmul([2], [3], dtype="f4"))
"""
    done = python("-c", program)
    assert (done.stdout, done.stderr) == ("6.0\n", "")


def test_the_version_is_the_projects():
    project = (Path(__file__).parents[2] / "CMakeLists.txt").read_text()
    assert re.search(rf"VERSION {re.escape(clgemm.__version__)}\s", project)
