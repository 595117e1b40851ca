# SPDX-License-Identifier: LGPL-2.1-or-later
"""The memory of a call's result."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._array import CPU, DeviceArray
from ._places import ITEM_BYTES, Place, from_numpy, is_on_host


class Output:
    """The array that a call writes, and what the call returns."""

    def __init__(
        self,
        place: Place,
        first_input: Any,
        shape: tuple[int, ...],
        dtype: str,
        out: Any = None,
        spare_bytes: int = 0,
    ) -> None:
        """The result goes where `first_input` is. `spare` gets `spare_bytes` on the device."""
        self._host_out: NDArray[Any] | None = None
        size = -(-math.prod(shape) * ITEM_BYTES[dtype] // 16) * 16
        if out is not None:
            self.result = out
            self.array = self._open_out(place, out, shape, dtype)
        elif isinstance(first_input, np.ndarray):
            self.result = np.empty(shape, dtype)
            self.array = from_numpy(self.result)
        elif place.address[0] != CPU and is_on_host(first_input):
            self.array = _native.allocate(CPU, size or 1).view(0, dtype, shape)
            self.result = DeviceArray(self.array)
        else:
            memory = place.allocate(size + spare_bytes or 1)
            self.array = memory.view(0, dtype, shape)
            self.result = DeviceArray(self.array, place)
            self.spare = memory.view(size, "uint8", (spare_bytes,)) if spare_bytes else self.array
            return
        self.spare = place.allocate(spare_bytes) if spare_bytes else self.array

    def _open_out(
        self, place: Place, out: Any, shape: tuple[int, ...], dtype: str
    ) -> _native.Array:
        opened = None if isinstance(out, np.ndarray) else place.open("out", out)
        if opened is None or opened.device_id == CPU:
            host = self._host_out = out if opened is None else place.download(opened)
            found = host.shape, str(host.dtype), host.flags.writeable, host.strides
        else:
            found = opened.shape, opened.dtype, opened.is_writable, opened.strides
        if found[1] != dtype:
            raise TypeError(f"out must be of {dtype}, not {found[1]}")
        if found[0] != shape:
            raise ValueError(f"out must have the shape {shape}, not {found[0]}")
        if not found[2] or any(n > 1 and not step for n, step in zip(shape, found[3], strict=True)):
            raise ValueError("out is read-only, or has been broadcast")
        if opened is not None and opened.device_id != CPU:
            return opened
        self._written = host if host.flags.carray else np.empty(shape, dtype)
        return from_numpy(self._written)

    def finish(self) -> Any:
        if self._host_out is not None and self._written is not self._host_out:
            self._host_out[...] = self._written
        return self.result
