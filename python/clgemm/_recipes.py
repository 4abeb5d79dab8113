"""A shortcut for calls that are like an earlier one but for their memory, alpha and beta.

Settling shapes and types takes several times as long as a launch, and a loop gets the same answer
each time. So a call that needed no copy leaves a recipe: what it passed to the library, with places
for the variables.
"""

from __future__ import annotations

import enum
import functools
import operator
import sys
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _native
from ._arrays import Resident
from ._call import WITNESS, Call
from ._devices import Device
from ._errors import Error, Status
from ._fork import require_live_driver
from ._keywords import plan_and_math
from ._operands import Constant
from ._views import View

_MOST_RECIPES = 4096
_PLAIN = type(None), int, float, complex, str, type, np.number, np.dtype, Device


class _Kind(enum.IntEnum):
    """What an argument adds to a signature. python/native/signature.cpp has the same."""

    UNKNOWN, PLAIN, HOST_ARRAY, DEVICE_ARRAY, VIEW, TUPLE, QUEUE = range(7)


class _Kinds(dict[type, int]):
    def __missing__(self, kind: type) -> int:
        cl, arrays = sys.modules.get("pyopencl"), sys.modules.get("pyopencl.array")
        found = {np.ndarray: _Kind.HOST_ARRAY, tuple: _Kind.TUPLE}.get(kind, _Kind.UNKNOWN)
        if issubclass(kind, _PLAIN):
            found = _Kind.PLAIN
        elif issubclass(kind, View):
            found = _Kind.VIEW
        elif kind is Resident or (arrays and issubclass(kind, arrays.Array)):
            found = _Kind.DEVICE_ARRAY
        elif cl and issubclass(kind, cl.CommandQueue):
            found = _Kind.QUEUE
        self[kind] = int(found)
        return int(found)


class _Recipe(NamedTuple):
    """Its indices are into the variables, followed by `fixed` and any new array."""

    routine: str
    handle: _native.Queue
    plan: str
    math: int
    fixed: list[object]
    pick: Callable[[list[Any]], tuple[Any, ...]]
    new: Callable[[Any, Any], Any] | None
    """Takes the queue and the call's first array."""
    first: int
    returned: int


_kinds = _Kinds()
_on_host: dict[Hashable, _Recipe] = {}

_Routine = TypeVar("_Routine", bound=Callable[..., Any])


def repeatable(routine: _Routine) -> _Routine:
    """For a routine that looks at no element of an array that it passes on as it is."""

    @functools.wraps(routine)
    def repeat(*arguments: Any, **keywords: Any) -> Any:
        signature = _native.signature_of(_kinds, arguments, keywords)
        if signature is None:
            return routine(*arguments, **keywords)
        key, values, queue = signature
        key = routine, key
        recipe = (_on_host if queue is None else _recipes_of(queue)).get(key)
        if recipe is None:
            return _learn(key, routine, arguments, keywords)

        require_live_driver()
        name, handle, plan, math, fixed, pick, new, first, returned = recipe
        values += fixed
        if new is not None:
            values.append(new(queue, values[first]))
        try:
            _native.routines[name](handle, pick(values), plan, math, None if queue is None else ())
        except Error as error:
            if error.status is not Status.OVERLAP:
                raise
        else:
            return values[returned]
        return routine(*arguments, **keywords)

    return cast("_Routine", repeat)


def _recipes_of(queue: Any) -> dict[Hashable, _Recipe]:
    """They hold its handle, and so must die with it."""
    return queue.__dict__.setdefault("_clgemm_recipes", {})


def _learn(
    key: Hashable, routine: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    # As new objects, the scalars can be found again among what the library gets.
    scalars = {name: keywords.get(name) for name in ("alpha", "beta")}
    for name, value in scalars.items():
        if isinstance(value, np.ndarray):  # It is read, even if it is passed on as an operand too.
            return routine(*arguments, **keywords)
        if (
            isinstance(value, float | int)
            and type(value) in (float, int)
            and not abs(value) > 2**53
        ):
            keywords[name] = value * 1.0
    signature = _native.signature_of(_kinds, arguments, keywords)
    assert signature is not None
    _, variables, queue = signature
    calls: list[Call] = []
    result = routine(*arguments, **keywords, **{WITNESS: calls.append})
    if len(calls) == 1 and (recipe := _recipe_for(calls[0], variables, result)):
        recipes = _on_host if queue is None else _recipes_of(queue)
        if len(recipes) >= _MOST_RECIPES:
            recipes.clear()
        recipes[key] = recipe
    return result


def _recipe_for(call: Call, variables: list[Any], result: object) -> _Recipe | None:
    places = {id(value): at for at, value in reversed(list(enumerate(variables)))}
    made = [each.array for each in call.results if each.out is None]
    constants = [each for each in call.operands if isinstance(each, Constant)]
    given = {id(each.array) for each in call.operands if each not in constants}
    passed = call.passed()
    # A variable that is not passed on as it is may have been read, and another's array must not be
    # kept. Nor can a recipe fill a new array.
    if (
        not places.keys() <= set(map(id, passed))
        or any(id(each.given) in places for each in constants)
        or not given <= places.keys() | set(map(id, made))
        or any(each.is_read for each in call.results if each.out is None)
        or len(made) > 1
        or id(result) not in given
    ):
        return None

    known = places.keys() | set(map(id, made))
    fixed = [each for each in passed if id(each) not in known]
    places |= {id(each): at for at, each in enumerate(fixed + made, len(variables))}
    return _Recipe(
        call.routine,
        call.place.handle,
        *plan_and_math(call.options),
        fixed,
        operator.itemgetter(*(places[id(each)] for each in passed)),
        call.place.maker_like(made[0]) if made else None,
        places[id(call.arrays()[0])],
        places[id(result)],
    )
