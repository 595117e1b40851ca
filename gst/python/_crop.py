# SPDX-License-Identifier: LGPL-2.1-or-later
"""Crops regions of an image into a network's input."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _native, _options
from ._array import CPU, DeviceArray
from ._batch import Batch
from ._images import open_tensor, split_layout
from ._lens import Lens, check_lens
from ._pictures import Picture
from ._places import Place, find_place, from_numpy, to_numpy

_KEYWORDS = _options.SAMPLING | _options.TENSOR
_MAX_MARGIN = 10
# In the order of CuvRegionKind.
_KINDS = ("boxes", "quads", "landmarks")


def _read_template(template: Any) -> np.ndarray[Any, Any]:
    points = np.asarray(to_numpy("template", () if template is None else template), np.float64)
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 2:
        raise ValueError(f"landmarks need a template of the shape (K, 2), not {points.shape}")
    return points


def _read_points(place: Place, name: str, regions: Any, count: int) -> _native.Array:
    """Returns `count` points for each region, as an array of the shape (N, count, 2)."""
    if isinstance(regions, np.ndarray) or not hasattr(regions, "__dlpack__"):
        regions = np.asarray(to_numpy(name, regions), np.float64)
    array = place.read(name, regions)
    shape, strides = array.shape, array.strides
    if shape[1:] == (2 * count,):
        strides = (strides[0], 2 * strides[1], strides[1])
    elif shape == (0,):
        strides = (0, 0, 0)
    elif shape[1:] != (count, 2):
        expected = "(N, 4)" if name == "boxes" else f"(N, {count}, 2)"
        raise ValueError(f"{name} must have the shape {expected}, not {shape}")
    return array.view(0, array.dtype, (shape[0], count, 2), strides)


def crop(
    image: Any,
    size: tuple[int, int],
    *,
    boxes: Any = None,
    quads: Any = None,
    landmarks: Any = None,
    template: Any = None,
    margin: float = 0,
    lens: Lens | None = None,
    out: Any = None,
    layout: str | tuple[str, str] = "hwc",
    format: str | None = None,
    **options: Any,
) -> Batch:
    """Makes a network's input of an image's regions in one launch, as cudacroptensor does.

    The regions may be on the GPU, and the call then waits for them only if there is a lens. One
    that is empty, invisible or not finite gives a slot of the border colour.

    Args:
        size: The width and height of each crop.
        boxes: (N, 4): left, top, right and bottom, with pixel edges at integers.
        quads: (N, 4, 2): corners, clockwise from the top left, with pixel centres at integers.
        landmarks: (N, K, 2). Each region is aligned to the template by a similarity transform.
        template: (K, 2), in the crop.
        margin: The share of its size by which a box or quad grows on every side.
        **options: These and the other arguments are as for to_tensor().
    """
    planar = split_layout(layout, options)
    settings = _options.parse("crop", _KEYWORDS, options)
    given = boxes, quads, landmarks
    if (boxes is None) + (quads is None) + (landmarks is None) != 2:
        raise TypeError("crop() needs exactly one of boxes, quads and landmarks")
    kind = 0 if boxes is not None else 1 if quads is not None else 2
    if template is not None and landmarks is None:
        raise TypeError("template is only for landmarks")
    if not isinstance(margin, int | float | np.number) or not 0 <= margin <= _MAX_MARGIN:
        raise ValueError(f"margin must be a number from 0 to {_MAX_MARGIN}, not {margin!r}")

    wanted = None if landmarks is None else _read_template(template)
    place = find_place((image, given[kind], out))
    picture = Picture(place, "image", image, planar, format).through(check_lens(lens))
    n_points = 2 * kind + 2 if wanted is None else len(wanted)
    points = _read_points(place, _KINDS[kind], given[kind], n_points)
    count = points.shape[0]
    record_bytes = 0 if points.device_id == CPU else count * _native.CROP_RECORD_BYTES
    output = open_tensor(place, image, count, size, options, out, record_bytes)
    if not count:
        return Batch(output.finish(), 0, b"")

    crops = kind, points, None if wanted is None else wanted.tobytes(), float(margin), output.spare
    warps, cropping = _native.crop(place, settings, crops, output.array, picture)

    def fetch_warps() -> bytes:
        records = output.spare.view(0, "uint32", (count, _native.CROP_RECORD_BYTES // 4))
        on_host = to_numpy("records", DeviceArray(records, place))
        return _native.describe_crops(cropping, from_numpy(on_host))

    return Batch(output.finish(), count, warps or fetch_warps, are_regions=True)
