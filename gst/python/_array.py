# SPDX-License-Identifier: LGPL-2.1-or-later
"""Device memory as arrays that PyTorch, CuPy and NumPy can use without a copy."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _native

if TYPE_CHECKING:
    from ._places import Place

CPU = -1
# DLPack's device types.
_DL_CPU, _DL_CUDA = 1, 2
# DLPack's special stream numbers. Any other stream is a pointer, so it lies past the first page.
_NO_ORDERING, LEGACY_STREAM, _PER_THREAD_STREAM = -1, 1, 2
_LOWEST_ADDRESS = 4096
_ALL_STREAMS = -1


def check_stream(stream: int) -> int:
    """Takes CUDA's handle or DLPack's number, and returns the latter."""
    stream = operator.index(stream)
    if not (0 <= stream <= _PER_THREAD_STREAM or _LOWEST_ADDRESS <= stream < 2**63):
        raise ValueError(f"stream {stream} is not a CUDA stream")
    return stream or LEGACY_STREAM


class DeviceArray:
    """An array in device memory, for `from_dlpack` or `__cuda_array_interface__`.

    The array and every tensor made from it keep that memory alive. Treat those of a sample as
    read-only, since other branches of the pipeline may share it. On the CPU back end they are CPU
    tensors. copy.copy() gives another array of the same memory.
    Deep copies and pickles are refused.

    Attributes:
        pointer: The device address of the first item.
        shape: The number of items along each axis.
        strides: Bytes from one item to the next along each axis.
        dtype: The items' type.
        device_id: The GPU's ordinal, or None on the CPU back end.
    """

    def __init__(self, array: _native.Array, place: Place | None = None) -> None:
        """`place` is the device, stream and allocator of the call that made the array."""
        self._array = array
        self._place = place

    @property
    def pointer(self) -> int:
        return self._array.pointer

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array.shape

    @property
    def strides(self) -> tuple[int, ...]:
        return self._array.strides

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._array.dtype)

    @property
    def device_id(self) -> int | None:
        device_id = self._array.device_id
        return None if device_id == CPU else device_id

    def __repr__(self) -> str:
        where = "the CPU" if self.device_id is None else f"GPU {self.device_id}"
        return (
            f"<DeviceArray of {self.dtype} at {self.pointer:#x} on {where},"
            f" shape {self.shape}, strides {self.strides}>"
        )

    def __copy__(self) -> DeviceArray:
        return DeviceArray(self._array, self._place)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A DeviceArray cannot be pickled or deep-copied, since it only points into a buffer."
            " Copy its data with torch.from_dlpack(array).clone() or cupy.from_dlpack(array).copy()"
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        """Always raises. Without it, np.asarray() would silently return an array of one object."""
        raise TypeError(
            "A DeviceArray is not copied to NumPy unasked. Use torch.from_dlpack(array).cpu() or"
            " cupy.from_dlpack(array).get(), or in a pipeline put cudavisiondownload before the"
            " appsink"
        )

    def _use_on(self, stream: int) -> _native.Array:
        self._array.order(stream)
        if self._place and stream != self._place.address[1]:
            self._place.share_result(stream)
        return self._array

    def __dlpack_device__(self) -> tuple[int, int]:
        device_id = self._array.device_id
        return (_DL_CPU, 0) if device_id == CPU else (_DL_CUDA, device_id)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Makes `stream` wait for the data, and returns a capsule. The CPU does not wait."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError(f"{self!r} is only exported in place: copy the tensor afterwards")

        if stream != _NO_ORDERING:
            self._use_on(LEGACY_STREAM if stream is None else check_stream(stream))
        return self._array.to_dlpack(max_version is not None and max_version[0] >= 1)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Blocks until the data is ready, since some consumers ignore the "stream" entry."""
        if self.device_id is None:
            raise AttributeError("Memory of the CPU back end has no CUDA interface: use DLPack")
        self._array.order(_ALL_STREAMS)
        return {
            "version": 3,
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.dtype.str,
            # PyTorch refuses memory that is marked read-only, hence False. CuPy refuses a null
            # pointer, so even an empty array gives its address.
            "data": (self.pointer, False),
            "stream": None,
        }
