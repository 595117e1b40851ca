# SPDX-License-Identifier: LGPL-2.1-or-later
"""Uses each array function with NumPy alone. tests/install runs it on the wheel too."""

import tempfile
from pathlib import Path

import gstcudavision
import numpy as np

scene = np.random.default_rng(1).integers(0, 256, (20, 24), np.uint8).repeat(8, 0).repeat(8, 1)
shift = np.array([[1, 0, -8], [0, 1, -4], [0, 0, 1]])

view = gstcudavision.warp(scene, shift, (160, 128))
assert (view == scene[4:132, 8:168]).all()

tensor = gstcudavision.to_tensor(view, (160, 128), channels="gray").tensor
assert np.allclose(tensor[0, 0], view / 255, atol=1e-4)

crops = gstcudavision.crop(scene, (160, 128), boxes=[[8, 4, 168, 132]], channels="gray")
assert np.allclose(crops.tensor, tensor, atol=1e-4)

first, second = gstcudavision.detect(scene), gstcudavision.detect(view)
pairs = gstcudavision.match(first, second)
moves = second.points[pairs[:, 1]] - first.points[pairs[:, 0]]
assert np.allclose(np.median(moves, axis=0), shift[:2, 2], atol=0.1)

found = gstcudavision.register(scene, view)
assert found.valid
assert np.allclose(found.matrix, shift, atol=0.1)

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "camera.yaml")
    path.write_text("camera_matrix: [90,0,80,0,90,64,0,0,1]\ndist_coeffs: [-0.2,0,0,0,0]")
    lens = gstcudavision.load_lens(path, (160, 128))
assert (gstcudavision.warp(view, lens=lens) != view).any()

advice = "to_sample() has found PyGObject"
try:
    gstcudavision.to_sample(view)
except ImportError as error:
    advice = str(error)
assert all(word in advice for word in ("PyGObject", "python3-gi", "conda")), advice
