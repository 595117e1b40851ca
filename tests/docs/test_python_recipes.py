# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python code of the README and of docs/python.md."""

import re
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from embedded import ON_CUDA, Gst, Rig, gstcudavision, to_numpy
from pipeline import DATA, ROOT, read_picture

SCENE = cv2.GaussianBlur(read_picture(DATA / "shapes.png", cv2.IMREAD_COLOR), (0, 0), 1)
PHOTO = SCENE[100:340, 200:520].copy()


def read_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)


(REGISTER,) = read_blocks("README.md")
WARP, DETECT, READ, EDIT, PUSH, STEER = read_blocks("docs/python.md")


def run(block, **names):
    names |= {"gstcudavision": gstcudavision, "Gst": Gst}
    exec(block, names)
    return SimpleNamespace(**names)


def difference(a, b):
    return cv2.absdiff(a, b)[5:-5, 5:-5].mean()


def add_probe(rig, probe):
    pad = rig.pipeline.get_by_name("probed").get_static_pad("sink")
    pad.add_probe(Gst.PadProbeType.BUFFER, probe)


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    if ON_CUDA and not module.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    return module


@pytest.fixture
def consumer(request):
    """NumPy's from_dlpack() reads the CPU back end's arrays, which spares the need for PyTorch."""
    return request.getfixturevalue("torch") if ON_CUDA else np


def test_register_and_warp():
    cv2.imwrite("page.png", PHOTO)
    turn = cv2.getRotationMatrix2D((360, 220), 20, 0.9)
    cv2.imwrite("photo.png", cv2.warpAffine(SCENE, turn, SCENE.shape[1::-1]))
    assert difference(run(REGISTER).flat, PHOTO) < 2


def test_cut_out_a_page():
    cv2.imwrite("photo.png", PHOTO)
    names = run(WARP)
    frame = np.float32([(0, 0), (210, 0), (210, 297), (0, 297)]) - 0.5
    matrix = cv2.getPerspectiveTransform(np.float32(names.corners), frame)
    assert difference(names.page, cv2.warpPerspective(PHOTO, matrix, (210, 297))) < 1


def test_detect_and_crop(consumer):
    image, box = np.zeros((3, 160, 320), np.uint8), np.float32([[80, 200, 240, 360]])
    image[:, 20:100, 40:120] = 255
    if ON_CUDA:
        image, box = (consumer.as_tensor(array, device="cuda") for array in (image, box))
    names = run(DETECT, torch=consumer, image=image, model=lambda _: [{"boxes": box}])
    assert np.allclose(names.boxes, [[40, 20, 120, 100]], atol=0.01)
    assert tuple(names.crops.shape) == (1, 3, 112, 112)
    assert names.crops[..., 2:-2, 2:-2].min() > 0.99


def test_read_a_sample(consumer):
    with Rig("cudasift", "BGR", (320, 240)) as rig:
        names = run(
            READ, torch=consumer, appsink=SimpleNamespace(emit=lambda _: rig.process(PHOTO))
        )
    assert names.frame.tolist() == PHOTO.tolist()
    assert names.descriptors.shape[0] > 10
    assert names.descriptors.shape[1] == 128


def test_edit(torch):
    with Rig("identity name=probed", "NV12", (640, 360)) as rig:
        add_probe(rig, run(EDIT, torch=torch).mask)
        sample = rig.process(np.full((540, 640), 200, np.uint8))
    luma, chroma = map(to_numpy, gstcudavision.get_planes(sample))
    assert (luma[100:200, 300:400] == 16).sum() == (luma != 200).sum() == 100 * 100
    assert (chroma[50:100, 150:200] == 128).sum() == (chroma != 200).sum() == 50 * 50 * 2


def test_push_an_array():
    pipeline = Gst.parse_launch("appsrc name=src ! cudavisiondownload ! appsink name=sink")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        run(PUSH, appsrc=pipeline.get_by_name("src"), photo=PHOTO)
        sample = pipeline.get_by_name("sink").emit("try-pull-sample", 20 * Gst.SECOND)
    finally:
        pipeline.set_state(Gst.State.NULL)
    assert sample.get_caps().get_structure(0).get_string("format") == "BGR"
    assert sample.get_buffer().extract_dup(0, PHOTO.size) == PHOTO.tobytes()


def test_steer():
    with Rig("cudawarpperspective name=probed use-meta=true", "BGR", (320, 240)) as rig:
        add_probe(rig, run(STEER, matrix=[[1, 0, 8], [0, 1, 0], [0, 0, 1]]).steer)
        sample = rig.process(PHOTO)
    assert (to_numpy(gstcudavision.get_frame(sample))[:, 8:] == PHOTO[:, :-8]).all()
