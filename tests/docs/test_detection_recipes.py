# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes of docs/detection.md."""

import re
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from embedded import ON_CUDA, TensorRig, gstcudavision, to_numpy
from pipeline import ROOT, read_picture
from recipes import camera, read_recipes, run_recipe, save_figure, stills

RECIPES = read_recipes("detection.md")
LINE = RECIPES["A letterboxed input"]
PROPERTIES = re.search(r"cudawarptensor ([^!]*)", LINE)[1]
PROGRAM = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "detection.md").read_text(), re.S)[1]
BOX = LEFT, TOP, RIGHT, BOTTOM = 301, 123, 778, 501


def draw_box():
    """A white box on black, in a frame that shrinks by no round factor."""
    frame = np.zeros((617, 1100, 3), np.uint8)
    frame[TOP:BOTTOM, LEFT:RIGHT] = 255
    return frame


def measure_box(plane):
    """Finds the white box's edges to a fraction of a pixel, from the light around its centre."""
    (top, left), (bottom, right) = (white := np.argwhere(plane > 0.9)).min(0), white.max(0)
    x, y = (left + right) // 2, (top + bottom) // 2
    return [
        x - plane[y, left - 3 : x].sum(),
        y - plane[top - 3 : y, x].sum(),
        x + plane[y, x : right + 4].sum(),
        y + plane[y : bottom + 4, x].sum(),
    ]


def find_red_things(rgb):
    """A stand-in for a detector. `rgb` is from 0 to 1."""
    red = rgb[..., 0] > np.maximum(rgb[..., 1], rgb[..., 2] + 0.4)
    stats = cv2.connectedComponentsWithStats(np.uint8(red))[2][1:]
    boxes = [(x, y, x + w, y + h) for x, y, w, h, area in stats if area > red.size / 1000]
    return np.array(sorted(boxes), float)


def outline(rgb, boxes):
    picture = np.uint8(rgb[..., ::-1] * 255).copy()
    for left, top, right, bottom in np.int32(boxes):
        cv2.rectangle(picture, (left, top), (right, bottom), (0, 0, 0), picture.shape[1] // 200)
    return cv2.rectangle(picture, (0, 0, *picture.shape[1::-1]), (114, 114, 114), 3)


def test_a_letterboxed_input():
    frame = np.full((36, 64, 3), (0, 51, 255), np.uint8)
    run_recipe(LINE, camera([frame] * 2))
    tensors = np.fromfile("tensors.f32", np.float32).reshape(-1, 3, 640, 640)
    assert len(tensors) == 2
    assert np.allclose(tensors[:, :, np.r_[:140, 500:640]], 114 / 255, atol=1e-5)
    assert np.allclose(tensors[:, :, 150:490, 10:-10].transpose(0, 2, 3, 1), [1, 0.2, 0], atol=1e-4)


@pytest.mark.parametrize("more", ["", "fit=cover", "fit=stretch width=416 height=320"])
def test_a_box_in_the_tensor_maps_back(more):
    with TensorRig(f"{PROPERTIES} {more}") as rig:
        sample = rig.process(draw_box())
    box = measure_box(to_numpy(gstcudavision.get_tensor(sample))[0, 0])
    error = abs(gstcudavision.get_warp(sample).boxes_to_input(box) - BOX).max()
    print(f"off by {error:.4f} px")
    assert error < 0.1


def test_a_box_in_the_bars_is_nan():
    with TensorRig(f"{PROPERTIES} width=64 height=64") as rig:
        warp = gstcudavision.get_warp(rig.process(np.zeros((36, 64, 3), np.uint8)))
    assert np.isnan(warp.boxes_to_input([10, 2, 30, 10])).all()


def test_things_in_a_photograph(photos):
    frame = cv2.resize(read_picture(photos / "smarties.png")[100:332, :, 2::-1], (960, 540))
    with TensorRig(PROPERTIES) as rig:
        sample = rig.process(frame)
    seen = to_numpy(gstcudavision.get_tensor(sample))[0].transpose(1, 2, 0)
    found = find_red_things(seen)
    boxes = gstcudavision.get_warp(sample).boxes_to_input(found)

    assert len(boxes) >= 2
    assert abs(boxes - find_red_things(frame / 255)).max() <= 2, "both are in whole pixels"
    white = (255, 255, 255)
    left = cv2.copyMakeBorder(
        outline(seen, found), 0, 0, 106, 107, cv2.BORDER_CONSTANT, value=white
    )
    right = cv2.copyMakeBorder(
        outline(frame / 255, boxes), 90, 90, 0, 0, cv2.BORDER_CONSTANT, value=white
    )
    save_figure("detect.jpg", left, right)


def test_many_cameras():
    frames = [np.full((36, 64, 3), 51, np.uint8), np.full((48, 48, 3), 204, np.uint8)]
    run_recipe(RECIPES["Many cameras"], *stills(frames))
    batch = np.fromfile("batches.f16", np.float16).reshape(2, 3, 640, 640)
    assert np.allclose(batch[:, 0, 320, 320], [0.2, 0.8], atol=1e-3)
    assert np.allclose(batch[:, 0, 100, 320], [0, 0.8], atol=1e-3), "only the first has bars"


def test_crops_for_a_second_network():
    frame = np.zeros((80, 160, 3), np.uint8)
    frame[40:] = np.repeat([51, 102, 153, 204], 40)[:, None]
    run_recipe(RECIPES["Crops for a second network"], camera([frame]))
    crops = np.fromfile("crops.f32", np.float32).reshape(3, 3, 96, 96)
    assert np.allclose(crops[..., 4:-4, 4:-4].T, [0.2, 0.4, 0.6], atol=1e-4)


def test_hiding_and_drawing_boxes():
    frame = np.random.default_rng(1).integers(0, 256, (240, 320, 3), np.uint8)
    shown = run_recipe(RECIPES["Hiding and drawing boxes"], camera([frame]))
    assert shown[:60, 240:].std() < frame.std() / 5
    assert (shown[80:] == frame[80:]).all()


def test_torchvision_takes_the_tensor_without_a_copy():
    torch, torchvision = pytest.importorskip("torch"), pytest.importorskip("torchvision")
    if ON_CUDA and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    device = "cuda" if ON_CUDA else "cpu"
    torch.manual_seed(1)
    # The limits exceed the number of anchors, so boxes come from all over the tensor.
    model = torchvision.models.detection.ssdlite320_mobilenet_v3_large(
        weights_backbone=None, num_classes=2, topk_candidates=4000, detections_per_img=4000
    )
    model, addresses = model.to(device).eval(), []
    model.register_forward_pre_hook(lambda _, inputs: addresses.append(inputs[0].data_ptr()))

    with TensorRig(PROPERTIES) as rig:
        appsink = SimpleNamespace(emit=lambda _: rig.process(draw_box()))
        names = {"appsink": appsink, "model": model, "torch": torch, "gstcudavision": gstcudavision}
        exec(PROGRAM, names)

    sample, tensor = names["sample"], names["tensor"]
    assert addresses == [gstcudavision.get_tensor(sample).pointer]
    assert (tensor.shape, tensor.device.type) == ((1, 3, 640, 640), device)
    assert tensor.is_contiguous()

    # Random weights give arbitrary boxes, and each must be where a letterbox puts it.
    scale = 1100 / 640
    bar = (1100 - 617) / 2
    expected = names["found"]["boxes"].cpu().numpy() * scale - [0, bar, 0, bar]
    inside = (expected[:, 1] > 0) & (expected[:, 3] < 617) & (expected[:, 2] > expected[:, 0])
    assert inside.any()
    assert abs(names["boxes"] - expected)[inside].max() < 2, "the bars are whole pixels"

    box = measure_box(tensor[0, 0].cpu().numpy())
    error = abs(gstcudavision.get_warp(sample).boxes_to_input(box) - BOX).max()
    print(f"torchvision {torchvision.__version__} on {tensor.device}: off by {error:.4f} px")
    assert error < 0.1
