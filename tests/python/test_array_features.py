# SPDX-License-Identifier: LGPL-2.1-or-later
"""detect(), match(), register() and load_lens() against the elements and NumPy."""

import pickle

import cv2
import numpy as np
import pytest
from array_libraries import host_sample, library, through  # noqa: F401
from embedded import Gst, gstcudavision
from pipeline import DATA, read_picture

# ruff: noqa: F811

PAGE = read_picture(DATA / "shapes.png")[60:180, 80:240].copy()
MATRIX = np.array([[0.98, 0.05, 2], [-0.04, 1, 3], [0, 0, 1]])
PHOTO = cv2.warpPerspective(PAGE, MATRIX, (160, 120), borderMode=cv2.BORDER_REPLICATE)


def assert_same_features(found, expected):
    assert found.count == expected.count > 10
    assert found.keypoints.tobytes() == expected.keypoints.tobytes()
    assert found.descriptors.tobytes() == expected.descriptors.tobytes()


@pytest.mark.parametrize("form", ["GRAY8", "BGR"])
def test_detect_equals_the_element(library, detector, form):
    pixels = PAGE if form == "GRAY8" else np.dstack((PAGE, PAGE // 2, PHOTO // 4))
    sample = host_sample(pixels[:, 1:], form)
    elements = f"cudavisionupload ! {detector} max-features=40"
    expected = gstcudavision.get_features(through(elements, sample))
    for image in library.put(pixels, lambda array: array[:, 1:]), sample:
        found = gstcudavision.detect(image, detector[4:], format="BGR", max_features=40)
        assert_same_features(found, expected)


def test_detect_does_not_depend_on_the_call_before(detector):
    first = gstcudavision.detect(PAGE, detector[4:])
    assert gstcudavision.detect(np.zeros((1, 1), np.uint8), detector[4:]).count == 0
    gstcudavision.detect(PHOTO, detector[4:])
    assert_same_features(gstcudavision.detect(np.float32(PAGE / 255), detector[4:]), first)


def spoil(levels):
    """What is not finite counts as 0."""
    values = np.float32(levels / 255)
    values[levels == 0] = np.resize([np.nan, np.inf, -np.inf], (levels == 0).sum())
    return values


@pytest.mark.parametrize(("layout", "channels"), [("hwc", 1), ("hwc", 3), ("chw", 3), ("chw", 4)])
@pytest.mark.parametrize(
    "convert",
    [
        lambda levels: np.float16(levels / 255),
        np.float32,
        lambda levels: np.float32(levels * 7.0 - 900),
        lambda levels: np.float32((levels - 127.5) * 2e36),
        spoil,
        lambda levels: np.uint16(levels) * 257,
        np.uint8,
    ],
    ids=["to-1", "to-255", "any-range", "widest-range", "not-finite", "uint16", "uint8"],
)
def test_detect_reduces_any_type_to_8_bits(library, layout, channels, convert):
    levels = np.dstack([PAGE, PAGE // 2, PHOTO // 4, PAGE][:channels])[:, :151].copy()
    levels[:3, :3], levels[-1, -1] = 0, 255
    image = convert(levels if layout == "hwc" else levels.transpose(2, 0, 1))
    found = gstcudavision.detect(library.put(image), layout=layout, upscale=False)
    assert_same_features(found, gstcudavision.detect(levels, upscale=False))


@pytest.mark.parametrize("ratio", [0.6, 0.9])
def test_match_equals_brute_force(detector, ratio):
    a, b = (gstcudavision.detect(picture, detector[4:]) for picture in (PHOTO, PAGE))
    distances = np.linalg.norm(np.float64(a.descriptors)[:, None] - b.descriptors, axis=2)
    distances[a.keypoints["laplacian"][:, None] != b.keypoints["laplacian"]] = np.inf
    nearest, second = np.sort(distances)[:, :2].T
    expected = np.where(nearest < ratio * second, distances.argmin(1), -1)
    # The matcher rounds descriptors, which may decide a feature that is this near the limit.
    is_clear = np.abs(nearest - ratio * second) > 0.01
    assert (expected[is_clear] >= 0).sum() > 10

    pairs = gstcudavision.match(a, b, ratio)
    found = np.full(a.count, -1)
    found[pairs[:, 0]] = pairs[:, 1]
    np.testing.assert_array_equal(found[is_clear], expected[is_clear])
    np.testing.assert_array_equal(
        gstcudavision.match(pickle.loads(pickle.dumps(a)), b, ratio), pairs
    )


def test_match_of_nothing_and_of_changed_features():
    some, none = gstcudavision.detect(PAGE), gstcudavision.detect(0 * PAGE)
    assert gstcudavision.match(some, none).shape == gstcudavision.match(none, some).shape == (0, 2)
    some.keypoints = some.keypoints[:3]
    with pytest.raises(ValueError, match=r"^b has keypoints"):
        gstcudavision.match(none, some)


@pytest.mark.skipif(not Gst.ElementFactory.find("cudahomography"), reason="it is not built")
def test_register_equals_the_element(library, detector):
    cv2.imwrite("page.png", PAGE)
    elements = f"cudavisionupload ! {detector} ! cudahomography reference-location=page.png"
    expected = gstcudavision.get_homography(through(elements, host_sample(PHOTO, "GRAY8")))
    assert expected.valid
    np.testing.assert_allclose(expected.matrix @ MATRIX, np.eye(3), atol=0.5)

    for reference in library.put(PAGE), "page.png":
        found = gstcudavision.register(library.put(PHOTO), reference, detector=detector[4:])
        np.testing.assert_equal(vars(found), vars(expected))
    assert not gstcudavision.register(library.put(0 * PAGE), PAGE, detector=detector[4:]).valid


def test_load_lens_equals_the_meta():
    file = cv2.FileStorage("lens.yml", cv2.FILE_STORAGE_WRITE)
    file.write("image_width", 320)
    file.write("image_height", 240)
    file.write("camera_matrix", np.array([[300.0, 0, 158], [0, 301, 121], [0, 0, 1]]))
    file.write("distortion_coefficients", np.array([[-0.2, 0.05, 1e-3, 0, 0]]))
    file.release()
    sample = through("cudalens location=lens.yml balance=0.5", host_sample(PAGE, "GRAY8"))
    found = gstcudavision.load_lens("lens.yml", (160, 120), balance=0.5)
    np.testing.assert_equal(vars(found), vars(gstcudavision.get_lens(sample)))
    assert found.camera_matrix[0, 0] == 150
    with pytest.raises(FileNotFoundError):
        gstcudavision.load_lens("missing.yml", (160, 120))
