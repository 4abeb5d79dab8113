"""Tensors of other libraries. The stand-in here makes its own capsules."""

import ctypes
import gc
import weakref

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2

import clgemm
from support import assert_same, integers, matmul

CODES = {np.int8: 0, np.float32: 2, bfloat16: 4, float8_e4m3fn: 10, float8_e5m2: 12}
Extents = ctypes.POINTER(ctypes.c_int64)
Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Managed(ctypes.Structure):
    """DLManagedTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", Extents),
        ("strides", Extents),
        ("byte_offset", ctypes.c_uint64),
        ("context", ctypes.c_void_p),
        ("deleter", Deleter),
    )


def _python_function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


NAME, POINTER = b"dltensor", ctypes.c_void_p
new_capsule = _python_function("PyCapsule_New", ctypes.py_object, POINTER, ctypes.c_char_p, POINTER)
pointer_in = _python_function("PyCapsule_GetPointer", POINTER, ctypes.py_object, ctypes.c_char_p)
lent = {}
give_back = Deleter(lambda address: lent.pop(address) and None)


class Tensor:
    def __init__(self, array, device=1, code=None):
        self.array, self.device, self.code = array, device, code or CODES[array.dtype.type]

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, stream=None):
        array, extents = self.array, ctypes.c_int64 * self.array.ndim
        shape, strides = (
            extents(*array.shape),
            extents(*(s // array.itemsize for s in array.strides)),
        )
        element = self.code, 8 * array.itemsize, 1
        place = array.ctypes.data - 64, (self.device, 0), array.ndim
        managed = Managed(*place, *element, shape, strides, 64, None, give_back)
        lent[ctypes.addressof(managed)] = managed, array
        return new_capsule(ctypes.addressof(managed), NAME, None)


def f32(array):
    return array.astype(np.float32)


@pytest.mark.parametrize("kind", [bfloat16, float8_e4m3fn, float8_e5m2])
def test_tensors_serve_as_operands_and_are_given_back(kind):
    a, w = integers(6, 5, dtype=bfloat16)[::2], integers(4, 5, dtype=kind)
    assert_same(matmul(Tensor(a), Tensor(w.T)), (f32(a) @ f32(w).T).astype(bfloat16))
    gc.collect()
    assert not lent


def test_a_tensor_is_not_copied():
    array = integers(3, 5, dtype=bfloat16)
    assert np.shares_memory(clgemm.lower(Tensor(array)).array, array)


def test_tensors_serve_as_scales_and_as_out():
    a, w, scales = integers(3, 5, dtype=bfloat16), integers(5, 4, dtype=float8_e4m3fn), integers(4)
    out = Tensor(integers(3, 4, dtype=bfloat16))
    expected = f32(a) @ f32(w) * scales + f32(out.array)
    assert matmul(a, Tensor(w), out, beta=1, b_scales=Tensor(scales)) is out
    assert_same(out.array, expected.astype(bfloat16))


def test_a_result_of_bfloat16_goes_back_and_lives_as_long_as_its_capsule():
    a = integers(3, 3, dtype=bfloat16)
    assert type(matmul(a, a)) is np.ndarray
    result = matmul(matmul(Tensor(a), a), a[:, :2])
    assert result.__dlpack_device__() == (1, 0)
    capsule, address, memory = result.T.__dlpack__(), result.ctypes.data, weakref.ref(result.base)
    del result
    tensor = Managed.from_address(pointer_in(capsule, NAME))
    assert (tensor.code, tensor.bits, tensor.lanes) == (4, 16, 1)
    assert (tensor.shape[:2], tensor.strides[:2]) == ([2, 3], [1, 2])
    assert tensor.data + tensor.byte_offset == address
    assert memory() is not None
    del capsule
    assert memory() is None


class Exporter:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="NumPy has no DLPack 1")
def test_a_read_only_tensor_is_read_but_not_written():
    a = integers(3, 3)
    a.flags.writeable = False
    assert_same(matmul(Exporter(a), a), a @ a)
    with pytest.raises(ValueError, match="out: the array is read-only"):
        matmul(a, a, Exporter(a))


def test_a_tensor_in_cudas_memory_or_of_an_unknown_type_is_named():
    a = integers(3, 3)
    for name in "a", "out":
        with pytest.raises(TypeError, match=rf"^{name}: .* memory of CUDA, which OpenCL cannot"):
            matmul(**{"a": a, "b": a, name: Tensor(a, device=2)})
    with pytest.raises(TypeError, match=r"^a: .* of a type that NumPy or ml_dtypes has"):
        matmul(Tensor(a.astype(np.int8), code=99), a)


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed")


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_pytorchs_tensors_go_in_and_come_back(torch, name):
    x, w, bias = (torch.from_numpy(integers(*shape)) for shape in [(3, 5), (4, 5), (4,)])
    factors, expected = (x.bfloat16(), w.to(getattr(torch, name)).T), x @ w.T
    keywords = {"bias": bias}
    if name != "bfloat16":
        keywords["b_scales"], expected = torch.tensor(2.0), 2 * expected
    result = clgemm.matmul(*factors, **keywords)
    back = torch.from_dlpack(result)
    assert (back.dtype, back.data_ptr()) == (torch.bfloat16, result.ctypes.data)
    assert torch.equal(back, (expected + bias).bfloat16())
    out = torch.empty(4, 3, dtype=torch.bfloat16).T
    assert clgemm.matmul(*factors, out, **keywords) is out
    assert torch.equal(out, back)


def test_pytorchs_tensors_that_mean_more_than_their_memory_are_refused(torch):
    a, z = torch.ones(2, 2), torch.ones(2, 2, dtype=torch.complex64)
    for tensor in torch.nn.Parameter(a.bfloat16()), z.conj(), z.conj().imag, a.to_sparse():
        with pytest.raises(TypeError, match=r"^a: it is a torch\..* pass a\.detach\(\)"):
            clgemm.matmul(tensor, a)


def test_pytorchs_cuda_tensors_are_refused(torch):
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    a = torch.ones(2, 2)
    with pytest.raises(TypeError, match=r"^b: .* memory of CUDA, .* pass b\.cpu\(\)"):
        clgemm.matmul(a, a.cuda())
    assert clgemm.matmul(a, a.pin_memory()).sum() == 8
