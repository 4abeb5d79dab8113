"""The exceptions."""

import enum


class Status(enum.IntEnum):
    """Why a call failed. <clgemm/types.h> describes each value."""

    INVALID_ARGUMENT = 1
    INVALID_SHAPE = 2
    INVALID_STRIDE = 3
    INVALID_BUFFER = 4
    BUFFER_TOO_SMALL = 5
    OVERLAP = 6
    UNSUPPORTED = 7
    PLAN_REFUSED = 8
    BUILD_FAILED = 9
    OUT_OF_RESOURCES = 10
    NO_DEVICE = 11
    OPENCL_ERROR = 12
    INTERNAL_ERROR = 13


class Error(Exception):
    """A failed call.

    Attributes:
        status: The kind of failure.
        operand: The argument at fault, or "".
        opencl_code: The error that OpenCL returned, or 0.
    """

    def __init__(
        self,
        message: str,
        status: Status = Status.INVALID_ARGUMENT,
        operand: str = "",
        opencl_code: int = 0,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.operand = operand
        self.opencl_code = opencl_code


class ArgumentValueError(Error, ValueError):
    """An argument has the wrong shape, strides or value."""


class ArgumentTypeError(Error, TypeError):
    """An argument has the wrong type or dtype."""


class OutOfResourcesError(Error, MemoryError):
    """The device or the host has run out of memory."""


def from_library(message: str, code: int, operand: str, opencl_code: int) -> Error:
    """The exception that the native module raises."""
    status = Status(code)
    kind = Error
    if status <= Status.OVERLAP or status is Status.PLAN_REFUSED:
        kind = ArgumentValueError
    elif status is Status.OUT_OF_RESOURCES:
        kind = OutOfResourcesError
    return kind(message, status, operand, opencl_code)


def bad_value(operand: str, cause: str, status: Status = Status.INVALID_ARGUMENT) -> Error:
    return ArgumentValueError(f"{operand}: {cause}", status, operand)


def bad_shape(operand: str, cause: str) -> Error:
    return bad_value(operand, cause, Status.INVALID_SHAPE)


def bad_type(operand: str, cause: str) -> Error:
    return ArgumentTypeError(f"{operand}: {cause}", Status.INVALID_ARGUMENT, operand)
