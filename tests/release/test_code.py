"""The manual's C, C++ and JSON are what they say. tests/install has its CMake."""

import json
import re
from pathlib import Path

import pytest

from pages import README, Block, blocks
from project import run_compiler

HERE = Path(__file__).parent
LANGUAGES = {"c": ("c", "-std=c99", "prelude.h"), "cpp": ("c++", "-std=c++20", "prelude.hpp")}
INCLUDE = re.compile(r"^#include .*", re.M)


def compile_all(language, fragments):
    """Each fragment becomes the body of a function. The prelude declares its free names."""
    name, standard, prelude = LANGUAGES[language]
    source = f'#include "{HERE / prelude}"\n'
    for number, block in enumerate(fragments):
        place = f'#line {block.line} "{block.page}"\n'
        source += place + "".join(line + "\n" for line in INCLUDE.findall(block.text))
        source += f"void block_{number}(void) {{\n{place}{INCLUDE.sub('', block.text)}}}\n"
    warnings = ["-Wall", "-Wpedantic", "-Wno-unused-variable", "-Wno-unused-but-set-variable"]
    run_compiler(name, source, standard, *warnings, "-Werror", "-fsyntax-only")


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_blocks_compile(language):
    assert blocks(language)
    compile_all(language, blocks(language))


def test_an_error_points_into_the_page():
    with pytest.raises(AssertionError, match=r"README\.md:41:\d+: error"):
        compile_all("c", [Block(README, 40, "c", "#include <math.h>\nclgemm_create(queue);\n")])


@pytest.mark.parametrize("block", blocks("json"), ids=str)
def test_json_parses(block):
    assert json.loads(block.text)


def test_no_block_has_a_language_that_goes_unchecked():
    known = {"", "cmake", "json", "python", "sh", *LANGUAGES}
    assert not [str(block) for block in blocks() if block.language not in known]
