# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pickles and copies of everything that the Python module returns or raises."""

import copy
import gc
import inspect
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from embedded import Rig, TensorRig, gstcudavision, to_numpy
from pipeline import DATA, DESCRIPTOR_SIZE, DETECTOR, PYTHONPATH, read_picture

LENS = "cudalens camera-matrix=90,90,48,36 distortion=-0.2,0.05,0,0,0"
# For each class, an expression that reads the contents of an object named `it`.
CONTENTS = {
    "Features": "it.count, it.truncated, it.descriptor_size, it.keypoints, it.descriptors",
    "Homography": "vars(it)",
    "Lens": "vars(it)",
    "Warp": "it.matrix, it.has_lens, it.input_size, it.points_to_input([[9, 7], [90, 60]])",
    "Batch": "it.tensor, it.count, it.slots[1].region, it.boxes_to_input([[1, 2, 5, 6]], [1])",
    "Slot": "it.warp.matrix, it.pad, it.pts, it.sample, it.region, it.label, it.id",
    "Regions": "vars(it)",
}
# This process does not initialise GStreamer.
READER = """import pickle, sys
it = pickle.load(sys.stdin.buffer)
pickle.dump(eval(sys.argv[1]), sys.stdout.buffer)"""


def pickled(it):
    return pickle.loads(pickle.dumps(it))


COPIERS = [copy.copy, copy.deepcopy, pickled]


def read(it):
    return eval(CONTENTS[type(it).__name__])


@pytest.fixture(scope="module")
def shapes():
    return read_picture(DATA / "shapes.png")[:72, :96].copy()


def get(kind, shapes):
    """Returns an object whose sample and pipeline are gone."""
    boxes = [[1, 2, 30, 40], [10, 20, 50, 60]]
    if kind in ("Batch", "Slot"):
        on_device = gstcudavision.get_frame(gstcudavision.to_sample(np.uint8(boxes)))
        batch = gstcudavision.crop(shapes, (8, 8), boxes=on_device)
        return batch if kind == "Batch" else batch.slots[1]
    if kind == "Regions":
        sample = gstcudavision.to_sample(shapes)
        gstcudavision.set_regions(sample, boxes, "face", landmarks=np.reshape(boxes, (2, 2, 2)))
        return gstcudavision.get_regions(sample)

    elements = f"{LENS} ! cudawarpperspective ! {LENS} ! {DETECTOR} ! cudahomography refine=false"
    with Rig(elements, "GRAY8", shapes.shape[::-1]) as rig:
        rig.process(shapes)
        sample = rig.process(np.roll(shapes, 2, axis=1))
    return getattr(gstcudavision, f"get_{kind.lower()}")(sample)


def test_no_class_is_left_out():
    classes = dict(inspect.getmembers(gstcudavision, inspect.isclass))
    names = {name for name, cls in classes.items() if not issubclass(cls, Exception)}
    assert names == {*CONTENTS, "DeviceArray"}


@pytest.mark.parametrize("kind", CONTENTS)
def test_copies_are_equal_here_and_in_another_process(shapes, kind):
    original = get(kind, shapes)
    # These are made before any array has been downloaded.
    copies = [copier(original) for copier in COPIERS]
    expected, data = read(original), pickle.dumps(original)
    del original
    gc.collect()
    get(kind, shapes[::-1].copy())  # This would reuse memory that the copies do not hold.

    for twin in copies:
        np.testing.assert_equal(read(twin), expected)
    environment = os.environ | {"PYTHONPATH": PYTHONPATH}
    command = [sys.executable, "-B", "-c", READER, CONTENTS[kind]]
    answer = subprocess.check_output(command, input=data, env=environment)
    np.testing.assert_equal(pickle.loads(answer), expected)


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_a_copy_of_features_holds_their_device_memory(copier, shapes):
    with Rig(DETECTOR, "GRAY8", shapes.shape[::-1]) as rig:
        expected = gstcudavision.get_features(rig.process(shapes)).descriptors
        twin = copier(gstcudavision.get_features(rig.process(shapes)))
        for _ in range(4):
            rig.process(shapes[::-1].copy())
    assert len(expected) > 10
    assert np.array_equal(to_numpy(twin.device_descriptors), expected)
    assert np.array_equal(twin.descriptors, expected)


def test_a_deep_copy_of_features_has_arrays_of_its_own(shapes):
    features = get("Features", shapes)
    features.keypoints["x"] = 1
    twin = copy.deepcopy(features)
    features.keypoints["x"] = 2
    assert set(twin.keypoints["x"]) == {1}


def test_pickled_features_are_not_on_the_device(shapes):
    with pytest.raises(gstcudavision.NotOnDeviceError, match="pickling"):
        _ = pickled(get("Features", shapes)).device_descriptors
    with Rig(DETECTOR, "GRAY8", shapes.shape[::-1]) as rig:
        none = pickled(gstcudavision.get_features(rig.process(0 * shapes)))
    assert (none.points.shape, none.descriptors.shape) == ((0, 2), (0, DESCRIPTOR_SIZE))


def test_a_device_array_is_only_shared():
    with TensorRig() as rig:
        tensor = gstcudavision.get_tensor(rig.process(np.zeros((4, 4, 3), np.uint8)))
    with Rig() as rig:
        twin = copy.copy(rig.filled(7))
        assert not any(rig.filled(9).pointer == twin.pointer for _ in range(8))
    assert np.all(to_numpy(twin) == 7)

    for array in twin, tensor:
        for copier in copy.deepcopy, pickled:
            with pytest.raises(TypeError, match="cannot be pickled or deep-copied"):
                copier(array)


def test_a_batch_on_the_device_is_only_shared():
    batch = gstcudavision.to_tensor(gstcudavision.to_sample(np.zeros((4, 4), np.uint8)), (2, 2))
    assert copy.copy(batch).tensor is batch.tensor
    assert len(pickled(batch.slots)) == 1
    for copier in copy.deepcopy, pickled:
        with pytest.raises(TypeError, match="cannot be pickled or deep-copied"):
            copier(batch)


@pytest.mark.parametrize("name", ["Error", "MissingMetaError", "NotOnDeviceError"])
def test_exceptions(name):
    error = getattr(gstcudavision, name)("the cause")
    for copier in COPIERS:
        assert (type(copier(error)), copier(error).args) == (type(error), error.args)
