"""Reads the manual: the README, the changelog and the pages under docs/."""

import re
from pathlib import Path
from typing import NamedTuple

from project import ROOT, read

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.M | re.S)


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks(language=None):
    """The fenced blocks of all pages."""
    return [
        Block(page, match.string.count("\n", 0, match.start(2)) + 1, *match.groups())
        for page in PAGES
        for match in FENCE.finditer(read(page))
        if language in (None, match[1])
    ]


def prose(page):
    return FENCE.sub("", read(page))


def spans(page):
    """What stands between backticks, each on one line."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def anchors(page):
    """Those that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
