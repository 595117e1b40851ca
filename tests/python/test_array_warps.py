# SPDX-License-Identifier: LGPL-2.1-or-later
"""warp(), to_tensor() and crop() equal the elements byte for byte, for each library's arrays."""

import cv2
import numpy as np
import pytest
from array_libraries import (
    assert_same,
    host_sample,
    library,  # noqa: F401
    noise,
    read,
    run_batch,
    run_crop,
    run_warp,
    through,
    whole,
)
from embedded import gstcudavision

# ruff: noqa: F811

FORMS = ["RGB", "BGR", "RGBA", "BGRA", "GRAY8", "GRAY16_LE", "RGBP"]
MATRIX = np.array([[0.9, 0.1, 3], [-0.05, 1, 2], [1e-3, 0, 1]])
LENS = "cudalens camera-matrix=50,50,32,24 distortion=-0.2,0.05,0,0,0 !"
TEMPLATE = np.array([[38.3, 51.7], [73.5, 51.5], [56, 71.7], [41.5, 92.4], [70.7, 92.2]])
BOXES = np.array([[0, 0, 16, 16], [5, 9, 60, 31], [40, 30, 70, 55]])


def choose(rng, *choices):
    return choices[rng.integers(len(choices))]


def choose_size(rng):
    return tuple(rng.integers(1, 70, 2).tolist())


def make_image(rng, form):
    """Returns the pixels, and the keywords that describe them."""
    shape = choose_size(rng)
    if form.startswith("GRAY"):
        return noise(rng, shape, "uint8" if form == "GRAY8" else "uint16"), {}
    if form == "RGBP":
        return noise(rng, (3, *shape)), {"layout": "chw"}
    return noise(rng, (*shape, len(form))), {"format": form}


def embed(rng, pixels):
    """Returns a larger array, and a function that finds the pixels in it."""
    kind = choose(rng, "whole", "offset", "steps", "transposed")
    if kind == "whole":
        return pixels.copy(), whole
    if kind == "transposed":
        return pixels.swapaxes(0, -1).copy(), lambda array: array.swapaxes(0, -1)
    step = 1 if kind == "offset" else 2
    index = tuple(slice(1, 1 + step * length, step) for length in pixels.shape)
    base = np.full([step * length + 2 for length in pixels.shape], 7, pixels.dtype)
    base[index] = pixels
    return base, lambda array: array[index]


def choose_sampling(rng):
    return {
        "interpolation": choose(rng, "nearest", "linear", "cubic", "area", "auto"),
        "border_mode": choose(rng, "constant", "replicate", "reflect", "reflect101", "wrap"),
        "border_color": int(rng.integers(2**32)),
        "fit": choose(rng, "stretch", "contain", "cover"),
        "video_direction": choose(rng, "identity", "identity", "90r", "horiz"),
    }


def choose_tensor(rng):
    options = {"dtype": choose(rng, "uint8", "float16", "float32")}
    options["channels"] = choose(rng, "rgb", "bgr", "gray")
    if options["dtype"] != "uint8" and options["channels"] != "gray":
        options |= {"mean": (0.4, 0.5, 0.6), "std": [0.2, 0.25, 0.3]}
    return options | {"layout": choose(rng, "nchw", "nhwc")} | choose_sampling(rng)


def merge(options, keywords):
    return options | keywords | {"layout": (options["layout"], keywords.get("layout", "hwc"))}


def assert_same_batch(library, found, expected):
    assert_same(library.get(found.tensor), read(expected.tensor))
    assert found.count == expected.count
    boxes, slots = [[0, 0, 1, 1]] * found.count, range(found.count)
    moved = [batch.boxes_to_input(boxes, slots) for batch in (found, expected)]
    np.testing.assert_allclose(*moved, atol=1e-3)


@pytest.mark.parametrize("seed", range(21))
def test_warp_equals_the_element(library, seed):
    rng, form = np.random.default_rng(seed), FORMS[seed % len(FORMS)]
    (pixels, keywords), size = make_image(rng, form), choose_size(rng)
    quad = [[1, 2], [50, -3], [45, 40], [-2, 33]]
    options = choose_sampling(rng) | choose(
        rng, {}, {"matrix": MATRIX}, {"matrix": MATRIX[:2], "inverse": True}, {"src_quad": quad}
    )
    expected = run_warp(host_sample(pixels, form), form, size, options)

    image = library.put(*embed(rng, pixels))
    found = gstcudavision.warp(image, size=size, **options, **keywords)
    assert isinstance(found, np.ndarray) == isinstance(image, np.ndarray)
    assert_same(library.get(found), expected)

    base, view = embed(rng, 0 * expected)
    written = library.put(base)
    out = library.view(written, view)
    assert gstcudavision.warp(image, out=out, **options, **keywords) is out
    view(base)[...] = expected
    assert_same(library.get(written), base)


@pytest.mark.parametrize("shift", [0, 3])
def test_out_may_overlap_the_image(library, shift):
    pixels = noise(np.random.default_rng(1), (50, 64, 4))
    both = library.put(pixels)
    image = library.view(both, lambda array: array[:40])
    out = library.view(both, lambda array: array[shift : shift + 40])
    gstcudavision.warp(image, MATRIX, out=out)
    pixels[shift : shift + 40] = gstcudavision.warp(pixels[:40].copy(), MATRIX)
    assert_same(library.get(both), pixels)


def test_unusual_arrays_of_numpy():
    pixels = noise(np.random.default_rng(1), (9, 11, 3), "uint16")
    misaligned = np.frombuffer(b"\0" + pixels.tobytes(), np.uint16, offset=1).reshape(9, 11, 3)
    broadcast = np.broadcast_to(pixels[0], pixels.shape)
    for image in pixels[::-1, ::-1, ::-1], pixels.astype(">u2"), misaligned, broadcast:
        assert_same(gstcudavision.warp(image), image.astype(np.uint16))


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-3), ("float16", 0.26)])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_floats_equal_opencv(library, dtype, tolerance, channels):
    """Every position is a multiple of 1/32 pixel, to which OpenCV rounds."""
    pixels = np.random.default_rng(1).uniform(-300, 300, (37, 45, channels)).astype(dtype)
    matrix = np.array([[0.75, 0.125, 1.25], [-0.0625, 0.875, 4.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(
        np.float32(pixels), matrix, (41, 29), flags=flags, borderValue=(0, 0, 0, 1)
    )
    found = gstcudavision.warp(
        library.put(pixels), matrix, (41, 29), inverse=True, interpolation="linear"
    )
    assert found.dtype == dtype
    np.testing.assert_allclose(library.get(found), np.atleast_3d(expected), atol=tolerance)


@pytest.mark.parametrize("seed", range(14))
def test_to_tensor_equals_the_element(library, seed):
    rng, form = np.random.default_rng(seed), FORMS[seed % len(FORMS)]
    images, keywords = zip(*(make_image(rng, form) for _ in range(3)), strict=True)
    size, options = choose_size(rng), choose_tensor(rng)
    expected = run_batch([host_sample(pixels, form) for pixels in images], size, options)

    arrays = [library.put(*embed(rng, pixels)) for pixels in images]
    out = choose(rng, None, library.put(np.ones_like(read(expected.tensor))))
    found = gstcudavision.to_tensor(arrays, size, out=out, **merge(options, keywords[0]))
    assert out is None or found.tensor is out
    assert_same_batch(library, found, expected)


def test_to_tensor_takes_a_stack_of_any_length(library):
    stack = noise(np.random.default_rng(1), (1030, 3, 2, 3))
    found = gstcudavision.to_tensor(library.put(stack), (3, 2), layout="chw", dtype=np.uint8)
    assert_same(library.get(found.tensor), stack)


@pytest.mark.parametrize("seed", range(14))
def test_crop_equals_the_element(library, seed):
    rng, form = np.random.default_rng(seed), FORMS[seed % len(FORMS)]
    (pixels, keywords), size = make_image(rng, form), choose_size(rng)
    height, width = pixels.shape[1:] if form == "RGBP" else pixels.shape[:2]
    corners = rng.integers(0, (width, height), (5, 2))
    boxes = np.hstack((corners, corners + rng.integers(1, 40, (5, 2))))
    options = choose_tensor(rng) | {"margin": choose(rng, 0, 0.25)}
    sample = host_sample(pixels, form)
    gstcudavision.set_regions(sample, boxes)
    expected = run_crop(sample, size, 5, options)

    dtype = ("float32", "float64", "float16", "int32", "int64", "uint8")[seed % 6]
    image, regions = (library.put(*embed(rng, a)) for a in (pixels, boxes.astype(dtype)))
    out = choose(rng, None, library.put(np.ones_like(read(expected.tensor))))
    for given in boxes.tolist(), regions:
        found = gstcudavision.crop(image, size, boxes=given, out=out, **merge(options, keywords))
        assert_same_batch(library, found, expected)
        assert [slot.region for slot in found.slots] == list(range(5))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32"])
def test_quads_and_landmarks_are_the_same_from_anywhere(library, dtype):
    rng = np.random.default_rng(1)
    pixels, square = noise(rng, (48, 64, 3)), np.array([[5, 5], [40, 5], [40, 40], [5, 40]])
    image = library.put(pixels)
    for name, shape in ("quads", square), ("landmarks", TEMPLATE / 3):
        points = (shape + rng.uniform(-4, 4, (3, *shape.shape))).astype(dtype)
        options = {"template": TEMPLATE / 7} if name == "landmarks" else {}
        expected = gstcudavision.crop(pixels, (16, 16), **{name: points}, **options)
        for form in points, points.reshape(3, -1):
            regions = {name: library.put(*embed(rng, form))}
            found = gstcudavision.crop(image, (16, 16), **regions, **options)
            assert_same_batch(library, found, expected)


def test_a_quad_gives_the_warp_of_that_quad():
    pixels, quad = (
        noise(np.random.default_rng(1), (48, 64, 3)),
        [[3, 5], [40, 2], [50, 44], [6, 40]],
    )
    crops = gstcudavision.crop(pixels, (24, 20), quads=[quad], dtype="uint8", layout="nhwc")
    expected = gstcudavision.warp(pixels, size=(24, 20), src_quad=quad)
    np.testing.assert_allclose(np.int16(crops.tensor[0]), expected, atol=1)


@pytest.mark.parametrize("count", [0, 1, 1024, 2051])
def test_any_number_of_regions(library, count):
    rng = np.random.default_rng(count)
    pixels, corners = noise(rng, (48, 64, 3)), rng.integers(0, 40, (count, 2))
    boxes = np.float32(np.hstack((corners, corners + 2)))
    found = gstcudavision.crop(
        library.put(pixels), (2, 2), boxes=library.put(boxes), dtype="uint8", layout="nhwc"
    )
    assert (found.count, found.tensor.shape) == (count, (count, 2, 2, 3))
    if count:
        expected = np.stack([pixels[y : y + 2, x : x + 2] for x, y in corners])
        assert_same(library.get(found.tensor), expected)
    moved = found.boxes_to_input(np.tile([0, 0, 2, 2], (count, 1)), np.arange(count))
    np.testing.assert_allclose(moved, boxes, atol=1e-3)


def test_regions_that_show_nothing_give_the_border_colour(library):
    boxes = np.float32([[np.nan] * 4, [0, 0, np.inf, 9], [5, 5, 5, 9], [9, 9, 2, 2], [1e30] * 4])
    image, options = library.put(np.zeros((16, 16, 3), np.uint8)), {"border_color": 0xFF090909}
    found = gstcudavision.crop(image, (4, 4), boxes=library.put(boxes), dtype="uint8", **options)
    assert (library.get(found.tensor) == 9).all()
    assert len(found.slots) == len(boxes)


def test_a_lens_equals_the_meta(library):
    pixels = noise(np.random.default_rng(1), (48, 64, 3))
    sample, image, size = host_sample(pixels, "RGB"), library.put(pixels), (33, 21)
    gstcudavision.set_regions(sample, BOXES)
    with_lens = through(f"cudavisionupload ! {LENS} identity", sample)
    warped = run_warp(sample, "RGB", size, {}, LENS)
    batch, crops = run_batch([sample], size, {}, LENS), run_crop(sample, size, 3, {}, LENS)

    for source, lens in (image, gstcudavision.get_lens(with_lens)), (with_lens, None):
        assert_same(library.get(gstcudavision.warp(source, size=size, lens=lens)), warped)
        assert_same_batch(library, gstcudavision.to_tensor(source, size, lens=lens), batch)
        for boxes in BOXES, library.put(BOXES):
            found = gstcudavision.crop(source, size, boxes=boxes, lens=lens)
            assert_same_batch(library, found, crops)


@pytest.mark.parametrize("more", ["", ",interlace-mode=interleaved", ",colorimetry=bt709"])
@pytest.mark.parametrize("form", ["NV12", "I420"])
def test_samples_equal_the_elements(library, form, more):
    sample = host_sample(noise(np.random.default_rng(1), (72, 64)), form, (64, 48), more)
    gstcudavision.set_regions(sample, BOXES)
    size = (33, 21)
    warped = run_warp(sample, "RGB", size, {"matrix": MATRIX})
    batch, crops = run_batch([sample], size, {}), run_crop(sample, size, 3, {})

    for source in sample, through(f"cudavisionupload ! {gstcudavision.DEVICE_CAPS}", sample):
        out = library.put(0 * warped)
        assert_same(library.get(gstcudavision.warp(source, MATRIX, out=out)), warped)
        assert_same_batch(library, gstcudavision.to_tensor(source, size), batch)
        found = gstcudavision.crop(source, size, boxes=library.put(BOXES))
        assert_same_batch(library, found, crops)


@pytest.mark.parametrize(("form", "rows"), [("I420_10LE", 144), ("A420", 120), ("BGRP", 144)])
def test_samples_may_have_the_rarer_formats(library, form, rows):
    pixels = noise(np.random.default_rng(1), (rows, 64))
    sample = host_sample(pixels & 3 if "10" in form else pixels, form, (64, 48))
    expected = run_batch([sample], (33, 21), {})
    assert_same_batch(library, gstcudavision.to_tensor(sample, (33, 21)), expected)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "area"])
@pytest.mark.parametrize("side", [12, 100])
def test_a_box_is_cropped_with_the_filter_that_is_named(library, side, interpolation):
    image = noise(np.random.default_rng(1), (60, 60, 3))
    options = {"interpolation": interpolation, "layout": "nhwc", "dtype": np.uint8}
    quad = np.array([[4, 4], [55, 4], [55, 55], [4, 55]]) - 0.5
    found = gstcudavision.crop(library.put(image), (side, side), boxes=[[4, 4, 55, 55]], **options)
    expected = gstcudavision.warp(
        image, None, (side, side), src_quad=quad, interpolation=interpolation
    )
    assert np.abs(np.int16(library.get(found.tensor)[0]) - expected).max() <= 1


def fit_similarity(points, wanted):
    """Umeyama's least-squares fit."""
    a, b = points - points.mean(0), wanted - wanted.mean(0)
    u, singular, vt = np.linalg.svd(b.T @ a)
    signs = np.array([1, np.sign(np.linalg.det(u @ vt))])
    linear = u @ np.diag(signs) @ vt * (singular @ signs) / (a**2).sum()
    return np.column_stack((linear, wanted.mean(0) - linear @ points.mean(0)))


@pytest.mark.parametrize(("angle", "scale"), [(0, 1), (25, 1.3), (-140, 0.6)])
def test_an_aligned_face_equals_opencv(library, angle, scale):
    """The picture is smooth, since OpenCV rounds positions to 1/32 pixel."""
    rng = np.random.default_rng(1)
    pixels = cv2.resize(noise(rng, (16, 20, 3)), (320, 256), interpolation=cv2.INTER_CUBIC)
    pose = cv2.getRotationMatrix2D((56, 56), angle, scale)
    face = TEMPLATE @ pose[:, :2].T + pose[:, 2] + (100, 70) + rng.normal(0, 1.5, (5, 2))
    expected = cv2.warpAffine(pixels, fit_similarity(face, TEMPLATE), (112, 112))

    options = {"template": TEMPLATE, "interpolation": "linear", "dtype": "uint8", "layout": "nhwc"}
    sample = host_sample(pixels, "RGB")
    gstcudavision.set_regions(sample, [[*face.min(0), *face.max(0)]], landmarks=[face])
    image, landmarks = library.put(pixels), library.put(face[None])
    for batch in (
        run_crop(sample, (112, 112), 1, options),
        gstcudavision.crop(image, (112, 112), landmarks=landmarks, **options),
    ):
        np.testing.assert_allclose(np.int16(library.get(batch.tensor)[0]), expected, atol=1)
