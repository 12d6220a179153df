"""Rows that are on the GPU, from CuPy, PyTorch and Arrow's device interface."""

import ctypes

import numpy as np
import pyarrow as pa
import pytest

import kwscan

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture(params=["cupy", "torch"])
def library(request):
    return pytest.importorskip(request.param)


def to_gpu(library, values):
    return library.asarray(values) if library.__name__ == "cupy" else library.tensor(values, device="cuda")


def buffers_of(array):
    validity, offsets, text = array.buffers()
    return np.frombuffer(validity, np.uint8), np.frombuffer(offsets, np.int32), np.frombuffer(text, np.uint8)


def test_a_pair_is_scanned_in_place_and_its_results_stay_there(library, sample):
    keywords, rows, events = sample
    dictionary, plain = kwscan.Dictionary(keywords), [row or "" for row in rows]
    _, offsets, text = buffers_of(pa.array(rows))
    pair = to_gpu(library, text), to_gpu(library, offsets)

    found = dictionary.find(pair, offsets="chars")
    columns = [library.from_dlpack(found[name]) for name in found.column_names]
    assert found.device == "cuda:0"
    assert all(column.__dlpack_device__()[0] == 2 for column in columns)
    assert list(zip(*(column.tolist() for column in columns), strict=True)) == events
    assert pa.table(found).equals(pa.table(dictionary.find(plain)))

    assert library.from_dlpack(dictionary.contains(pair)).tolist() == list(dictionary.contains(plain))
    assert library.from_dlpack(dictionary.find(pair, capacity=2).keyword_id).tolist() == list(
        dictionary.find(plain, capacity=2).keyword_id
    )
    for by in "row", "keyword":
        assert library.from_dlpack(dictionary.count(pair, by=by)).tolist() == list(dictionary.count(plain, by=by))
    assert dictionary.count(pair) == len(events)

    columns[0][0] = 99  # the same memory
    assert found.row[0] == 99


def test_no_rows_and_no_events(library):
    dictionary, text = kwscan.Dictionary(["z"]), to_gpu(library, np.zeros(4, np.uint8))
    for offsets in [0], [0, 4]:
        found = dictionary.find((text, to_gpu(library, np.array(offsets))))
        assert library.from_dlpack(found.row).tolist() == []


def test_bad_offsets_are_reported(cupy):
    dictionary, text = kwscan.Dictionary(["a"]), cupy.full(64, ord("a"), cupy.uint8)
    for scan in dictionary.find, dictionary.contains, dictionary.count:
        with pytest.raises(ValueError, match="row 1"):
            scan((text, cupy.array([0, 8, 1 << 40, 64])))
    assert dictionary.count((text, cupy.array([0, 64]))) == 64
    with pytest.raises(ValueError, match="different devices"):
        dictionary.find((text, np.array([0, 64])))
    with pytest.raises(ValueError, match="rows are on cuda:0"):
        dictionary.find((text, cupy.array([0, 64])), device="cpu")


def keep_stream_busy(cupy):
    source = 'extern "C" __global__ void spin() { for (long long t = clock64(); clock64() - t < 300000000;) {} }'
    cupy.RawKernel(source, "spin")((1,), (1,), ())


def test_the_producers_stream_is_waited_for(cupy):
    dictionary, text, offsets = kwscan.Dictionary(["a"]), cupy.zeros(64, cupy.uint8), cupy.array([0, 64])
    assert dictionary.count((text, offsets)) == 0
    with cupy.cuda.Stream(non_blocking=True):
        keep_stream_busy(cupy)
        text.data.memset_async(ord("a"), 64)
        assert dictionary.count((text, offsets)) == 64


class DeviceArrayStruct(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
        ("buffers", ctypes.POINTER(ctypes.c_void_p)),
        *((name, ctypes.c_void_p) for name in ("children", "dictionary", "release", "private_data")),
        ("device_id", ctypes.c_int64),
        ("device_type", ctypes.c_int32),
        ("sync_event", ctypes.c_void_p),
    )


def struct_in(capsule):
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_device_array")
    return DeviceArrayStruct.from_address(address)


class LateDeviceArray:
    """A pyarrow array's export, pointed at copies on the GPU whose text arrives late, behind a sync event."""

    def __init__(self, cupy, array):
        self.cupy, self.array = cupy, array
        self.buffers = [cupy.asarray(buffer) for buffer in buffers_of(array)]
        self.text, self.stream = self.buffers[2].copy(), cupy.cuda.Stream(non_blocking=True)

    def __arrow_c_device_array__(self, requested_schema=None):
        self.buffers[2].fill(0)
        self.cupy.cuda.Device().synchronize()
        with self.stream:
            keep_stream_busy(self.cupy)
            self.buffers[2].data.copy_from_device_async(self.text.data, self.text.size)
            self.event = self.stream.record()
        self.event_handle = ctypes.c_void_p(self.event.ptr)
        capsules = self.array.__arrow_c_device_array__()
        struct = struct_in(capsules[1])
        for index, buffer in enumerate(self.buffers):
            struct.buffers[index] = buffer.data.ptr
        struct.device_id, struct.device_type, struct.sync_event = 0, 2, ctypes.addressof(self.event_handle)
        return capsules


def test_an_arrow_device_array(cupy, sample):
    keywords, rows, _ = sample
    dictionary, sliced = kwscan.Dictionary(keywords), pa.array(rows)[11:]
    on_gpu = LateDeviceArray(cupy, sliced)
    assert dictionary.contains(on_gpu).to_pylist() == dictionary.contains(sliced).to_pylist()
    found = dictionary.find(on_gpu)
    assert found.to_pylist() == dictionary.find(sliced).to_pylist()

    capsules = found.start.__arrow_c_device_array__()
    struct = struct_in(capsules[1])
    assert (struct.device_type, struct.device_id, struct.length) == (2, 0, len(found))
    assert struct.buffers[1] == cupy.from_dlpack(found.start).data.ptr
