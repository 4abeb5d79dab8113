"""The manual and the source have the same CLGEMM_ names."""

import re

from pages import PAGES
from project import C_SUFFIXES, ROOT, files, read

NAME = r"CLGEMM_[A-Z0-9_]*[A-Z0-9]"


def find(pattern, paths):
    names = {name for path in paths for name in re.findall(pattern, read(path))}
    assert names, f"nothing matches {pattern}"
    return names


def variables():
    """Those of the environment that code names in quotes, and that scripts expand."""
    folders = ["python/clgemm", "src", "tools"]
    code = find(f'"({NAME})"', files(folders, (*C_SUFFIXES, ".py")))
    return code | find(rf"\$\{{?({NAME})", files(folders, [".sh"]))


def test_each_variable_and_option_is_documented():
    options = find(rf"option\(({NAME})", [ROOT / "CMakeLists.txt"])
    undocumented = (variables() | options) - find(NAME, PAGES)
    assert not undocumented


def test_each_documented_name_exists():
    known = variables()
    known |= find(rf'(?:getenv|environment)\("({NAME})"', files(["tests"], C_SUFFIXES))
    known |= find(f"#define ({NAME})", files(["include"], [".h"]))
    known |= find(f"({NAME}) = ", files(["include"], [".h"]))
    scripts = [ROOT / "CMakeLists.txt", *files(["cmake", "tests"], [".cmake", ".txt"])]
    known |= find(rf"(?:option|set|find_path)\(({NAME})", scripts)
    unknown = find(NAME, PAGES) - known
    assert not unknown
