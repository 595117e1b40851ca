# SPDX-License-Identifier: LGPL-2.1-or-later
"""The lens follows the picture through the elements between cudalens and the warp."""

import threading

import cv2
import numpy as np
import pytest
from embedded import Rig, gstcudavision
from lenses import Gst, Lens, RefusedError, opencv_maps, text

SIZE = (200, 144)
K = np.array([[150.0, 0, 104.5], [0, 146, 67], [0, 0, 1]])
NEW_K = np.array([[170.0, 0, 96], [0, 175, 75], [0, 0, 1]])
D = [-0.25, 0.06, 0.02, -0.012, 0, 0, 0, 0, 0.02, -0.01, -0.015, 0.01, 0.03, -0.04]
LENS = {"camera_matrix": text(K), "distortion": text(D), "new_camera_matrix": text(NEW_K), "yaw": 3}
WARP = "cudavisionupload ! cudawarpperspective interpolation=linear ! cudavisiondownload"

# Its slope reaches 13 levels in a pixel.
WAVES = np.uint8(128 + 50 * np.sin(np.indices(SIZE[::-1]) / 4).sum(axis=0))

CROP = "videocrop left=40 top=10 right=8"
NO_CROP_META = "identity drop-allocation=true"
SQUARE = "video/x-raw,width=160,height=160,pixel-aspect-ratio=1/1"
DIRECTIONS = ["90r", "180", "90l", "horiz", "vert", "ul-lr", "ur-ll"]
ROUTES = [
    CROP,
    f"{CROP} ! {NO_CROP_META}",
    f"{CROP} ! {CROP} ! queue",
    f"cudavisionupload ! {CROP} ! cudavisiondownload ! {NO_CROP_META}",
    f"videocrop left=-1 right=-1 top=-1 ! video/x-raw,width=152,height=120 ! {NO_CROP_META}",
    "aspectratiocrop aspect-ratio=1/1",
    "videobox left=-12 right=12 top=20",
    "videoscale ! video/x-raw,width=300,height=216",
    "videoscale ! video/x-raw,width=300,height=144",
    f"videoscale ! {SQUARE}",
    f"videoscale add-borders=false ! {SQUARE}",
    f"videoconvertscale ! {SQUARE},format=Y444 ! videoconvert ! video/x-raw,format=GRAY8",
    *(f"videoflip video-direction={direction}" for direction in DIRECTIONS),
    "videoflip method=clockwise ! queue",
    "taginject tags=image-orientation=rotate-270 ! videoflip video-direction=auto",
    f"{CROP} ! videoflip video-direction=90r ! videoscale ! {SQUARE} ! tee",
    "videoconvert ! video/x-raw,format=Y444 ! deinterlace mode=interlaced method=linear fields=top"
    " ! videoconvert ! video/x-raw,format=GRAY8",
]


def need_elements(route):
    for name in (part.split()[0] for part in route.split(" ! ")):
        if "/" not in name and not Gst.ElementFactory.find(name):
            pytest.skip(f"there is no {name}")


def run(route, frame, **lens):
    need_elements(route)
    with Lens(route, **(lens or LENS)) as pipeline:
        return pipeline.render(frame).astype(float)


def undistort(frame):
    rotation = cv2.Rodrigues(np.radians([0, -LENS["yaw"], 0]))[0]
    return cv2.remap(frame, *opencv_maps(SIZE, K, D, NEW_K, rotation), cv2.INTER_LINEAR)


def assert_follows(route, ideal, **lens):
    """The route and then the warp must give what the route makes of the ideal picture."""
    white = np.full_like(WAVES, 255)
    shown = np.minimum(run(f"{route} ! {WARP}", white, **lens), run(route, white)) > 250
    shown = cv2.erode(np.uint8(shown), np.ones((7, 7)), borderValue=0) > 0
    errors = np.abs(run(f"{route} ! {WARP}", WAVES, **lens) - run(route, ideal))[shown]
    assert shown.mean() > 0.4
    assert errors.mean() < 0.6


@pytest.mark.parametrize("route", ROUTES)
def test_lens_follows(route):
    assert_follows(route, undistort(WAVES))


def test_a_unified_lens_turns_with_the_frame():
    lens = LENS | {"model": "unified", "distortion": "0.3,-0.1,0.02,0.03,-0.02"}
    assert_follows("videoflip video-direction=90l", np.uint8(run(WARP, WAVES, **lens)), **lens)


def test_a_lens_that_changes_is_followed():
    need_elements("videoflip")
    with Lens(f"videoflip video-direction=180 ! {WARP}", **LENS) as lens:
        for change in {"yaw": 10}, {"fov": 40}:
            lens.render(WAVES)
            lens.set(**change)
        expected = run(WARP, WAVES, **(LENS | {"yaw": 10, "fov": 40}))[::-1, ::-1]
        assert np.abs(lens.render(WAVES) - expected).mean() < 0.1


def test_an_element_that_it_cannot_follow_is_named():
    with pytest.raises(RefusedError, match=r"cannot follow the picture through culprit.*cudalens"):
        run(f"rotate angle=0.3 name=culprit ! {WARP}", WAVES)


@pytest.mark.parametrize("distortion", ["0,0,0,0,0", "-0.003,0,0,0,0"])
def test_an_enlarged_picture_has_no_dark_edge(distortion):
    larger = f"{WARP} ! video/x-raw,width=800,height=576"
    white = np.full_like(WAVES, 255)
    assert run(larger, white, camera_matrix=text(K), distortion=distortion).min() == 255


@pytest.mark.parametrize(
    ("element", "change"),
    [("videocrop left=8", {"left": 40}), ("videoflip method=horizontal-flip", {"method": 1})],
)
def test_queued_frames_keep_their_geometry(element, change):
    need_elements(element)
    route = f"{element} name=changed ! {NO_CROP_META} ! queue name=queue ! {WARP}"
    with Lens(route, **LENS) as lens:
        first = lens.render(WAVES)
        source, sink, queue = map(lens.pipeline.get_by_name, ("src", "sink", "queue"))
        held = threading.Event()
        probe = queue.get_static_pad("src").add_probe(
            Gst.PadProbeType.BLOCK | Gst.PadProbeType.BUFFER,
            lambda *_: held.set() or Gst.PadProbeReturn.OK,
        )
        source.emit("push-buffer", Gst.Buffer.new_wrapped(WAVES.tobytes()))
        assert held.wait(60)
        lens.pipeline.get_by_name("changed").set_properties(**change)
        queue.get_static_pad("src").remove_probe(probe)
        buffer = sink.emit("try-pull-sample", 60 * Gst.SECOND).get_buffer()
        assert buffer.extract_dup(0, buffer.get_size()) == first.tobytes()


def test_a_lens_is_used_once():
    flip = "videoflip video-direction=horiz"
    assert np.array_equal(run(f"{WARP} ! {flip} ! {WARP}", WAVES), run(WARP, WAVES)[:, ::-1])


def test_a_later_lens_replaces_it():
    later = "cudalens camera-matrix=150,150,100,72 ! videoflip video-direction=vert"
    assert np.abs(run(f"{later} ! {WARP}", WAVES) - WAVES[::-1])[1:-1, 1:-1].max() <= 1


def process_with_meta(route, attach):
    """The application attaches a meta, and there is no cudalens."""
    buffer = Gst.Buffer.new_wrapped(WAVES.tobytes())
    attach(buffer)
    need_elements(route)
    with Rig(route, "GRAY8", SIZE) as rig:
        return rig.exchange(buffer)


def attach_lens(buffer):
    gstcudavision.set_lens(buffer, "double-sphere", K, [-0.2, 0.6])


def test_an_attached_lens_follows_a_crop_and_a_scaler():
    if Gst.version() < (1, 22):
        pytest.skip("videocrop takes device frames only from 1.22 on")
    scale = "cudavisiondownload ! videoscale ! video/x-raw,width=76,height=67 ! cudavisionupload"
    lens = gstcudavision.get_lens(process_with_meta(f"{CROP} ! {scale}", attach_lens))
    assert lens.model == "double-sphere"
    assert lens.camera_matrix == pytest.approx(np.array([[75, 0, 32], [0, 73, 28.25], [0, 0, 1]]))


def test_an_attached_lens_is_not_lost_silently():
    need_elements("videoscale")
    with Lens(f"identity name=app ! videoscale ! {SQUARE} ! {WARP}", **LENS) as lens:
        # Without cudalens's event, the meta is as one that an application has attached.
        lens.pipeline.get_by_name("app").get_static_pad("sink").add_probe(
            Gst.PadProbeType.EVENT_DOWNSTREAM,
            lambda _, info: Gst.PadProbeReturn.DROP
            if info.get_event().type == Gst.EventType.CUSTOM_DOWNSTREAM_STICKY
            else Gst.PadProbeReturn.OK,
        )
        with pytest.raises(RefusedError, match="could not follow"):
            lens.render(WAVES)


def test_a_crop_voids_an_attached_homography():
    sample = process_with_meta(
        f"{CROP} ! cudavisiondownload ! {NO_CROP_META} ! cudavisionupload",
        lambda buffer: gstcudavision.set_homography(buffer, np.eye(3)),
    )
    with pytest.raises(gstcudavision.MissingMetaError):
        gstcudavision.get_homography(sample)
