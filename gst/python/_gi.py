# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes PyGObject's samples. Nothing else in the module needs PyGObject to be there."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    from gi.repository import Gst


@cache
def _import_modules() -> tuple[Any, Any]:
    try:
        import gi

        gi.require_version("Gst", "1.0")
    except (ImportError, ValueError) as error:
        raise ImportError(
            f"Samples and pipelines need PyGObject and GStreamer's introspection data ({error}). On"
            " Debian and Ubuntu, install python3-gi and gir1.2-gstreamer-1.0, and make a virtual"
            " environment with --system-site-packages. With conda, install pygobject"
            " and gst-plugins-base",
            name="gi",
        ) from error
    from gi.repository import GObject, Gst

    # If C code has initialised GStreamer, the gst-python overrides do not know it yet.
    Gst.init([])
    return GObject, Gst


def to_gst_sample(capsule: object) -> Gst.Sample:
    objects, gst = _import_modules()
    value = objects.Value(gst.Sample.__gtype__)
    _native.store_sample(value, capsule)
    return value.get_value()
