import time

import numpy as np
import pytest

import clgemm
from support import OnDevice, assert_same, eventually, integers


@pytest.fixture
def unordered(cl, context):
    if not clgemm.select_device().out_of_order_queues:
        pytest.skip("the device has no out-of-order queues")
    out_of_order = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    return OnDevice(cl.CommandQueue(context, properties=out_of_order))


@pytest.mark.parametrize("late", ["a", "b", "out", "bias"])
def test_a_call_follows_each_operands_events_without_waiting(cl, context, device, late):
    host = {"a": integers(2, 1, 3, 5), "b": integers(3, 5, 4), "out": integers(2, 3, 3, 4)}
    host["bias"] = integers(4)
    arrays = {name: device.put(value * (name != late)) for name, value in host.items()}
    clgemm.matmul(arrays["a"], arrays["b"], bias=arrays["bias"]).finish()

    gate, other = cl.UserEvent(context), cl.CommandQueue(context)
    try:
        source, target = device.put(host[late]).base_data, arrays[late].base_data
        arrays[late].add_event(cl.enqueue_copy(other, target, source, wait_for=[gate]))
        clgemm.matmul(**arrays, beta=1)
        done = arrays["out"].events[-1]
        assert all(done in array.events for array in arrays.values())
        assert done.command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert_same(arrays["out"].get(), host["a"] @ host["b"] + host["out"] + host["bias"])


def test_reads_and_writes_keep_their_order_on_an_out_of_order_queue(unordered):
    shift, x = np.roll(np.eye(16, dtype=np.float32), 1, 0), integers(3, 2, 16, 16)
    shifts = unordered.put(np.stack([shift] * 3)[:, None])
    first, second = unordered.put(x), unordered.put(np.zeros_like(x))
    for _ in range(25):
        clgemm.matmul(shifts, first, second)
        clgemm.matmul(shifts, second, first)
    assert_same(first.get(), np.roll(x, 50, 2))


def test_calls_with_the_same_number_as_their_bias_do_not_wait_for_each_other(
    cl, context, unordered
):
    if "Portable Computing Language" not in clgemm.select_device().platform:
        pytest.skip("only PoCL is known to let a command pass one that waits")
    host = integers(3, 3)
    first, late, free = (unordered.put(host.copy()) for _ in range(3))
    clgemm.matmul(first, first, bias=2).finish()
    gate, complete = cl.UserEvent(context), cl.command_execution_status.COMPLETE
    try:
        late.add_event(gate)
        clgemm.matmul(late, late, bias=2)
        result = clgemm.matmul(free, free, bias=2)
        unordered.queue.flush()
        assert eventually(lambda: result.events[-1].command_execution_status == complete)
    finally:
        gate.set_status(complete)
        unordered.queue.finish()
    assert_same(result.get(), host @ host + 2)


def test_blocks_of_one_matrix_and_updates_in_place_need_no_copy(cl, device, monkeypatch):
    host = integers(8, 8)
    whole = device.put(host)
    monkeypatch.setattr(cl.array, "empty", None)
    clgemm.matmul(whole[4:, :4], whole[:4, 4:], whole[4:, 4:], alpha=-1, beta=1)
    clgemm.axpy(whole[0], whole[1], out=whole[1])
    host[4:, 4:] -= host[4:, :4] @ host[:4, 4:]
    host[1] += host[0]
    assert_same(whole.get(), host)


def test_the_queue_is_the_keywords_or_else_outs_or_else_an_inputs(cl, context, device):
    a = device.put(integers(3, 3))
    assert clgemm.matmul(a.with_queue(None), a).queue is device.queue
    other = cl.CommandQueue(context)
    assert clgemm.matmul(a, a, queue=other).queue is other
    out = clgemm.matmul(a, a, cl.array.empty(other, (3, 3), np.float32))
    assert out.events[-1].command_queue == other
    assert_same(out.get(), a.get() @ a.get())


def test_results_come_from_the_inputs_pool(cl, device):
    import pyopencl.tools

    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(device.queue))
    a = cl.array.to_device(device.queue, integers(3, 3), allocator=pool)
    product = clgemm.matmul(a, a)
    assert pool.active_blocks == 2
    assert_same(product.get(), a.get() @ a.get())


def test_no_temporary_and_no_other_queue_takes_from_a_pool(cl, context, device, unordered):
    import pyopencl.tools

    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(device.queue))
    host = integers(3, 3)
    a = cl.array.to_device(device.queue, host, allocator=pool)
    assert clgemm.matmul(a, a, queue=cl.CommandQueue(context)).allocator is None
    assert clgemm.matmul(a.with_queue(unordered.queue), a).allocator is None
    assert_same(clgemm.matmul(a, a, out=a).get(), host @ host)
    assert (pool.active_blocks, pool.held_blocks) == (1, 0)


def test_any_number_of_calls_may_wait_behind_one_event(cl, context, device):
    host = integers(3, 3)
    a, gate = device.put(host), cl.UserEvent(context)
    a.add_event(gate)
    try:
        products = [clgemm.matmul(a, a) for _ in range(30)]
        assert a.events == products[-1].events
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert_same(products[-1].get(), host @ host)


def test_a_batch_of_several_calls_is_checked_before_any_runs(cl, device):
    a, b = device.put(integers(2, 1, 4, 4)), device.put(integers(3, 4, 4))
    memory = cl.array.zeros(device.queue, 5 * 16, np.float32)
    for strides, message in ((192, 64, 16, 4), "the buffer holds 320"), ((64, 64, 16, 4), "share"):
        place = {"data": memory.base_data, "strides": strides}
        out = cl.array.Array(device.queue, (2, 3, 4, 4), np.float32, **place)
        with pytest.raises(clgemm.Error, match=message):
            clgemm.matmul(a, b, out)
        assert not memory.get().any()


def test_check_reads_strided_integers(device):
    a = integers(4, 8, dtype=np.int8)[:, ::2]
    assert clgemm.check(device.put(a), device.put(a), a.astype(np.int32) @ a)


def test_what_cannot_run_without_a_copy_is_refused(cl, context, device):
    host = integers(3, 3)
    a = device.put(host)
    foreign = cl.array.to_device(cl.CommandQueue(cl.Context(context.devices)), host)
    odd = cl.array.Array(device.queue, (2, 3), np.float32, data=a.base_data, offset=2)
    repeated = device.put(np.broadcast_to(host, (2, 3, 3)))
    for arguments, keywords, message in [
        ((a, host), {}, "b: it is in the host's memory"),
        ((a, a, host), {}, "out: it is in the host's memory"),
        ((a, device.put(host.astype(float))), {}, "a: it is float32, but the call needs float64"),
        ((a, foreign), {}, "B: the buffer is of another context"),
        ((odd, a), {}, "a: its offset of 2 bytes"),
        ((a, a, repeated), {}, "share memory"),
        ((a.with_queue(None),) * 2, {}, "queue: the call needs a CommandQueue"),
        ((a, a), {"device": 0}, "device: it is for NumPy arrays"),
        ((host, host), {"queue": device.queue}, "queue: it is for PyOpenCL arrays"),
    ]:
        with pytest.raises(clgemm.Error, match=message):
            clgemm.matmul(*arguments, **keywords)


def test_calls_on_arrays_that_lie_alike_take_their_own_memory_scalars_and_overlap(device):
    host, bias = integers(5, 4, 4), integers(2, 4)
    stack, biases = device.put(host), device.put(bias)
    for i, j, k, alpha in (0, 1, 2, 1), (1, 0, 3, 2), (0, 3, 0, -1), (3, 2, 4, 3):
        keywords = {"alpha": alpha, "beta": 2, "bias": biases[k % 2], "activation": "relu"}
        assert_same(clgemm.matmul(stack[i], stack[j]).get(), host[i] @ host[j])
        out = stack[k]
        assert clgemm.matmul(stack[i], stack[j], out, **keywords) is out
        host[k] = np.maximum(alpha * host[i] @ host[j] + 2 * host[k] + bias[k % 2], 0)
        assert_same(stack.get(), host)


def test_an_updated_operand_is_not_converted_either(device):
    with pytest.raises(TypeError, match="y: it is float32, but the call needs float64"):
        clgemm.axpy(device.put(integers(3, dtype=float)), device.put(integers(3)))


def test_a_call_takes_its_turn_on_the_queue_of_each_array(cl, context, device):
    first, second, third = integers(3, 3, 3)
    other = cl.CommandQueue(context)
    a, b = device.put(first), cl.array.to_device(other, first)
    clgemm.matmul(a, b).finish()
    gates = [cl.UserEvent(context) for _ in range(2)]
    try:
        # Neither write is among b's events, and the second would be free to run first.
        cl.enqueue_copy(other, b.data, device.put(second.copy()).data, wait_for=gates[:1])
        a.add_event(gates[1])
        product = clgemm.matmul(a, b)
        b.set(third, async_=True)
        gates[0].set_status(cl.command_execution_status.COMPLETE)
        other.flush()
        time.sleep(0.1)
    finally:
        for gate in gates:
            if gate.command_execution_status != cl.command_execution_status.COMPLETE:
                gate.set_status(cl.command_execution_status.COMPLETE)
    assert_same(product.get(), first @ second)
    assert_same(b.get(), third)


def test_an_updated_number_broadcasts(device):
    r, *_ = clgemm.rotg(device.put(np.float32([12])), device.put(np.float32([5, 9])))
    assert r.get() == pytest.approx([13, 15])
