# SPDX-License-Identifier: LGPL-2.1-or-later
"""The array libraries behind one interface, and the elements that the array functions must equal.

put(base, view) copies a NumPy array to the library, and gives that view of the copy. get() copies
one of the library's arrays, or a DeviceArray, to NumPy.
"""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest
from embedded import ON_CUDA, Gst, Rig, cuda, gstcudavision, queue_download

DELAY_CYCLES = 100_000_000  # about 50 ms


def whole(array):
    return array


def read(array):
    """Copies a DeviceArray with positive strides through the bare driver."""
    if isinstance(array, np.ndarray):
        return array
    if array.device_id is None:
        return np.from_dlpack(array).copy()
    pointer = array.__cuda_array_interface__["data"][0]
    if not all(array.shape):
        return np.empty(array.shape, array.dtype)
    size = int(np.dot(np.subtract(array.shape, 1), array.strides)) + array.dtype.itemsize
    row = SimpleNamespace(pointer=pointer, shape=(1, size), strides=(size, 1), dtype=np.dtype("u1"))
    memory = queue_download(row, None)
    cuda("cuStreamSynchronize", None)
    return np.ndarray(array.shape, array.dtype, memory, 0, array.strides).copy()


class NumPy:
    get = staticmethod(read)

    def put(self, base, view=whole):
        return view(base.copy())

    def view(self, array, view):
        return view(array)

    def side_stream(self):
        return contextlib.nullcontext()


class Own(NumPy):
    """DeviceArrays in the plugin's memory. The extension gives them any type and strides."""

    def put(self, base, view=whole):
        places, native = gstcudavision._places, gstcudavision._native
        place, base = places.find_place(()), np.ascontiguousarray(base)
        memory = place.allocate(base.nbytes or 1)
        if base.size:
            dst = memory.view(0, "uint8", (1, base.nbytes, 1))
            src = places.from_numpy(base.view(np.uint8).reshape(dst.shape))
            native.copy(place, (dst, False, False, None), (src, False, False, None))
        array = memory.view(0, base.dtype.name, base.shape)
        return self.view(gstcudavision.DeviceArray(array), view)

    def view(self, array, view):
        model = np.empty(array.shape, array.dtype)
        part = view(model)
        offset = part.ctypes.data - model.ctypes.data
        return gstcudavision.DeviceArray(
            array._array.view(offset, part.dtype.name, part.shape, part.strides)
        )


class Torch(NumPy):
    def __init__(self):
        self.module = pytest.importorskip("torch")
        if ON_CUDA and not self.module.cuda.is_available():
            pytest.skip("PyTorch finds no GPU")

    def put(self, base, view=whole):
        if not hasattr(self.module, base.dtype.name):
            pytest.skip(f"this PyTorch has no {base.dtype}")
        return view(self.module.from_numpy(base.copy()).to("cuda" if ON_CUDA else "cpu"))

    def take(self, array):
        return array if self.module.is_tensor(array) else self.module.from_dlpack(array)

    def get(self, array):
        return array if isinstance(array, np.ndarray) else self.take(array).cpu().numpy()

    def side_stream(self):
        streams = self.module.cuda
        return streams.stream(streams.Stream()) if ON_CUDA else contextlib.nullcontext()

    def delay(self):
        self.module.cuda._sleep(DELAY_CYCLES)

    def wait(self):
        self.module.cuda.synchronize()

    def capture(self, work):
        """Returns what `work` does, and a function that replays it."""
        graph = self.module.cuda.CUDAGraph()
        with self.module.cuda.graph(graph):
            result = work()
        return result, graph.replay


class CuPy(NumPy):
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        if not ON_CUDA:
            pytest.skip("CuPy has no arrays on the CPU")
        try:
            self.module.cuda.runtime.getDeviceCount()
        except RuntimeError:
            pytest.skip("CuPy finds no GPU")
        self.streams = []

    def put(self, base, view=whole):
        array = self.module.asarray(base.copy())
        self.module.cuda.get_current_stream().synchronize()
        return view(array)

    def take(self, array):
        return array if isinstance(array, self.module.ndarray) else self.module.from_dlpack(array)

    def get(self, array):
        return array if isinstance(array, np.ndarray) else self.take(array).get()

    def side_stream(self):
        stream = self.module.cuda.Stream(non_blocking=True)
        self.streams.append(stream)
        return stream

    def delay(self):
        source = (
            'extern "C" __global__ void spin() { long long start = clock64();'
            f" while (clock64() - start < {DELAY_CYCLES}) {{}} }}"
        )
        self.module.RawKernel(source, "spin")((1,), (1,), ())

    def wait(self):
        self.module.cuda.Device().synchronize()

    def capture(self, work):
        """The pool keeps freed memory for its stream, which nothing but the graph then uses."""
        with self.side_stream() as stream:
            work()
            stream.synchronize()
            stream.begin_capture()
            try:
                result = work()
            finally:
                graph = stream.end_capture()
        return result, lambda: graph.launch(stream)


@pytest.fixture(params=[NumPy, Own, Torch, CuPy])
def library(request):
    return request.param()


@pytest.fixture(params=[Torch, CuPy])
def gpu_library(request):
    if not ON_CUDA:
        pytest.skip("the CPU back end has no streams")
    return request.param()


def noise(rng, shape, dtype="uint8"):
    return rng.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def describe(form, width, height, more=""):
    return f"video/x-raw,format={form},width={width},height={height},framerate=1/1{more}"


def host_sample(pixels, form, size=None, more=""):
    """A sample in system memory. `size` is for a format whose planes are not the array's axes."""
    planar = form == "RGBP"
    width, height = size or pixels.shape[planar : planar + 2][::-1]
    rows = np.ascontiguousarray(pixels).view(np.uint8)
    rows = rows.reshape(len(pixels) * (height if planar else 1), -1)
    buffer = Gst.Buffer.new_wrapped(np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes())
    buffer.pts, buffer.duration = 0, Gst.SECOND
    caps = Gst.Caps.from_string(describe(form, width, height, more))
    return Gst.Sample.new(buffer, caps, None, None)


class Pipe(Rig):
    """Plays a launch line that has an appsink named sink, and by default an appsrc named src."""

    SINK = "appsink name=sink sync=false async=false enable-last-sample=false"

    def __init__(self, elements, head="appsrc name=src format=time !", state=Gst.State.PLAYING):
        self.pipeline = Gst.parse_launch(f"{head} {elements} ! {self.SINK}")
        self.pipeline.set_state(state)

    def push(self, sample, name="src"):
        assert self.pipeline.get_by_name(name).emit("push-sample", sample) == Gst.FlowReturn.OK

    def pull(self, name="sink"):
        sample = self.pipeline.get_by_name(name).emit("try-pull-sample", 20 * Gst.SECOND)
        error = self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
        assert sample, error.parse_error() if error else "the pipeline has stalled"
        return sample


def through(elements, sample):
    with Pipe(elements) as pipe:
        pipe.push(sample)
        return pipe.pull()


def as_properties(options):
    def write(value):
        return value if isinstance(value, str) else ",".join(map(str, np.ravel(value).tolist()))

    return " ".join(f"{name.replace('_', '-')}={write(value)}" for name, value in options.items())


def run_warp(sample, form, size, options, before=""):
    caps = f"{gstcudavision.DEVICE_CAPS},format={form},width={size[0]},height={size[1]}"
    warp = f"cudawarpperspective {as_properties(options)} ! {caps},pixel-aspect-ratio=1/1"
    return read(gstcudavision.get_frame(through(f"cudavisionupload ! {before} {warp}", sample)))


def run_batch(samples, size, options, before=""):
    head = "".join(
        f"appsrc name=src{i} format=time ! cudavisionupload ! {before} batch.sink_{i} "
        for i in range(len(samples))
    )
    batch = f"cudabatchtensor name=batch width={size[0]} height={size[1]} {as_properties(options)}"
    with Pipe(batch, head) as pipe:
        for i, sample in enumerate(samples):
            pipe.push(sample, f"src{i}")
            pipe.pipeline.get_by_name(f"src{i}").emit("end-of-stream")
        return gstcudavision.get_batch(pipe.pull())


def run_crop(sample, size, count, options, before=""):
    crop = f"cudacroptensor batch-size={count} width={size[0]} height={size[1]}"
    elements = f"cudavisionupload ! {before} {crop} {as_properties(options)}"
    return gstcudavision.get_batch(through(elements, sample))


def assert_same(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(found, expected)
