"""Includes follow the table of layers in docs/architecture.md, and one folder knows the system."""

import re
from graphlib import TopologicalSorter

from project import C_SUFFIXES, ROOT, files, read

SOURCES = files(["include", "python", "src", "tools"], C_SUFFIXES)
SEARCH_PATH = [ROOT / name for name in ("src", "tools", "include", "include/clgemm/compat")]
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)', re.M)

TABLE = read(ROOT / "docs/architecture.md").split("## Layers")[1].split("\n## ")[0]
ROWS = re.findall(r"^\| `(\S+)` \|(.*)\|(.*)\|$", TABLE, re.M)
LAYERS = [ROOT / folder for folder, _, _ in ROWS]

PLATFORM = ROOT / "src/platform"
# Any other header that ends in .h, and is not ours, counts as the system's.
PORTABLE_HEADER = re.compile(r"(CL|OpenCL|fmt|nanobind)/.*|(ffi|iconv|png|stddef|stdint|string)\.h")
# What the standard's own headers bring along on POSIX.
POSIX_NAME = re.compile(
    r"\b(?:setenv|unsetenv|putenv|environ|mkdtemp|mkstemp|realpath|posix_memalign|fseeko|ftello"
    r"|fileno|fdopen|popen|strdup|strcasecmp|strsignal|strverscmp|gmtime_r|localtime_r|getpid"
    r"|isatty|sysconf|pthread_\w+|(?:pid|uid|mode|off|ssize)_t|PATH_MAX)\b"
)


def find(name, *folders):
    return next((folder / name for folder in folders if (folder / name).exists()), None)


def included_by(path):
    found = (find(name, path.parent, *SEARCH_PATH) for name in INCLUDE.findall(read(path)))
    return {header.resolve() for header in found if header and header.is_file()}


GRAPH = {path: included_by(path) for path in SOURCES}
ALLOWED = {
    ROOT / folder: [find(name, *SEARCH_PATH) for name in re.findall(r"`(\S+)`", names)]
    for folder, _, names in ROWS
}


def layer_of(path):
    layer = next((layer for layer in LAYERS if path.is_relative_to(layer)), None)
    assert layer, f"{path} lies in no layer of docs/architecture.md"
    return layer


def may_include(path, header):
    layer = layer_of(path)
    return any(map(header.is_relative_to, [ROOT / "include", layer, *ALLOWED[layer]]))


def system_names(code):
    headers = [
        name
        for name in INCLUDE.findall(code)
        if name == "csignal"
        or (
            name.endswith(".h")
            and not PORTABLE_HEADER.fullmatch(name)
            and not find(name, *SEARCH_PATH)
        )
    ]
    return headers + POSIX_NAME.findall(re.sub(r"//.*", "", code))


def reaches_opencl(path):
    return "<CL/" in read(path) or any(map(reaches_opencl, GRAPH[path]))


def test_the_table_points_one_way():
    for layer, allowed in ALLOWED.items():
        assert None not in allowed, f"the row of {layer} names something that does not exist"
        assert all(layer_of(other) in LAYERS[: LAYERS.index(layer)] for other in allowed), layer


def test_each_include_is_one_that_the_table_allows():
    pairs = [(path, header) for path in SOURCES for header in GRAPH[path]]
    assert not [
        f"{path} includes {header}" for path, header in pairs if not may_include(path, header)
    ]


def test_an_include_against_the_table_is_caught():
    cli, engine = ROOT / "tools/cli/main.cpp", ROOT / "src/gemm/engine.hpp"
    assert engine in GRAPH[ROOT / "src/gemm/engine.cpp"]
    assert not may_include(ROOT / "src/core/text.cpp", engine)
    assert not may_include(cli, engine)
    assert reaches_opencl(engine)


def test_no_headers_form_a_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(SOURCES)  # Or it names the cycle.


def test_the_layers_without_opencl_do_not_reach_it():
    layers = [ROOT / folder for folder, holds, _ in ROWS if "No OpenCL" in holds]
    assert layers
    assert not [path for path in SOURCES if layer_of(path) in layers and reaches_opencl(path)]


def test_only_the_platform_layer_knows_the_system():
    outside = [path for path in SOURCES if layer_of(path) != PLATFORM]
    assert not [f"{path} uses {name}" for path in outside for name in system_names(read(path))]


def test_the_interface_of_the_platform_layer_names_no_system():
    headers = [*PLATFORM.glob("*.hpp"), *PLATFORM.glob("loader/*.hpp")]
    assert headers
    assert not [f"{path} uses {name}" for path in headers for name in system_names(read(path))]
    assert not [
        f"{path} includes {header}"
        for path in SOURCES
        for header in GRAPH[path]
        if header.is_relative_to(PLATFORM / "linux") and not path.is_relative_to(PLATFORM / "linux")
    ]


def test_a_use_of_the_system_is_caught():
    code = "#include <sys/stat.h>\n#include <windows.h>\n#include <csignal>\nfileno(stdin);"
    assert system_names(code) == ["sys/stat.h", "windows.h", "csignal", "fileno"]
    assert not system_names("#include <vector>\n#include <CL/cl.h>\nf();  // Not setenv().")
