# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each launch line of docs/elements.md runs without a complaint, and has an output."""

import re
from pathlib import Path

import pytest
from pipeline import has_element, launch
from recipes import SNAPSHOTS, WINDOW, read_recipes

RECIPES = read_recipes("elements.md")


@pytest.mark.parametrize("heading", RECIPES)
def test_line_gives_output(heading):
    if "clockoverlay" in RECIPES[heading] and not has_element("clockoverlay"):
        pytest.skip("there is no clockoverlay element")
    line = re.sub(
        r"videotestsrc( num-buffers=\d+)?", "videotestsrc num-buffers=2", RECIPES[heading]
    )
    assert "WARNING" not in launch(line.replace(WINDOW, SNAPSHOTS))

    sizes = [path.stat().st_size for path in Path().iterdir()]
    assert sizes
    assert all(sizes)
