# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gives GStreamer the plugin that a wheel carries, in place of any other copy."""

import os
import warnings
from importlib import resources
from pathlib import Path

from . import _native

# Other ways of installing leave no plugin here, and GStreamer finds theirs by itself.
_BUNDLED = resources.files(__package__) / "plugins" / "libgstcudavision.so"


def _put_first_on_path(folder: Path) -> None:
    """Gst.init() and Gst.update_registry() both take the first copy of a plugin that they find."""
    # GStreamer ignores the name without a version if the other is set.
    name = "GST_PLUGIN_PATH_1_0" if "GST_PLUGIN_PATH_1_0" in os.environ else "GST_PLUGIN_PATH"
    others = [f for f in os.environ.get(name, "").split(os.pathsep) if f not in ("", str(folder))]
    os.environ[name] = os.pathsep.join([str(folder), *others])


def offer_bundled_plugin() -> None:
    if not _BUNDLED.is_file():
        return
    file = Path(str(_BUNDLED)).resolve()
    if not _native.is_initialized():
        _put_first_on_path(file.parent)
        return

    known, is_loaded = _native.find_known_plugin() or (file, False)
    if is_loaded and Path(known).resolve() != file:
        warnings.warn(
            f"GStreamer has already loaded {known}, so {file} is not used."
            " Import gstcudavision before the first cudavision element is made",
            RuntimeWarning,
            stacklevel=1,
        )
    else:
        _put_first_on_path(file.parent)
        _native.load_plugin(os.fsencode(file))
