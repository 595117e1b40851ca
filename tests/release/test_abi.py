# SPDX-License-Identifier: LGPL-2.1-or-later
"""Programs that were linked with the last release's C library run with this one."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pipeline import BUILD

HERE = Path(__file__).parent
LIBRARY = BUILD / "libgstcudavision-1.0.so.0"
EXIT_CHANGED = 4

# abidiff also reports new fields, which may replace padding or follow the last field of a view. Its
# own suppression for that hides every other change to the struct, so these lines are removed.
COMPATIBLE = [
    r".* summary: .*",
    r"'struct GstCudaVisionView' changed:\n  type size changed .*",
    r"'struct \w+' changed:\n  type size hasn't changed",
    r"  \d+ data member insertions?:(\n    '.*)+",
    r"  there are data member changes:",
    r"    type .*::_gst_reserved' changed:(\n      .*)+\n    and offset changed .*",
]


def find_breaks(library):
    """Returns abidiff's report, or "" if the library is compatible."""
    options = ["--leaf-changes-only", "--no-added-syms", "--no-architecture", "--no-show-locs"]
    options += ["--suppressions", HERE / "library.abignore"]
    command = ["abidiff", *options, HERE / "library.abi", library]
    result = subprocess.run(command, capture_output=True, text=True)
    rest = re.sub(f"^({'|'.join(COMPATIBLE)})$", "", result.stdout, flags=re.M).strip()
    is_compatible = result.returncode == 0 or (result.returncode == EXIT_CHANGED and not rest)
    return "" if is_compatible else f"status {result.returncode}\n{result.stdout}{result.stderr}"


def test_abi_is_compatible():
    if not shutil.which("abidiff"):
        pytest.skip("there is no abidiff, from abigail-tools")
    if sys.maxsize < 2**32:
        pytest.skip("library.abi describes a 64-bit build")
    if b".debug_info" not in LIBRARY.read_bytes():
        pytest.skip("the library has no debug information")

    breaks = find_breaks(LIBRARY)
    assert not breaks, breaks
