"""Whatever points into the manual, or from it into the source, arrives."""

import re

import pytest

from pages import PAGES, README, anchors, prose
from project import C_SUFFIXES, ROOT, files, read


def links(page):
    targets = re.findall(r"\]\(([^)]+)\)", prose(page))
    return [target for target in targets if "://" not in target]


def arrives(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_arrives(page):
    assert not [link for link in links(page) if not arrives(page, link)]


def test_a_dead_link_is_caught():
    assert arrives(README, "docs/api.md#views")
    assert not arrives(README, "docs/api.md#vistas")
    assert not arrives(README, "docs/nothing.md")


def test_the_readme_lists_each_page():
    listed = re.findall(r"^\| \[[^]]+\]\(([^)]+)\)", prose(README), re.M)
    assert {ROOT / path for path in listed} == set(PAGES) - {README}


def test_the_pages_that_the_source_names_exist():
    sources = files(
        ["cl_kernels", "include", "python", "src", "tools"], (*C_SUFFIXES, ".cl", ".py")
    )
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md[#\w-]*", read(path))}
    assert named
    assert not [name for name in named if not arrives(README, name)]
