"""The manual's command lines use only what clgemm-cli has."""

import re
import subprocess
from functools import cache

import pytest

from pages import PAGES, anchors, blocks, spans
from project import FACTS, ROOT, run

CALL = re.compile(r"(?:clgemm-cli|tools/run\.sh) +([a-z][^\n#;|&>]*)")
FLAG = re.compile(r"(?<![\w-])(?:--[a-z][\w-]*|-[a-z]\b)")

# On these pages, a flag that stands alone is clgemm-cli's.
ITS_PAGES = ["bench", "cli", "diagnosis", "files", "performance", "tuning"]


@cache
def help_of(*command):
    return run(FACTS["cli"], *command, "--help")


def commands():
    section = help_of().split("Subcommands:")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", section, re.M)


@cache
def takes(command, flag):
    if flag in FLAG.findall(help_of(command).split("Examples:")[0]):
        return True
    # The help leaves out a few, such as --header-c. Any other is "not expected".
    done = subprocess.run([FACTS["cli"], command, flag], capture_output=True, text=True)
    return done.returncode == 2 and "not expected" not in done.stderr


def unknown_words(call):
    command, *arguments = call.split()
    if command not in commands():
        return {command}
    actions = {word for word in arguments[:1] if word.isalpha()}
    actions -= set(re.findall(r"\w+", help_of(command)))
    return actions | {flag for flag in FLAG.findall(call) if not takes(command, flag)}


def test_each_command_line_is_one_that_exists():
    texts = [block.text for block in blocks()] + [span for page in PAGES for span in spans(page)]
    calls = [call for text in texts for call in CALL.findall(text.replace("\\\n", ""))]
    assert calls
    assert not {call: unknown_words(call) for call in calls if unknown_words(call)}


def test_what_does_not_exist_is_caught():
    assert unknown_words("multiply -m 4") == {"multiply"}
    assert unknown_words("cache purge") == {"purge"}
    assert unknown_words("run -m 4 --budget 3") == {"--budget"}


@pytest.mark.parametrize("page", ITS_PAGES)
def test_each_flag_in_the_text_exists(page):
    named = {flag for span in spans(ROOT / f"docs/{page}.md") for flag in FLAG.findall(span)}
    named -= {"-a", "-b", "-c"}  # Suffixes.
    assert not [flag for flag in named if not any(takes(name, flag) for name in commands())]


def test_each_command_has_a_section():
    assert not set(commands()) - anchors(ROOT / "docs/cli.md")
