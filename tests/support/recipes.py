# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the launch lines of a page of the manual, with stand-ins for cameras and windows."""

import os
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from pipeline import DETECTOR, ROOT, has_element, launch, read_picture

SOURCE = re.compile(r"\b(?:v4l2src|udpsrc|rtspsrc|filesrc)\b[^!]*")
WINDOW = "autovideosink"
SNAPSHOTS = "videoconvert ! video/x-raw,format=RGB ! pngenc ! multifilesink location=shown-%d.png"


def read_recipes(page):
    """The page's gst-launch-1.0 lines, by the heading above each, with this build's detector."""
    recipes = {}
    for section in re.split(r"^#{2,} ", (ROOT / "docs" / page).read_text(), flags=re.M)[1:]:
        heading = section.splitlines()[0]
        for line in re.findall(r"^gst-launch-1\.0 (.*)", section.replace("\\\n", ""), flags=re.M):
            assert heading not in recipes, f"{page} has two launch lines under {heading}"
            recipes[heading] = line.replace("cudasurf", DETECTOR)
    return recipes


def read_table(page, heading):
    """The code in the second column of a section's table, by the first column without its link."""
    section = (ROOT / page).read_text().split(f"\n## {heading}\n")[1].split("\n#")[0]
    rows = re.findall(r"^\| \[?(.*?)(?:\]\S*)? \| `(.*?)` \|", section, flags=re.M)
    assert len(rows) == section.count("\n| ") - 1, "a row has no code in its second column"
    return {name: code.replace("cudasurf", DETECTOR) for name, code in rows}


def run_recipe(line, *stand_ins, needs=()):
    """Replaces the line's sources in turn. Returns the first frame of its window, as BGR."""
    for name in needs:
        if not has_element(name):
            pytest.skip(f"there is no {name} element")
    assert len(SOURCE.findall(line)) == len(stand_ins)

    remaining = iter(stand_ins)
    launch(SOURCE.sub(lambda _: f"{next(remaining)} ", line).replace(WINDOW, SNAPSHOTS))
    return read_picture("shown-0.png") if WINDOW in line else None


def camera(frames):
    """A stand-in that plays the frames."""
    for index, frame in enumerate(frames):
        cv2.imwrite(f"in-{index}.png", frame)
    return "multifilesrc location=in-%d.png caps=image/png,framerate=30/1 ! pngdec"


def stills(frames):
    """A stand-in for each frame, which gives only that."""
    for index, frame in enumerate(frames):
        cv2.imwrite(f"still-{index}.png", frame)
    return [f"filesrc location=still-{index}.png ! pngdec" for index in range(len(frames))]


def save_figure(name, *panels):
    """Writes a picture for the manual, if CUDAVISION_FIGURES names a folder."""
    if folder := os.environ.get("CUDAVISION_FIGURES"):
        small = [cv2.resize(np.uint8(p), (440, 330), interpolation=cv2.INTER_AREA) for p in panels]
        row = np.hstack([np.pad(p, ((0, 0), (4, 4), (0, 0)), constant_values=255) for p in small])
        assert cv2.imwrite(str(Path(folder, name)), row, [cv2.IMWRITE_JPEG_QUALITY, 85])
