# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the features meta into NumPy arrays, and attaches it."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _fields, _native
from ._array import DeviceArray
from ._errors import MissingMetaError, NotOnDeviceError

if TYPE_CHECKING:
    from gi.repository import Gst

KEYPOINT_DTYPE: np.dtype[np.void] = np.dtype(
    [(name, "f4") for name in ("x", "y", "size", "angle", "response")]
    + [("octave", "i4"), ("laplacian", "i4")]
)
_MAX_FEATURES = 262144
_SETTINGS = (
    *("octave-layers", "max-features", "bit-depth", "upright", "normalize"),
    *("hessian-threshold", "octaves"),
    *("contrast-threshold", "edge-threshold", "sigma", "upscale", "root"),
)


class Features:
    """A frame's features, strongest first. Each array is downloaded when it is first used.

    A pickle holds the downloaded arrays, and no device memory.

    Attributes:
        count: The number of keypoints.
        truncated: Whether weaker keypoints were left out.
        descriptor_size: A multiple of 32 up to 256, or 0 if there are no descriptors.
        detector: "surf" or "sift", or None if the meta names no detector.
        settings: The detector's settings that the meta has, by the names of their properties.
    """

    def __init__(self, source: object) -> None:
        count, truncated, size, detector, numbers, shape, buffers = _native.read_features(source)
        self.count: int = count
        self.truncated = bool(truncated)
        self.descriptor_size: int = size
        self.detector: str | None = detector
        self.settings: dict[str, float] = {k: numbers[k] for k in _SETTINGS if k in numbers}
        self._mask_shape = shape
        self._buffers = {name: buffer for name, buffer in buffers.items() if buffer}

    def __getstate__(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in ("keypoints", "descriptors", "mask")}
        return vars(self) | arrays | {"_buffers": {}}

    # Unlike a pickle, these two keep the buffers, which nothing writes to.
    def __copy__(self) -> Features:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Features:
        twin = memo[id(self)] = object.__new__(type(self))
        memo[id(self._buffers)] = self._buffers
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def _download(self, name: str, dtype: Any, count: int = -1) -> NDArray[Any]:
        if name not in self._buffers or count == 0:
            return np.empty(0, dtype)
        return np.frombuffer(_native.download(self._buffers[name]), dtype, count)

    @cached_property
    def keypoints(self) -> NDArray[np.void]:
        """An array of `count` records of KEYPOINT_DTYPE."""
        return self._download("keypoints", KEYPOINT_DTYPE, self.count)

    @property
    def points(self) -> NDArray[np.float32]:
        """The keypoints' x and y with the shape (count, 2), as OpenCV takes them."""
        return np.column_stack((self.keypoints["x"], self.keypoints["y"]))

    @cached_property
    def descriptors(self) -> NDArray[np.float32]:
        """The descriptors in host memory, with the shape (count, descriptor_size)."""
        floats = self._download("descriptors", np.float32, self.count * self.descriptor_size)
        return floats.reshape(self.count, self.descriptor_size)

    @cached_property
    def mask(self) -> NDArray[np.uint8] | None:
        """0 for each pixel that the detector ignored and 255 for the rest, or None."""
        if "mask" not in self._buffers:
            return None
        pixels = self._download("mask", np.uint8)
        return pixels.reshape(self._mask_shape) if all(self._mask_shape) else pixels

    @property
    def device_descriptors(self) -> DeviceArray:
        """The descriptors in device memory, without a copy."""
        if not self.descriptor_size:
            raise MissingMetaError("These features have no descriptors")
        if "descriptors" not in self._buffers:
            raise NotOnDeviceError(
                "These features hold no device memory, as after pickling: use `descriptors`"
            )
        memory = _native.from_buffer(self._buffers["descriptors"])
        return DeviceArray(memory.view(0, "float32", (self.count, self.descriptor_size)))


def get_features(source: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo) -> Features:
    """Reads a detector's meta, or raises MissingMetaError. The result keeps no frame alive."""
    return Features(source)


def set_features(
    target: Gst.Sample | Gst.Buffer | Gst.PadProbeInfo,
    keypoints: NDArray[np.void],
    descriptors: ArrayLike | None = None,
    *,
    truncated: bool = False,
) -> None:
    """Attaches a copy of the features in place of any earlier ones.

    Args:
        target: As for set_homography().
        keypoints: N records of KEYPOINT_DTYPE, strongest first.
        descriptors: Floats with the shape (N, size), or None. The size is a multiple of 32 up to
            256, and each row has a length of at most 1.
        truncated: Whether weaker keypoints were left out.
    """
    keypoints = np.asarray(keypoints)
    if keypoints.dtype != KEYPOINT_DTYPE or keypoints.ndim != 1:
        raise TypeError("The keypoints must be an array of KEYPOINT_DTYPE with one axis")
    count = len(keypoints)
    if count > _MAX_FEATURES:
        raise ValueError(f"A frame may have {_MAX_FEATURES} keypoints, not {count}")
    floats = np.empty((count, 0), "f4") if descriptors is None else np.asarray(descriptors, "f4")
    if floats.shape not in [(count, size) for size in range(0, 257, 32)]:
        raise ValueError(
            f"The descriptors need the shape ({count}, a multiple of 32 up to 256),"
            f" not {floats.shape}"
        )

    fields = {
        "count": _fields.guint(count),
        "truncated": _fields.boolean(truncated),
        "descriptor-size": _fields.guint(floats.shape[1]),
        "keypoints": _fields.buffer(keypoints),
        "descriptors": _fields.buffer(floats),
    }
    _native.attach_meta(target, "GstCudaVisionFeaturesMeta", fields)
