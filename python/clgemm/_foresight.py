"""Products that are planned or built, but not run."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _native
from ._call import Call
from ._errors import Error, Status, bad_type
from ._keywords import Options, plan_and_math
from ._matmul import outputs_of
from ._product import Product
from ._views import A, Input, Output


def explain(a: Input[A], b: Input[A], out: Output[A] | None = None, **keywords: Any) -> Any:
    """What matmul would do with these arguments, without building or running anything.

    It is the JSON of clgemm_explain_gemm, as a dict: "plans" has them best first, with their
    launches and source.
    """
    call = _imagined(a, b, out, **keywords)
    return json.loads(_explained(call))


def build_ahead(products: Iterable[Sequence[Any] | Mapping[str, Any]]) -> None:
    """Builds all that these calls of matmul need, so that their first use builds nothing.

    Each is a tuple of matmul's arguments, or a dict of them by name. No array is read or written.
    Large NumPy matrices that go to a GPU in tiles may still build their tiles' programs.
    """
    by_handle: dict[_native.Queue, list[Call]] = {}
    for each in products:
        if not _has_factors(each):
            cause = "each must be (a, b), (a, b, out) or a dict of matmul's arguments"
            raise bad_type("products", cause)
        call = _imagined(**each) if isinstance(each, Mapping) else _imagined(*each)
        by_handle.setdefault(call.place.handle, []).append(call)
    for handle, calls in by_handle.items():
        try:
            _native.build_ahead(handle, list(map(_foreseen, calls)))
        except Error as error:
            if error.status is not Status.OVERLAP:
                raise
            for call in calls:
                _explained(call)
            _native.build_ahead(handle, list(map(_foreseen, calls)))


def _has_factors(product: object) -> bool:
    if isinstance(product, Mapping):
        return "a" in product and "b" in product
    return isinstance(product, tuple | list) and len(product) in (2, 3)


def _explained(call: Call) -> str:
    """As matmul does, it moves the results aside if they overlap an input."""
    try:
        return _native.explain(call.place.handle, _foreseen(call))
    except Error as error:
        if error.status is not Status.OVERLAP:
            raise
    call.imagine(aside=True)
    return _native.explain(call.place.handle, _foreseen(call))


def _imagined(a: object, b: object, out: object = None, **keywords: Any) -> Call:
    options: Any = {
        name: keywords.pop(name) for name in Options.__optional_keys__ & keywords.keys()
    }
    before = keywords.pop("pre_activation", None)
    product = Product(a, b, **keywords)
    call = Call("gemm", product.arguments(*outputs_of(product, out, before)), options)
    call.settle()
    call.imagine()
    return call


def _foreseen(call: Call) -> tuple[tuple[Any, ...], bool, str, int]:
    return call.passed(), call.place.queue is None, *plan_and_math(call.options)
