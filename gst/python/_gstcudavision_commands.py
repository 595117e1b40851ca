# SPDX-License-Identifier: LGPL-2.1-or-later
"""The commands of the wheel. They stand outside the package, so they work if it does not load."""

import argparse
import os
import sys
from importlib import resources, util
from pathlib import Path


def _find(name: str) -> Path:
    """Finds a file of the package without running any of its code."""
    spec = util.find_spec("gstcudavision")
    assert spec, "the wheel holds the package too"
    return Path(str(resources.files(util.module_from_spec(spec)) / name)).resolve()


def _find_plugin_folder() -> Path:
    return _find("plugins/libgstcudavision.so").parent


def print_plugin_path() -> None:
    description = "Prints the folder of the cudavision plugin, for GST_PLUGIN_PATH."
    argparse.ArgumentParser(description=description).parse_args()
    print(_find_plugin_folder())


def run_doctor() -> None:
    """Runs the native program on this wheel's plugin, and on this Python."""
    doctor = str(_find("cudavision-doctor"))
    options = [f"--python={sys.executable}", f"--gst-plugin-path={_find_plugin_folder()}"]
    os.execv(doctor, [doctor, *options, *sys.argv[1:]])
