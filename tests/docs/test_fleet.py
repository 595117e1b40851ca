# SPDX-License-Identifier: LGPL-2.1-or-later
"""docs/examples/fleet.py against RTSP cameras on loopback.

Each step waits for the result that it expects, so nothing depends on how fast the program runs.
"""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from embedded import ON_CUDA, Gst, to_numpy
from pipeline import PYTHONPATH, ROOT
from rtsp_camera import Camera
from scenes import flat

EXAMPLES = ROOT / "docs" / "examples"
sys.path.insert(0, str(EXAMPLES))

import fleet  # noqa: E402

# In a launch line, these would be two elements.
PATH, FOLDER = "/live!fakesink", Path("out ! fakesink")
HANG_SECONDS = 120
WIDTH, TOP, BOTTOM = 100, 60, 220
# The nose, eyes and ears of a tilted head, from the person's top left corner.
LANDMARKS = np.array([(47, 52), (62, 44), (42, 36), (72, 52), (28, 36)])
HEAD, SHIRT = np.s_[TOP + 26 : TOP + 66, 30:70], np.s_[TOP + 104 : TOP + 144, 30:70]


def draw_people(*lefts):
    """Each is a bright box, with fine stripes on its head and shirt, and a black left eye."""
    view = flat(level=60)
    for left in lefts:
        person = view[:, left : left + WIDTH]
        person[TOP:BOTTOM] = 200
        person[HEAD] = person[SHIRT] = np.tile([150, 150, 250, 250], 10)
        cv2.circle(person, (int(LANDMARKS[1, 0]), int(LANDMARKS[1, 1]) + TOP), 3, 0, -1)
    return view


def find_bright_boxes(batch):
    found = []
    for picture in to_numpy(batch.tensor)[: batch.count, 0]:
        stats = cv2.connectedComponentsWithStats(np.uint8(picture > 0.45))[2][1:]
        boxes = [(x, y, x + w, y + h) for x, y, w, h, _ in stats if h > 100]
        boxes = np.reshape(boxes, (-1, 4))
        # The tensor is twice as large as the frame.
        found.append((boxes, boxes[:, None, :2] + 2 * LANDMARKS + 0.5))
    return found


def find_black_spots(faces):
    return [np.argwhere(face < -1.5).mean(0)[::-1] for face in to_numpy(faces.tensor)[:, 0]]


def load_stand_ins():
    return find_bright_boxes, find_black_spots


def read_recording(path):
    capture = cv2.VideoCapture(str(path))
    while (frame := capture.read()[1]) is not None:
        yield frame


def check_recording(path, left):
    """In every frame, the head is hidden and the shirt is not, and the box is in its place."""
    frames = np.array(list(read_recording(path)), float)[:, :, left : left + WIDTH]
    assert len(frames)
    for frame in frames:
        stripes = abs(frame[:, 2:, 1] - frame[:, :-2, 1])
        assert np.median(stripes[HEAD]) < 20
        assert np.median(stripes[SHIRT]) > 60
        blueness = (frame[..., 0] - frame[..., 2])[:, 10:-10].mean(1)
        assert blueness[TOP - 3 : TOP + 3].max() > 60
        assert blueness[BOTTOM - 3 : BOTTOM + 3].max() > 60
        assert abs(blueness[TOP + 104 : BOTTOM - 8]).max() < 20


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def cameras(cleanup):
    views = draw_people(20), draw_people(200), draw_people(110)
    return [cleanup.enter_context(closing(Camera(view, PATH))) for view in views]


@pytest.fixture
def watch(cleanup, capsys):
    """Starts the job, and returns a function that runs it until a condition holds."""

    def start(urls, networks=None):
        results = fleet.watch(dict(enumerate(urls)), FOLDER, networks or load_stand_ins())
        cleanup.enter_context(closing(results))

        def run_until(condition):
            """The condition gets each camera's results and the log, both since this call."""
            seen, log, deadline = [[] for _ in urls], "", time.monotonic() + HANG_SECONDS
            while not condition(seen, log):
                assert time.monotonic() < deadline, (list(map(len, seen)), log)
                number, faces = next(results)
                seen[number].append(faces)
                log += capsys.readouterr().err
            return seen

        return run_until

    return start


def is_recorded(number):
    path = FOLDER / f"camera-{number}.h264"
    return path.exists() and next(read_recording(path), None) is not None


def test_cameras_leave_and_return(cameras, watch, cleanup):
    cameras[2].stop()
    run_until = watch([camera.origin + PATH for camera in cameras])
    seen = run_until(lambda seen, log: seen[0] and seen[1] and "camera 2 is down" in log)
    assert not seen[2]

    cameras[2].start()
    seen = run_until(lambda seen, _: all(seen) and all(map(is_recorded, range(3))))
    for (eye,) in (results[-1] for results in seen):
        assert np.hypot(*(eye - fleet.TEMPLATE[1])) < 3, "the crop is turned upright"

    cameras[1].stop()
    run_until(lambda _, log: "camera 1 is down" in log)
    run_until(lambda seen, _: min(len(seen[0]), len(seen[2])) >= 3)

    recording = FOLDER / "camera-1.h264"
    before = len(list(read_recording(recording)))
    cameras[1].show(draw_people(20, 200))
    cameras[1].start()
    run_until(lambda seen, _: any(len(faces) == 2 for faces in seen[1]))
    run_until(lambda *_: len(list(read_recording(recording))) > before)

    # A recording that is still being written could end within a frame.
    cleanup.close()
    for number, left in enumerate([20, 200, 110]):
        check_recording(FOLDER / f"camera-{number}.h264", left)


def test_a_silent_camera_is_connected_again(cameras, watch, monkeypatch):
    run_until = watch([camera.origin + PATH for camera in cameras[:2]])
    run_until(lambda seen, _: all(seen))
    cameras[1].freeze()
    with monkeypatch.context() as patch:
        patch.setattr(fleet, "MAX_SILENCE", Gst.SECOND)
        run_until(lambda _, log: "camera 1 is down: no video" in log)
    cameras[1].show(draw_people())
    cameras[1].start()
    run_until(lambda seen, _: [] in seen[1])


def test_dead_addresses_hold_up_no_other_camera(cameras, watch):
    with socket.socket() as refusing, socket.create_server(("127.0.0.1", 0)) as mute:
        refusing.bind(("127.0.0.1", 0))
        urls = [f"rtsp://127.0.0.1:{s.getsockname()[1]}/" for s in (refusing, mute)]
        run_until = watch([*urls, cameras[0].origin + PATH])
        run_until(lambda seen, log: len(seen[2]) >= 3 and "camera 0 is down" in log)


def test_a_recording_that_cannot_be_written_is_an_error(cameras, watch):
    (FOLDER / "camera-0.h264").mkdir(parents=True)
    with pytest.raises(RuntimeError, match=r"camera-0\.h264"):
        watch([cameras[0].origin + PATH])(lambda *_: False)


def test_other_urls_are_refused():
    result = subprocess.run(
        [sys.executable, "-B", EXAMPLES / "fleet.py", "out", "camera.mp4"],
        env=os.environ | {"PYTHONPATH": PYTHONPATH},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "must start with rtsp://" in result.stderr) == (2, True)


def test_torchvision_networks(cameras, watch):
    """The weights are random, so the detector is made to be sure of its first two boxes."""
    torch, torchvision = pytest.importorskip("torch"), pytest.importorskip("torchvision")
    if ON_CUDA and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    detection = torchvision.models.detection
    keypoint_rcnn, resnet = detection.keypointrcnn_resnet50_fpn, torchvision.models.resnet18

    def make_detector(weights, **options):
        few = {"rpn_post_nms_top_n_test": 10, "box_detections_per_img": 2}
        model = keypoint_rcnn(weights_backbone=None, **few, **options)
        scores = model.roi_heads.box_predictor.cls_score
        scores.weight.data[:], scores.bias.data[:] = 0, torch.tensor([0, 9])
        return model

    torch.manual_seed(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detection, "keypointrcnn_resnet50_fpn", make_detector)
        patch.setattr(torchvision.models, "resnet18", lambda weights: resnet())
        networks = fleet.load_networks()
    run_until = watch([cameras[0].origin + PATH], networks)
    ((features,),) = run_until(lambda seen, _: seen[0])
    assert features.shape in [(1, 512), (2, 512)]
    assert features.device.type == ("cuda" if ON_CUDA else "cpu")
    assert features.isfinite().all()
