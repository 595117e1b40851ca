# SPDX-License-Identifier: LGPL-2.1-or-later
"""Features that an application attaches, as a network would give them."""

import numpy as np
import pytest
from embedded import Gst, Rig, gstcudavision
from motion import apply, corner_error, corners_of
from scenes import SIZE, pose, render, to_thermal

COUNT = 200


def make_sample(picture, points, descriptors):
    keypoints = np.zeros(COUNT, gstcudavision.KEYPOINT_DTYPE)
    keypoints["x"], keypoints["y"] = points.T
    keypoints["size"], keypoints["laplacian"] = 16, 1
    buffer = Gst.Buffer.new_wrapped(picture.tobytes())
    lengths = np.linalg.norm(descriptors, axis=1, keepdims=True)
    gstcudavision.set_features(buffer, keypoints, descriptors / lengths)
    caps = "video/x-raw,format=GRAY8,width={},height={},framerate=0/1".format(*SIZE)
    return Gst.Sample.new(buffer, Gst.Caps.from_string(caps), None, None), buffer


@pytest.mark.parametrize("size", [32, 96, 160, 256])
@pytest.mark.parametrize("spectrum", ["thermal", "unlike"])
def test_true_matches_are_not_overruled(gray, size, spectrum):
    """With "unlike", not even the edges of the two pictures agree."""
    rng = np.random.default_rng(size)
    reference = gray("home.jpg", SIZE)
    truth = pose(reference, zoom=0.85, roll=25, tilt=15)
    seen = reference if spectrum == "thermal" else gray("fruits.jpg", SIZE)
    points = rng.uniform(0.1, 0.9, (COUNT, 2)) * corners_of(reference)[2]
    descriptors = rng.normal(size=(COUNT, size))
    sample, _ = make_sample(reference, points, descriptors)
    _, frame = make_sample(
        to_thermal(render(seen, truth)),
        apply(truth, points) + rng.normal(0, 0.7, points.shape),
        descriptors + rng.normal(0, 0.3, descriptors.shape),
    )

    with Rig("cudahomography name=h", "GRAY8", SIZE) as rig:
        rig.pipeline.get_by_name("h").emit("set-reference", sample)
        found = gstcudavision.get_homography(rig.exchange(frame))
    assert found.inliers >= 0.95 * COUNT
    assert corner_error({"valid": found.valid, "matrix": found.matrix}, reference, truth) < 1
