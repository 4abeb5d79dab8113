"""The libraries keep the binary interfaces that released/ lists."""

import shutil
import struct
from pathlib import Path

import pytest

from interface import declared, describe, exported, parse
from project import FACTS, ROOT, read

pytestmark = pytest.mark.skipif(struct.calcsize("P") != 8, reason="the lists are for 64 bits")

HEADERS = {
    "libclgemm": ["clgemm/*.h"],
    "libclgemm_blas": [],
    "libclblast": ["clgemm/compat/clblast_c.h"],
    "libclBLAS": ["clgemm/compat/clBLAS.h"],
}

# These start with their size, or only the library makes them, and none lies in an array.
MAY_GROW = {
    "size clgemm_blas_options",
    "size clgemm_check_options",
    "size clgemm_check_report",
    "size clgemm_error",
    "size clgemm_gemm_options",
    "size clgemm_statistics",
}


def compare(name, now):
    """What would break, and what is new."""
    released = parse(read(Path(__file__).parent / "released" / f"{name}.txt"))
    if FACTS[name].endswith(".a"):
        del released["soname"]
    grown = {key for key in MAY_GROW & released.keys() if int(now.get(key, 0)) > int(released[key])}
    broken = {
        key: f"was {was}, is {now.get(key, 'gone')}"
        for key, was in released.items()
        if now.get(key) != was and key not in grown
    }
    return broken, {key: now[key] for key in now if key not in released or key in grown}


def hold(name, now):
    broken, new = compare(name, now)
    if broken:
        heading, lines = f"This change to {name} would break released programs:", broken
    elif new:
        heading, lines = f"To publish this, list it in tests/release/released/{name}.txt:", new
    else:
        return
    pytest.fail("\n".join([heading, *map(": ".join, lines.items())]), pytrace=False)


@pytest.mark.parametrize("name", HEADERS)
def test_the_interface_is_as_released(name, tmp_path):
    declarations = declared(ROOT / "include", HEADERS[name], tmp_path)
    hold(name, describe(FACTS[name], declarations))
    functions = {key for key in declarations if key.startswith("symbol ")}
    assert not functions - exported(FACTS[name]).keys(), "these are declared, but not exported"


def after_edits(folder, *edits):
    """The interface of libclgemm, had its headers these (name, old text, new text)."""
    include = shutil.copytree(ROOT / "include", folder / "include")
    for name, old, new in edits:
        header = include / "clgemm" / name
        header.write_text(read(header).replace(old, new), encoding="utf-8")
    return describe(FACTS["libclgemm"], declared(include, HEADERS["libclgemm"], folder))


def test_each_kind_of_break_is_caught(tmp_path):
    now = after_edits(
        tmp_path,
        ("types.h", "CLGEMM_F64 = 2", "CLGEMM_F64 = 9"),
        ("common.h", "CLGEMM_LOWER 2u", "CLGEMM_LOWER 64u"),
        ("clgemm.h", "below, above;", "above, below;"),
        ("clgemm.h", "double build_seconds;", "uint64_t build_seconds;"),
        ("clgemm.h", "uint64_t bytes)", "uint32_t bytes)"),
        ("blas.h", "x_offset, y_offset;", "x_offset, y_offset, z_offset;"),
    )
    del now["symbol clgemm_had"]
    assert compare("libclgemm", now)[0].keys() == {
        "constant CLGEMM_F64",
        "constant CLGEMM_LOWER",
        "member clgemm_matrix.above",
        "member clgemm_matrix.below",
        "member clgemm_statistics.build_seconds",
        "symbol clgemm_set_scratch_limit",
        "size clgemm_axpy_entry",
        "symbol clgemm_had",
    }
    with pytest.raises(pytest.fail.Exception, match="would break released programs"):
        hold("libclgemm", now)


def test_an_addition_asks_to_be_listed(tmp_path):
    now = after_edits(
        tmp_path,
        ("types.h", "CLGEMM_F64 = 2,", "CLGEMM_F64 = 2, CLGEMM_NEW = 99,"),
        ("clgemm.h", "int64_t reserved[", "int64_t later, reserved[-1 + "),
        ("clgemm.h", "} clgemm_statistics;", "uint64_t later; } clgemm_statistics;"),
    )
    assert compare("libclgemm", now)[1].keys() == {
        "constant CLGEMM_NEW",
        "member clgemm_matrix.later",
        "member clgemm_statistics.later",
        "size clgemm_statistics",
    }
    with pytest.raises(pytest.fail.Exception, match="list it in"):
        hold("libclgemm", now)
