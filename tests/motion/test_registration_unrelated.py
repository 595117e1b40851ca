# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pictures that have nothing in common are never registered to each other."""

from itertools import compress

import pytest
from motion import find, register
from scenes import SIZE

pytestmark = pytest.mark.usefixtures("_surf")

# No two show the same scene. Those with lines, grids and print, which match by chance, come first.
PHOTOS = [
    "building.jpg",
    "sudoku.png",
    "board.jpg",
    "imageTextN.png",
    "left01.jpg",
    "box.png",
    "graf1.png",
    "leuvenA.jpg",
    "smarties.png",
    "stuff.jpg",
    "aero1.jpg",
    "aloeL.jpg",
    "baboon.jpg",
    "basketball1.png",
    "blox.jpg",
    "butterfly.jpg",
    "fruits.jpg",
    "home.jpg",
    "messi5.jpg",
    "rubberwhale1.png",
    "starry_night.jpg",
]
# Ten references, each with 20 other photographs, make 200 pairs.
REFERENCES = [PHOTOS[0], *(pytest.param(name, marks=pytest.mark.heavy) for name in PHOTOS[1:10])]


def valid_among(names, results):
    return list(compress(names, (result["valid"] for result in results)))


@pytest.mark.parametrize("reference", REFERENCES)
def test_only_the_reference_itself_is_found(gray, reference):
    results = find(gray(reference, SIZE), [gray(name, SIZE) for name in PHOTOS])

    assert valid_among(PHOTOS, results) == [reference]


@pytest.mark.parametrize("model", ["translation", "homography"])
def test_a_cut_is_not_a_motion(gray, model, optional_detector):
    names = [*PHOTOS, PHOTOS[-1]]
    results = register(
        [gray(name, SIZE) for name in names],
        f"mode=previous model={model}",
        detector=optional_detector,
    )

    assert valid_among(names[:-1], results) == []
    assert results[-1]["valid"]
