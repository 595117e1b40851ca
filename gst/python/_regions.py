# SPDX-License-Identifier: LGPL-2.1-or-later
"""Detections as the standard metas."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._places import to_numpy

if TYPE_CHECKING:
    from gi.repository import Gst

_MAX_LANDMARKS = 128
# A string of C, in UTF-8, can hold neither a null nor a lone surrogate.
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class Regions:
    """A frame's regions of interest, and its analytics detections. It holds no frame.

    Attributes:
        boxes: (N, 4): left, top, right and bottom, with pixel edges at integers.
        labels: Each is None if the region has none.
        landmarks: An array of the shape (K, 2) for each region, with pixel centres at integers.
        angles: Each box's rotation about its centre: radians, from +x towards +y.
    """

    boxes: NDArray[np.float64]
    labels: list[str | None]
    ids: NDArray[np.int32]
    landmarks: list[NDArray[np.float64]]
    angles: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.boxes)


def get_regions(source: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> Regions:
    """Reads the regions, of which there may be none."""
    regions = _native.read_regions(source)
    boxes, angles, labels, ids, landmarks = zip(*regions, strict=True) if regions else [()] * 5
    return Regions(
        np.array(boxes, np.float64).reshape(-1, 4),
        list(labels),
        np.array(ids, np.int32),
        [np.frombuffer(points).reshape(-1, 2).copy() for points in landmarks],
        np.array(angles, np.float64),
    )


def _read_labels(labels: Any, count: int) -> list[str | None]:
    labels = labels.tolist() if isinstance(labels, np.ndarray) else labels
    if labels is None or isinstance(labels, str):
        labels = [labels] * count
    if not isinstance(labels, Sequence) or any(
        label is not None and (not isinstance(label, str) or _NOT_TEXT.search(label))
        for label in labels
    ):
        raise TypeError(f"labels must be text, for all the boxes or for each, not {labels!r:.60}")
    if len(labels) != count:
        raise ValueError(f"labels has {len(labels)} items, but there are {count} boxes")
    return list(labels)


def _read_ids(ids: Any, count: int) -> list[int]:
    numbers = np.arange(count) if ids is None else to_numpy("ids", ids)
    if numbers.shape != (count,):
        raise ValueError(f"ids must have the shape ({count},), not {numbers.shape}")
    if count and (numbers.dtype.kind not in "iu" or (numbers != numbers.astype(np.int32)).any()):
        raise TypeError("ids must be whole numbers of at most 32 bits")
    return [int(number) for number in numbers]


def _read_landmarks(landmarks: Any, count: int) -> list[bytes]:
    if landmarks is None or not count:
        return [b""] * count
    points = np.asarray(to_numpy("landmarks", landmarks), np.float64)
    if points.ndim != 3 or points.shape[::2] != (count, 2) or points.shape[1] > _MAX_LANDMARKS:
        raise ValueError(
            f"landmarks must have the shape ({count}, at most {_MAX_LANDMARKS}, 2),"
            f" not {points.shape}"
        )
    return [region.tobytes() for region in points]


def set_regions(
    target: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo,
    boxes: Any,
    labels: str | Sequence[str | None] | None = None,
    ids: Any = None,
    landmarks: Any = None,
) -> None:
    """Attaches detections in place of any earlier ones. The arrays may be on the GPU.

    Args:
        target: As for set_homography().
        boxes: As in Regions. They are rounded outwards, and one that is not finite becomes empty.
        labels: One for all the boxes, or one for each. `roi-type` chooses by them.
        ids: A number for each box. By default it is the box's index.
        landmarks: (N, K, 2), for the `template` of cudacroptensor.
    """
    corners = np.asarray(to_numpy("boxes", boxes), np.float64)
    if corners.shape != (0,) and corners.shape[1:] != (4,):
        raise ValueError(f"boxes must have the shape (N, 4), not {corners.shape}")
    count = len(corners)
    columns = _read_labels(labels, count), _read_ids(ids, count), _read_landmarks(landmarks, count)
    _native.replace_regions(target, list(zip(corners.tolist(), *columns, strict=True)))
