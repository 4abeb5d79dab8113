"""Describes a library's binary interface as a dict, such as {"size clgemm_scalar": "16"}.

Patterns only find the names in a header. Every type, offset and value comes from the compiler.
"""

import re
from pathlib import Path

from project import FACTS, run, run_compiler

PROBE = """
#include <cxxabi.h>
#include <cstddef>
#include <cstdio>
#include <typeinfo>
#define NAME(x) abi::__cxa_demangle(typeid(x).name(), nullptr, nullptr, nullptr)
#define TYPE(kind, x) std::printf(#kind " " #x ": %s\\n", NAME(x));
#define NUMBER(key, x) std::printf(key ": %lld\\n", static_cast<long long>(x));
#define MEMBER(s, m) std::printf("member " #s "." #m ": %s at %zu\\n", NAME(s{}.m), offsetof(s, m));
"""


def parse(text):
    return dict(line.split(": ", 1) for line in text.splitlines() if not line.startswith("#"))


def own_text(preprocessed, headers):
    """The part that comes from `headers` themselves."""
    _, *parts = re.split(r'^# \d+ "(.*)".*$', preprocessed, flags=re.M)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return "".join(text for name, text in pairs if Path(name) in headers)


def questions(text):
    """Statements that print what `text` declares."""
    constants = re.findall(r"^#define (?!\w*VERSION)(\w+) \d\w*\s*$", text, re.M)
    text = re.sub(r"^#.*", "", text, flags=re.M)
    for body in re.findall(r"\benum\b[^{;]*\{([^}]*)\}", text):
        constants += re.findall(r"(?:^|,)\s*(\w+)", body)
    for name in constants:
        yield f'NUMBER("constant {name}", {name})'
    for name in re.findall(r"\btypedef [^;{(]*\b(\w+);", text):
        yield f"TYPE(type, {name})"
    for name, body in re.findall(r"\bstruct (\w+)\s*\{([^}]*)\}", text):
        yield f'NUMBER("size {name}", sizeof({name})) NUMBER("alignment {name}", alignof({name}))'
        for member in re.findall(r"(\w+)(?:\[\w+\])?[,;]", body):
            if member != "reserved":  # Later members take its room.
                yield f"MEMBER({name}, {member})"
    for name in re.findall(r"(\w+)\s*\((?!\*)", text):
        yield f"TYPE(symbol, {name})"


def declared(include, patterns, folder):
    """What the C headers in `include` that match declare. `folder` takes a small program."""
    headers = [header for pattern in patterns for header in sorted(include.glob(pattern))]
    source = "#define CL_TARGET_OPENCL_VERSION 120\n"
    source += "".join(f'#include "{header}"\n' for header in headers)
    text = own_text(run_compiler("c", source, "-E", "-dD", include=include), headers)
    source += PROBE + "int main() {\n" + "\n".join(questions(text)) + "}\n"
    run_compiler("c++", source, "-o", folder / "probe", include=include)
    return parse(run(folder / "probe"))


def exported(library):
    """The library's soname, if it is shared, and its symbols."""
    table = "--extern-only" if library.endswith(".a") else "--dynamic"
    listing = run(FACTS["nm"], table, "--defined-only", library)
    symbols = {f"symbol {name}": "exported" for name in re.findall(r"^\w+ \w (.+)", listing, re.M)}
    soname = re.search(r"SONAME +(\S+)", run(FACTS["objdump"], "-p", library))
    return {"soname": soname[1]} | symbols if soname else symbols


def describe(library, declarations):
    """A symbol counts if it is exported, and has its signature if a header gives one."""
    others = {key: value for key, value in declarations.items() if not key.startswith("symbol ")}
    return others | {key: declarations.get(key, value) for key, value in exported(library).items()}
