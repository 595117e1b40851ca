# SPDX-License-Identifier: LGPL-2.1-or-later
"""The output of a tensor element as an array."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

import numpy as np

from . import _native
from ._array import DeviceArray
from ._errors import Error

if TYPE_CHECKING:
    from gi.repository import Gst


def get_tensor(sample: Gst.Sample) -> DeviceArray:
    """Returns the output of cudawarptensor, cudabatchtensor or cudacroptensor. It is contiguous.

    The shape is (N, C, H, W) for the layout nchw, and (N, H, W, C) for nhwc.

    Raises Error if the sample is no such tensor, and NotOnDeviceError if it is in other memory.
    """
    dimensions = _native.read_caps_string(sample, "dimensions")
    dtype = _native.read_caps_string(sample, "types")
    if dtype not in ("float32", "float16", "uint8") or not re.fullmatch(
        r"[0-9]+(:[0-9]+){3}", dimensions
    ):
        raise Error("The sample needs the caps of cudawarptensor. Video has get_frame()")

    # The caps list the innermost axis first.
    shape = tuple(int(length) for length in reversed(dimensions.split(":")))
    memory = _native.from_buffer(sample)
    size, expected = memory.shape[0], np.dtype(dtype).itemsize * math.prod(shape)
    if size != expected:
        raise Error(f"The buffer has {size} bytes, but its caps describe {expected}")
    return DeviceArray(memory.view(0, dtype, shape))
