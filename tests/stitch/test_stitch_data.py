# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudastitch on the real rigs that need more than one rotation of ordinary cameras."""

import shlex

import pytest
from pipeline import require_decoder
from rigs import get_warnings, stitch


def play(folder, end=""):
    branches = []
    for index, path in enumerate(sorted(folder.iterdir())):
        require_decoder(path)
        source = f"filesrc location={shlex.quote(str(path))} ! decodebin {end}"
        branches.append(f"{source} ! cudavisionupload ! s.sink_{index}")
    return stitch(branches)


@pytest.mark.parametrize("name", ["gear-street", "library", "plaza", "theta-kitchen"])
def test_360_cameras_give_a_full_sphere(data, name):
    (frame,), _ = play(data / "stitch" / f"dual-{name}")
    assert frame.shape[1] == 2 * frame.shape[0]
    # A frame that is shown as it came has black corners.
    assert frame[:8].any(axis=2).mean() > 0.99


@pytest.mark.parametrize("name", ["clip-security", "rig-car", "near-guardbar"])
def test_all_cameras_are_placed_from_the_first_frame(data, name):
    _, log = play(data / "stitch" / name, "! identity eos-after=2")
    assert get_warnings(log) == []
