# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pipelines inside this process. Importing it skips a test file that has no PyGObject to run on."""

import ctypes
import os
import sys

import numpy as np
import pytest
from pipeline import BUILD

gi = pytest.importorskip("gi")
try:
    gi.require_version("Gst", "1.0")
except ValueError as missing:
    pytest.skip(str(missing), allow_module_level=True)
if not (BUILD / "python" / "gstcudavision" / "_native.abi3.so").exists():
    pytest.skip("this build has no Python module", allow_module_level=True)

sys.path.insert(0, str(BUILD / "python"))

import gstcudavision  # noqa: E402
from gi.repository import Gst  # noqa: E402

Gst.init([])

ON_CUDA = os.environ.get("GST_CUDA_VISION_BACKEND") == "cuda"
WIDTH, HEIGHT = 641, 481


class Rig:
    """Puts frames of one size and format through elements that leave them on the device."""

    def __init__(self, elements="cudawarpperspective", form="RGB", size=(WIDTH, HEIGHT)):
        self.pipeline = Gst.parse_launch(
            f"appsrc name=src ! video/x-raw,format={form},width={size[0]},height={size[1]}"
            f",framerate=0/1 ! cudavisionupload ! {elements} ! {gstcudavision.DEVICE_CAPS}"
            " ! appsink name=sink sync=false async=false enable-last-sample=false"
        )
        self.pipeline.set_state(Gst.State.PLAYING)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.pipeline.set_state(Gst.State.NULL)
        del self.pipeline

    def process(self, pixels):
        return self.exchange(Gst.Buffer.new_wrapped(bytes(pixels)))

    def exchange(self, buffer):
        self.pipeline.get_by_name("src").emit("push-buffer", buffer)
        sample = self.pipeline.get_by_name("sink").emit("try-pull-sample", 20 * Gst.SECOND)
        error = self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
        assert sample, error.parse_error() if error else "the pipeline has stalled"
        return sample

    def filled(self, value):
        """The next frame of the default size and format, with that value in every byte."""
        stride = (3 * WIDTH + 3) // 4 * 4
        return gstcudavision.get_frame(self.process(bytes([value]) * stride * HEIGHT))


class TensorRig(Rig):
    """Puts RGB frames of any size through cudawarptensor. Widths must be multiples of 4."""

    def __init__(self, properties="", before=""):
        self.pipeline = Gst.parse_launch(
            f"appsrc name=src format=time ! {before} cudavisionupload"
            f" ! cudawarptensor name=warp {properties}"
            " ! appsink name=sink sync=false async=false enable-last-sample=false"
        )
        self.pipeline.set_state(Gst.State.PLAYING)

    def set(self, **properties):
        for name, text in properties.items():
            Gst.util_set_object_arg(self.pipeline.get_by_name("warp"), name, text)

    def process(self, pixels, pts=0):
        height, width, _ = pixels.shape
        caps = f"video/x-raw,format=RGB,width={width},height={height},framerate=1/1"
        self.pipeline.get_by_name("src").set_property("caps", Gst.Caps.from_string(caps))
        buffer = Gst.Buffer.new_wrapped(pixels.tobytes())
        buffer.pts, buffer.duration = pts, Gst.SECOND
        return self.exchange(buffer)


class _CopySide(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_size_t) for name in ["x", "y", "type", "host", "device", "array", "pitch"]
    )


class _Copy(ctypes.Structure):
    """CUDA_MEMCPY2D on a little-endian machine."""

    _fields_ = (("src", _CopySide), ("dst", _CopySide), ("size", ctypes.c_size_t * 2))


def cuda(name, *arguments):
    """Calls the driver in the primary context of GPU 0."""
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    driver.cuCtxPushCurrent_v2(context)
    result = getattr(driver, name)(*arguments)
    driver.cuCtxPopCurrent_v2(ctypes.byref(context))
    driver.cuDevicePrimaryCtxRelease_v2(0)
    assert result == 0, f"{name} gave {result}"


def queue_download(array, stream):
    """Returns pinned memory, never freed, that holds the array once `stream` has got that far."""
    rows, row_bytes = array.shape[0], int(np.prod(array.shape[1:])) * array.dtype.itemsize
    host = ctypes.c_void_p()
    cuda("cuMemHostAlloc", ctypes.byref(host), ctypes.c_size_t(rows * row_bytes), 0)
    source = _CopySide(type=2, device=array.pointer, pitch=array.strides[0])
    copy = _Copy(source, _CopySide(type=1, host=host.value, pitch=row_bytes), (row_bytes, rows))
    cuda("cuMemcpy2DAsync_v2", ctypes.byref(copy), ctypes.c_void_p(stream))
    memory = (ctypes.c_uint8 * (rows * row_bytes)).from_address(host.value)
    return np.frombuffer(memory, array.dtype).reshape(array.shape)


def to_numpy(array):
    """Reads an array that has no gaps within its rows, on either back end."""
    if not ON_CUDA:
        return np.from_dlpack(array)
    interface = array.__cuda_array_interface__
    assert (interface["data"][0], interface["strides"]) == (array.pointer, array.strides)
    result = queue_download(array, None)
    cuda("cuStreamSynchronize", None)
    return result
