# SPDX-License-Identifier: LGPL-2.1-or-later
"""Warps, crops and registers images on an NVIDIA GPU, alone or in a GStreamer pipeline.

    found = gstcudavision.register(photo, page)
    flat = gstcudavision.warp(photo, found.matrix, (800, 600))

An image is an array of PyTorch, CuPy, NumPy or another library with DLPack, or a Gst.Sample. Work
on a GPU's arrays goes to the current stream, and a call waits only if it returns data on the host.

With PyGObject, the module also reads and writes the plugin's frames and metas:

    sample = appsink.emit("pull-sample")
    tensor = torch.from_dlpack(gstcudavision.get_frame(sample))

If pip has installed the module, importing it also makes the elements available.

The module is safe to use from any thread. Every result stays valid after its sample and pipeline
are gone.
"""

from ._array import DeviceArray
from ._batch import Batch, Slot, get_batch
from ._crop import crop
from ._errors import Error, MissingMetaError, NotOnDeviceError
from ._features import KEYPOINT_DTYPE, Features, get_features, set_features
from ._frames import edit, get_frame, get_planes, to_sample
from ._homography import Homography, get_homography, get_inliers, set_homography
from ._images import to_tensor, warp
from ._lens import Lens, get_lens, set_lens
from ._native import VERSION as _VERSION
from ._plugin import offer_bundled_plugin as _offer_bundled_plugin
from ._regions import Regions, get_regions, set_regions
from ._register import detect, load_lens, match, register
from ._tensor import get_tensor
from ._warp import Warp, get_warp

__all__ = [
    "DEVICE_CAPS",
    "KEYPOINT_DTYPE",
    "Batch",
    "DeviceArray",
    "Error",
    "Features",
    "Homography",
    "Lens",
    "MissingMetaError",
    "NotOnDeviceError",
    "Regions",
    "Slot",
    "Warp",
    "crop",
    "detect",
    "edit",
    "get_batch",
    "get_features",
    "get_frame",
    "get_homography",
    "get_inliers",
    "get_lens",
    "get_planes",
    "get_regions",
    "get_tensor",
    "get_warp",
    "load_lens",
    "match",
    "register",
    "set_features",
    "set_homography",
    "set_lens",
    "set_regions",
    "to_sample",
    "to_tensor",
    "warp",
]

__version__ = _VERSION

DEVICE_CAPS = "video/x-raw(memory:CUDAVisionMemory)"

_offer_bundled_plugin()
