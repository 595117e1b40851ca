# SPDX-License-Identifier: LGPL-2.1-or-later
"""Where a call works: its device, its stream, and the allocator of its memory.

With arrays of PyTorch or CuPy on a GPU, these are that library's current stream and its allocator.
So a call behaves as one of the library's own, under the capture of a CUDA graph too. No library is
imported here: it is used only if an argument comes from it.
"""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._array import CPU, LEGACY_STREAM, DeviceArray

ITEM_BYTES = {
    **{"uint8": 1, "uint16": 2, "float16": 2, "float32": 4},
    **{"float64": 8, "int32": 4, "int64": 8, "uint32": 4},
}
_NUMPY_TYPES = {np.dtype(name): name for name in ITEM_BYTES}
_DL_GPUS = (2, 13)  # DLPack's device types for CUDA's own and managed memory
_MAX_KEPT_LOAN = 2 << 20
_kept = threading.local()


def from_numpy(array: NDArray[Any]) -> _native.Array:
    """The array must be contiguous, and of a type in ITEM_BYTES."""
    return _native.from_host(array, (array.ctypes.data, _NUMPY_TYPES[array.dtype], array.shape))


class _HostMemory:
    """Exposes a host array by `__array_interface__`, since older NumPy has no from_dlpack()."""

    def __init__(self, array: _native.Array) -> None:
        self._array = array
        self.__array_interface__ = {
            "version": 3,
            "data": (array.pointer or 1, not array.is_writable),
            "typestr": np.dtype(array.dtype).str,
            "shape": array.shape,
            "strides": array.strides,
        }


class Place:
    """A device and a stream, by default the legacy one. Memory comes from the plugin."""

    def __init__(self, device_id: int, stream: int = LEGACY_STREAM) -> None:
        self.address = (device_id, stream)

    def renew(self) -> Place:
        """The place of a later call on this one's result."""
        return Place(*self.address)

    def allocate(self, size: int) -> _native.Array:
        return _native.allocate(self.address[0], size)

    def lend(self, size: int) -> _native.Array:
        """Gives the extension scratch memory for one call."""
        return self.allocate(size)

    def share_result(self, stream: int) -> None:
        """Notes that another stream uses the first array which was allocated."""

    def export(self, array: Any) -> object:
        if array.__dlpack_device__()[0] in _DL_GPUS:
            return array.__dlpack__(stream=self.address[1])
        return array.__dlpack__()

    def open(self, name: str, array: Any) -> _native.Array:
        """Opens an array without a copy. On a GPU, the stream then waits for its contents."""
        if isinstance(array, DeviceArray):
            opened = array._array
        elif not hasattr(array, "__dlpack__"):
            raise TypeError(f"{name} must be an array, not {type(array).__name__}")
        else:
            try:
                opened = _native.from_dlpack(self.export(array))
            except (TypeError, BufferError, RuntimeError) as error:
                kind = getattr(array, "dtype", type(array).__name__)
                raise TypeError(f"{name} of {kind} cannot be used: {error}") from None
            except ValueError as error:
                raise ValueError(f"{name} cannot be used: {error}") from None
        if opened.device_id not in (CPU, self.address[0]):
            raise ValueError(
                f"{name} is on GPU {opened.device_id}, but the call works on GPU {self.address[0]}"
            )
        return array._use_on(self.address[1]) if isinstance(array, DeviceArray) else opened

    def read(self, name: str, array: Any) -> _native.Array:
        """The same for an input. One on the host becomes contiguous."""
        if not isinstance(array, np.ndarray):
            opened = self.open(name, array)
            if opened.device_id != CPU:
                return opened
            array = np.asarray(_HostMemory(opened))
        if array.dtype.newbyteorder("=") not in _NUMPY_TYPES:
            raise TypeError(f"{name} of {array.dtype} cannot be used: its type is not supported")
        if array.ndim > 4:
            raise ValueError(f"{name} cannot be used: it has {array.ndim} axes")
        return from_numpy(np.require(array, array.dtype.newbyteorder("="), "CA"))

    def download(self, array: _native.Array) -> NDArray[Any]:
        """Returns an array of at most three axes on the host, and waits for it."""
        if array.device_id == CPU:
            return np.asarray(_HostMemory(array))
        result = np.empty(array.shape, array.dtype)
        if result.size:
            missing = 3 - result.ndim
            shape, strides = (1,) * missing + array.shape, (0,) * missing + array.strides
            src = array.view(0, array.dtype, shape, strides)
            dst = from_numpy(result.reshape(shape))
            _native.copy(self, (dst, False, False, None), (src, False, False, None))
        return result


class _TorchPlace(Place):
    def __init__(self, device_id: int) -> None:
        self._torch = torch = sys.modules["torch"]
        self._result = None
        self._has_lent = False
        # Triton calls this too. torch.cuda.current_stream() takes ten times as long.
        self.address = (device_id, torch._C._cuda_getCurrentRawStream(device_id) or LEGACY_STREAM)

    def renew(self) -> Place:
        return _TorchPlace(self.address[0])

    def allocate(self, size: int) -> _native.Array:
        torch, (device_id, stream) = self._torch, self.address
        memory = torch.empty(size, dtype=torch.uint8, device=device_id)
        if self._result is None:
            self._result = memory
        return _native.from_dlpack(torch.to_dlpack(memory), stream)

    def lend(self, size: int) -> _native.Array:
        """Each thread reuses one small buffer on the same stream, except in a graph's capture."""
        is_first, self._has_lent = not self._has_lent, True
        if not is_first or size > _MAX_KEPT_LOAN or self._torch.cuda.is_current_stream_capturing():
            return self.allocate(size)
        if getattr(_kept, "key", None) != (self.address, size):
            _kept.loan, _kept.key = self.allocate(size), (self.address, size)
        loan: _native.Array = _kept.loan
        return loan

    def share_result(self, stream: int) -> None:
        cuda, device_id = self._torch.cuda, self.address[0]
        if self._result is not None:
            is_default = stream == LEGACY_STREAM
            self._result.record_stream(
                cuda.default_stream(device_id)
                if is_default
                else cuda.ExternalStream(stream, device_id)
            )

    def export(self, array: Any) -> object:
        is_own = isinstance(array, self._torch.Tensor)
        return self._torch.to_dlpack(array) if is_own else super().export(array)


class _CupyPlace(Place):
    def __init__(self, device_id: int) -> None:
        self._cupy = sys.modules["cupy"]
        with self._cupy.cuda.Device(device_id):
            self._stream = self._cupy.cuda.get_current_stream()  # which must outlive the result
        self.address = (device_id, self._stream.ptr or LEGACY_STREAM)

    def renew(self) -> Place:
        return _CupyPlace(self.address[0])

    def allocate(self, size: int) -> _native.Array:
        with self._cupy.cuda.Device(self.address[0]):
            memory = self._cupy.empty(size, np.uint8)
            return _native.from_dlpack(memory.__dlpack__(stream=-1), self.address[1])


@cache
def _get_library(kind: type) -> str:
    """The array library that a class derives from, or else the class's own package."""
    packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
    return next((name for name in packages if name in ("torch", "cupy", "numpy")), packages[0])


@cache
def _get_default_device() -> int:
    device_id, fallback = _native.find_default_device()
    if fallback:
        advice = "Set GST_CUDA_VISION_BACKEND to cpu to silence this warning"
        warnings.warn(f"{fallback}. {advice}", RuntimeWarning, stacklevel=4)
    return device_id


def find_place(arguments: Iterable[Any]) -> Place:
    """The first GPU argument sets the device, the first of PyTorch or CuPy also the stream."""
    device_id = None
    for argument in arguments:
        library = _get_library(type(argument))  # type: ignore[arg-type]
        if library == "torch":
            if getattr(argument, "is_cuda", False):
                return _TorchPlace(argument.get_device() if device_id is None else device_id)
        elif library == "cupy":
            return _CupyPlace(argument.device.id if device_id is None else device_id)
        elif isinstance(argument, DeviceArray) and device_id is None:
            if isinstance(argument._place, _TorchPlace | _CupyPlace):
                return argument._place.renew()
            device_id = argument.device_id
        elif device_id is None and argument is not None and library != "numpy":
            device_id = _find_device(argument)
    return Place(_get_default_device() if device_id is None else device_id)


def _find_device(argument: Any) -> int | None:
    if _native.is_sample(argument):
        return _native.describe_sample(argument)[0]
    kind, device_id = getattr(argument, "__dlpack_device__", lambda: (0, 0))()
    return int(device_id) if kind in _DL_GPUS else None


def to_numpy(name: str, values: Any) -> NDArray[Any]:
    """Converts a sequence or any library's array. It waits for an array on a GPU."""
    if isinstance(values, np.ndarray) or not hasattr(values, "__dlpack__"):
        try:
            array = np.asarray(values)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} is no array of numbers: {error}") from None
        if array.dtype.kind not in "iuf":
            raise TypeError(f"{name} must hold numbers, not {values!r:.60}")
        return array
    place = find_place([values])
    opened = place.open(name, values.detach() if hasattr(values, "detach") else values)
    if len(opened.shape) > 3:
        raise ValueError(f"{name} must have at most three axes, not the shape {opened.shape}")
    return place.download(opened)


def is_on_host(source: Any) -> bool:
    if _get_library(type(source)) == "torch":  # type: ignore[arg-type]
        return not source.is_cuda
    return not _native.is_sample(source) and _find_device(source) is None
