# SPDX-License-Identifier: LGPL-2.1-or-later
"""A network's input, and what each of its slots shows."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._gi import to_gst_sample
from ._tensor import get_tensor
from ._warp import TO_INPUT, Warp, move

if TYPE_CHECKING:
    from gi.repository import Gst


@dataclass(frozen=True, eq=False)
class Slot:
    """One picture of a batch. What does not apply to it is None.

    Copies share the sample, and a pickle leaves it out.

    Attributes:
        warp: From the frame or image to the slot.
        pad: The N of cudabatchtensor's pad sink_N.
        pts: The frame's timestamp, in nanoseconds.
        sample: The frame on the device, with keep-frames.
        region: A crop's index among the regions.
        label, id: That region's.
    """

    warp: Warp
    pad: int | None = None
    pts: int | None = None
    sample: Gst.Sample | None = None
    region: int | None = None
    label: str | None = None
    id: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"sample": None}

    def __copy__(self) -> Slot:
        return replace(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Slot:
        return replace(self, warp=copy.deepcopy(self.warp, memo))


class Batch:
    """A tensor of several pictures. torch.from_dlpack() takes the batch, or its tensor.

    copy.copy() shares the tensor. Deep copies and pickles work for NumPy tensors, and for `slots`.

    Attributes:
        tensor: (N, C, H, W) or (N, H, W, C). It is a DeviceArray, or NumPy's if the image was.
        count: The slots that are in use, which come first. The others hold the border colour.
    """

    def __init__(
        self,
        tensor: Any,
        count: int,
        warps: bytes | Callable[[], bytes],
        *,
        are_regions: bool = False,
        buffer: object = None,
    ) -> None:
        self.tensor = tensor
        self.count = count
        self._warps = warps
        self._are_regions = are_regions
        self._buffer = buffer

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_warps": self._get_warps()}

    def __dlpack_device__(self) -> Any:
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, **arguments: Any) -> Any:
        return self.tensor.__dlpack__(**arguments)

    def _get_warps(self) -> bytes:
        if callable(self._warps):
            self._warps = self._warps()
        return self._warps

    def _read_slot(self, index: int) -> Slot:
        start = index * _native.WARP_BYTES
        warp = Warp(self._get_warps()[start : start + _native.WARP_BYTES])
        if self._buffer is None:
            return Slot(warp, region=index if self._are_regions else None)
        pad, pts, region, label, number, sample = _native.read_slot(self._buffer, index)
        pts = pts if pts >= 0 else None
        if pad < 0:
            return Slot(warp, None, pts, None, region, label, number)
        return Slot(warp, pad, pts, sample and to_gst_sample(sample))

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        """The slots that are in use. If a crop's regions are on the GPU, this waits for them."""
        return tuple(map(self._read_slot, range(self.count)))

    def boxes_to_input(self, boxes: Any, slots: Any) -> NDArray[np.float64]:
        """Moves boxes from the tensor back to their frames, as Warp.boxes_to_input() does.

        Args:
            boxes: (N, 4), or (N, K, 4). They may be on the GPU.
            slots: (N,): the slot of each box, or of each K boxes.
        """
        return move(self._get_warps(), TO_INPUT, boxes, 4, slots)

    def points_to_input(self, points: Any, slots: Any) -> NDArray[np.float64]:
        """The same for points, such as landmarks, of the shape (N, 2) or (N, K, 2)."""
        return move(self._get_warps(), TO_INPUT, points, 2, slots)


def get_batch(sample: Gst.Sample) -> Batch:
    """Returns the output of cudabatchtensor or cudacroptensor, or raises MissingMetaError."""
    warps, buffer = _native.read_batch(sample)
    return Batch(get_tensor(sample), len(warps) // _native.WARP_BYTES, warps, buffer=buffer)
