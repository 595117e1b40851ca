# SPDX-License-Identifier: LGPL-2.1-or-later
"""The array functions in several threads, on side streams and in CUDA graphs."""

import functools
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from array_libraries import (
    assert_same,
    gpu_library,  # noqa: F401
    library,  # noqa: F401
    noise,
    read,
    through,
)
from embedded import gstcudavision

# ruff: noqa: F811

MATRIX = [[0.9, 0.1, 3], [-0.05, 1, 2], [1e-3, 0, 1]]
# A shrink by more than 16, and an image that is not aligned, need scratch memory.
CALLS = {
    "warp": lambda image, _: gstcudavision.warp(image, MATRIX, (50, 40)),
    "warp-shrink": lambda image, _: gstcudavision.warp(image, size=(5, 4)),
    "warp-unaligned": lambda image, _: gstcudavision.warp(image[1:, 1:], MATRIX, (51, 41)),
    "to_tensor": lambda image, _: gstcudavision.to_tensor([image, image[1:, 1:]], (32, 24)).tensor,
    "to_tensor-shrink": lambda image, _: gstcudavision.to_tensor(image, (5, 4)).tensor,
    "crop": lambda image, boxes: gstcudavision.crop(image, (16, 16), boxes=boxes).tensor,
    "crop-shrink": lambda image, boxes: gstcudavision.crop(
        image[1:, 1:], (3, 3), boxes=boxes
    ).tensor,
    "crop-fixed": lambda image, _: gstcudavision.crop(image, (8, 8), boxes=[[1, 2, 9, 30]]).tensor,
}


def make_inputs(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 40, (4, 2))
    boxes = np.hstack((corners, corners + np.array([[10], [20], [40], [80]])))
    return noise(rng, (128, 160, 3)), np.float32(boxes)


def test_threads(library):
    names = "warp", "warp-shrink", "to_tensor-shrink", "crop"

    def work(seed, put=library.put, get=library.get):
        with library.side_stream():
            inputs = [put(array) for array in make_inputs(seed)]
            results = [get(CALLS[name](*inputs)) for name in names]
            return *results, gstcudavision.detect(inputs[0], max_features=20).descriptors

    expected = [work(seed, np.copy, read) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_equal(list(threads.map(work, [0, 1, 2, 3] * 2)), expected * 2)


def produce_late(library, call):
    """Makes a call whose inputs are still waiting to be written on the current stream."""
    given = [library.put(array) for array in make_inputs(1)]
    inputs = [library.put(array) for array in make_inputs(2)]
    call(*inputs)  # loads the kernels, which may wait for the GPU
    library.delay()
    for array, contents in zip(inputs, given, strict=True):
        array[...] = contents
    return call(*inputs), (inputs, given)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("consumer", ["same", "other"])
def test_a_result_follows_its_stream(gpu_library, name, consumer):
    expected = CALLS[name](*make_inputs(1))
    with gpu_library.side_stream():
        result, _inputs = produce_late(gpu_library, CALLS[name])
        if consumer == "same":
            assert_same(gpu_library.get(result), expected)
    with gpu_library.side_stream():
        assert_same(gpu_library.get(result), expected)


def test_a_result_is_an_input_on_another_stream(gpu_library):
    expected = gstcudavision.warp(CALLS["warp"](*make_inputs(1)), MATRIX)
    with gpu_library.side_stream():
        result, _inputs = produce_late(gpu_library, CALLS["warp"])
    with gpu_library.side_stream():
        assert_same(gpu_library.get(gstcudavision.warp(result, MATRIX)), expected)


def test_out_chooses_the_stream_after_a_sample(gpu_library):
    pixels, _ = make_inputs(1)
    image = gstcudavision.warp(gstcudavision.to_sample(pixels))
    with gpu_library.side_stream():
        out = gpu_library.put(0 * pixels)
        gpu_library.delay()
        out[...] = 1
        assert_same(gpu_library.get(gstcudavision.warp(image, out=out)), pixels)


def test_a_pipeline_and_the_slots_wait_for_the_stream(gpu_library):
    pixels, boxes = make_inputs(1)
    with gpu_library.side_stream():
        sample, _inputs = produce_late(gpu_library, lambda image, _: gstcudavision.to_sample(image))
    buffer = through("cudavisiondownload ! video/x-raw", sample).get_buffer()
    assert_same(np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8), pixels.ravel())

    crop = functools.partial(gstcudavision.crop, size=(8, 8))
    with gpu_library.side_stream():
        batch, _inputs = produce_late(gpu_library, lambda image, boxes: crop(image, boxes=boxes))
    np.testing.assert_allclose(batch.boxes_to_input([[0, 0, 8, 8]] * 4, range(4)), boxes, atol=1e-3)


@pytest.mark.parametrize("name", CALLS)
def test_a_graph_replays_with_other_inputs(gpu_library, name):
    inputs = [gpu_library.put(array) for array in make_inputs(0)]
    gpu_library.get(CALLS[name](*inputs))
    gc.collect()  # Dropping an earlier test's frame would spoil the capture.
    result, replay = gpu_library.capture(lambda: gpu_library.take(CALLS[name](*inputs)))

    for seed in 1, 2:
        # This call would overwrite any memory that the graph uses but does not own.
        expected = CALLS[name](*make_inputs(seed))
        gstcudavision.to_tensor([np.zeros((9, 7, 3), np.uint8)] * 3, (2, 2))
        for array, contents in zip(inputs, make_inputs(seed), strict=True):
            array[...] = gpu_library.put(contents)
        gpu_library.wait()
        replay()
        gpu_library.wait()
        assert_same(gpu_library.get(result), expected)
