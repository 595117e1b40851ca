# SPDX-License-Identifier: LGPL-2.1-or-later
"""fit, clip, video-direction, and quads through a lens."""

import shlex

import cv2
import numpy as np
import pytest
from embedded import Gst, TensorRig, gstcudavision, to_numpy
from warp_rig import WarpRig, noise, text, warp, white

SQUARE = ",width=100,height=100"
TURNS = {
    "identity": ("rotate-0", lambda a: a),
    "90r": ("rotate-90", lambda a: np.rot90(a, -1)),
    "180": ("rotate-180", lambda a: np.rot90(a, 2)),
    "90l": ("rotate-270", np.rot90),
    "horiz": ("flip-rotate-0", np.fliplr),
    "vert": ("flip-rotate-180", np.flipud),
    "ul-lr": ("flip-rotate-270", np.transpose),
    "ur-ll": ("flip-rotate-90", lambda a: np.rot90(a, 2).T),
}


def extent(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "area"])
@pytest.mark.parametrize(
    ("ratios", "box"),
    [
        (("1/1", "1/1"), (0, 21, 100, 78)),
        (("0/1", "1/1"), (0, 21, 100, 78)),
        (("1/4", "1/1"), (28, 0, 72, 100)),
        (("1/1", "2/1"), (6, 0, 94, 100)),
    ],
)
def test_letterbox_is_sharp(interpolation, ratios, box):
    caps, output = (f",pixel-aspect-ratio={ratio}" for ratio in ratios)
    properties = f"fit=contain interpolation={interpolation}"
    expected = np.zeros((100, 100))
    expected[box[1] : box[3], box[0] : box[2]] = 255
    for picture in white(34, 60), white(170, 300):
        assert np.array_equal(warp(picture, properties, SQUARE + output, caps=caps), expected)


def test_letterbox_does_not_split_chroma():
    red = np.tile(np.uint8([255, 0, 0]), (34, 60, 1))
    with WarpRig("fit=contain border-color=0xff0000ff", SQUARE + ",format=NV12") as rig:
        luma = rig.push(red)
        chroma = rig.data()[luma.size :].reshape(50, 50, 2)
    assert len(np.unique(luma)) == 2
    assert len(np.unique(chroma.reshape(-1, 2), axis=0)) == 2
    assert np.array_equal((chroma[..., 1] > 128).repeat(2, 0).repeat(2, 1), luma == luma.max())


def test_cover_cuts_the_middle_and_shows_no_border():
    assert np.array_equal(warp(noise(), "fit=cover", ",width=48,height=48"), noise()[:, 8:56])
    assert warp(white(34, 60), "fit=cover", SQUARE).min() == 255


@pytest.mark.parametrize("placement", ["matrix=1,0,3,0,1,0", "dst-quad=0,0,50,9,50,50,0,60"])
def test_fit_yields_to_a_placement(placement):
    fitted = warp(noise(), f"{placement} fit=contain", SQUARE)
    assert np.array_equal(fitted, warp(noise(), placement, SQUARE))


@pytest.mark.parametrize(
    ("rotation", "focal_length", "ratio"),
    [
        ((0, 0, 0.3), 300, 1),
        ((0.7, 0.4, 0.1), 250, 1),
        ((-0.6, 0.5, 0), 700, 1),
        ((0.7, 0.4, 0.1), 250, 2),
        ((0.8, 0, 0), 320, 1),  # Two edges stay parallel, so the usual focal length is assumed.
    ],
)
def test_shape_of_a_page_is_judged_from_its_perspective(rotation, focal_length, ratio):
    page = np.float64([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * [210, 297, 0]
    width = 320 // ratio
    camera = np.array(
        [[focal_length / ratio, 0, (width - 1) / 2], [0, focal_length, 119.5], [0, 0, 1]]
    )
    position = np.float64([30, -20, 4 * focal_length])
    quad = cv2.projectPoints(page, np.float64(rotation), position, camera, None)[0]
    out = warp(
        white(240, width),
        f"src-quad={text(quad)} fit=contain",
        ",width=300,height=297,pixel-aspect-ratio=1/1",
        caps=f",pixel-aspect-ratio={ratio}/1",
    )
    assert extent(out) == pytest.approx((45, 0, 255, 297), abs=1)


def test_clip_hides_what_is_outside_the_quad():
    quad = np.array([[10, 5], [50, 9], [58, 40], [4, 36]])
    properties = f"src-quad={text(quad)} dst-quad={text(quad)} border-mode=wrap"
    out = warp(noise(), properties + " clip=true")
    depth = np.array(
        [[cv2.pointPolygonTest(quad, (x, y), True) for x in range(64)] for y in range(48)]
    )
    assert np.array_equal(out[depth > 0.5], noise()[depth > 0.5])
    assert not out[depth < -1].any()
    assert np.array_equal(warp(noise(), properties), noise())


@pytest.mark.parametrize("by", ["quad", "matrix"])
def test_an_inset_near_its_horizon_is_the_mean_of_its_footprints(by):
    """The far end shrinks 60 times, and the squares are wider than a box in the frame itself."""
    y, x = np.mgrid[:480, :960]
    board = np.uint8((x // 20 + y // 20) % 2 * 255)
    quad = np.float32([[56, 24], [72, 24], [120, 60], [8, 60]]) - 0.5
    matrix = cv2.getPerspectiveTransform(
        np.float32([[0, 0], [960, 0], [960, 480], [0, 480]]) - 0.5, quad
    )
    finer = np.array([[32, 0, 15.5], [0, 32, 15.5], [0, 0, 1]]) @ matrix
    truth = cv2.warpPerspective(board, finer, (128 * 32, 64 * 32))
    truth = cv2.resize(truth, (128, 64), interpolation=cv2.INTER_AREA)
    place = f"dst-quad={text(quad)}" if by == "quad" else f"matrix={text(matrix)}"
    error = np.abs(warp(board, place, ",width=128,height=64") - np.float32(truth))

    assert error[:23].max() == 0
    assert error[25:28, 58:70].max() < 16
    assert error.mean() < 3


def test_directions_change_while_playing():
    with WarpRig() as rig:
        for direction, (_, turn) in TURNS.items():
            rig.set("video-direction", direction)
            assert np.array_equal(rig.push(noise()), turn(noise())), direction


def test_direction_applies_first_and_turns_the_pixel_shape():
    properties = "video-direction=90r src-quad=0%,0%,100%,0%,100%,50%,0%,50%"
    with WarpRig(properties, ",height=32", caps=",pixel-aspect-ratio=4/3") as rig:
        assert np.array_equal(rig.push(noise()), np.rot90(noise(), -1)[:32])
        assert "pixel-aspect-ratio=(fraction)3/4" in rig.sample.get_caps().to_string()


def tag_at_sink(rig):
    event = rig.sink.get_static_pad("sink").get_sticky_event(Gst.EventType.TAG, 0)
    tags = event.parse_tag()
    assert tags.get_string("title")[1] == "kept"
    return tags.get_string("image-orientation")[1]


@pytest.mark.parametrize(("tag", "turn"), TURNS.values())
def test_auto_follows_the_tag_and_removes_it(tag, turn):
    before = f'taginject tags="image-orientation={tag},title=kept" !'
    with WarpRig("video-direction=auto", before=before) as rig:
        assert np.array_equal(rig.push(noise()), turn(noise()))
        assert tag_at_sink(rig) is None
        rig.set("video-direction", "identity")
        assert np.array_equal(rig.push(noise()), noise())
        assert tag_at_sink(rig) == tag
        rig.set("video-direction", "auto")
        assert np.array_equal(rig.push(noise()), turn(noise()))
        assert tag_at_sink(rig) == "rotate-0"


def see_through_fisheye(rays, camera, k):
    """OpenCV's model, continued past 90 degrees. Also gives the angle from the axis."""
    radius = np.hypot(rays[..., 0], rays[..., 1])
    angle = np.arctan2(radius, rays[..., 2])
    distorted = angle * np.polyval([*k[::-1], 1], angle**2)
    return rays[..., :2] * (distorted / radius)[..., None] * camera[:2] + camera[2:], angle


def test_quad_on_a_fisheye_reaches_behind_the_camera():
    """The camera looks ahead, 1 above the ground. The polynomial turns back at 2.13 radians."""
    camera, k = np.array([70, 70, 127.5, 127.5]), [-0.0735, 0, 0, 0]
    x, y = np.meshgrid(np.arange(120), np.arange(160))
    rays = np.dstack([(x - 59.5) / 20, np.ones(x.shape), (79.5 - y) / 20])
    seen, angle = see_through_fisheye(rays, camera, k)
    dst = np.array([[30, 30], [90, 30], [90, 90], [30, 90]])
    assert rays[90, 90, 2] < 0
    quads = f"src-quad={text(seen[dst[:, 1], dst[:, 0]])} dst-quad={text(dst)}"
    lens = f"cudalens model=fisheye camera-matrix={text(camera)} distortion={text(k)} !"
    ramps = np.uint8(np.dstack([*np.meshgrid(range(256), range(256)), white(256, 256)]))

    out = warp(ramps, quads + " border-mode=replicate", ",width=120,height=160", lens)
    assert np.abs(out[..., :2] - seen)[angle < 2.1].max() < 0.6
    assert np.sum(angle > 2.15) > 1000
    assert not out[angle > 2.15].any()

    with WarpRig(quads.split()[0] + " fit=contain", ",width=120,height=60", lens) as rig:
        assert extent(rig.push(ramps)[..., 2]) == (30, 0, 90, 60)


def test_surround_cameras_show_only_their_ground(data):
    """Each output pixel is compared with a homography on rays that OpenCV's points give."""
    lines = (data / "surround" / "quads.txt").read_text().splitlines()[1:]
    assert len(lines) == 4
    for name, *quads in map(shlex.split, lines):
        src, dst = (np.float64(quad.replace(",", " ").split()).reshape(4, 2) for quad in quads)
        dst /= 4
        path = data / "surround" / f"{name}.yaml"
        file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
        camera, k = file.getNode("camera_matrix").mat(), file.getNode("dist_coeffs").mat().ravel()
        flat = cv2.fisheye.undistortPoints(src[None], camera, k)[0]
        to_rays = cv2.getPerspectiveTransform(np.float32(dst), np.float32(flat))
        to_rays *= np.sign(to_rays[2] @ [*dst[0], 1])
        grid = np.dstack([*np.meshgrid(range(300), range(400)), np.ones((400, 300))])
        seen, angle = see_through_fisheye(grid @ to_rays.T, camera.flat[[0, 4, 2, 5]], k)
        angles = np.linspace(0, np.pi, 2000)
        grows = np.diff(angles * np.polyval([*k[::-1], 1], angles**2), append=0) > 0
        limit = angles[np.argmin(grows)]
        ramps = np.dstack([*np.meshgrid(np.arange(960) / 4, np.arange(640) / 4), white(640, 960)])

        out = warp(
            np.uint8(ramps.round()),
            f"src-quad={text(src)} dst-quad={text(dst)} interpolation=linear",
            ",width=300,height=400",
            f'cudalens model=fisheye location="{path}" !',
        )
        shown = (angle < limit - 0.01) & np.all((seen > 0) & (seen < [959, 639]), axis=2)
        hidden = (angle > limit + 0.01) | np.any((seen < -2) | (seen > [961, 641]), axis=2)
        assert shown.mean() > 0.2
        assert np.abs(out[..., :2] - seen / 4)[shown].max() < 1.1, name
        assert not out[hidden].any(), name


@pytest.mark.parametrize(
    ("properties", "before"),
    [
        ("fit=contain border-color=0xff204060", ""),
        ("fit=cover video-direction=90l", ""),
        ("fit=contain", 'capssetter caps="video/x-raw,pixel-aspect-ratio=16/11" !'),
        ("video-direction=auto", "taginject tags=image-orientation=flip-rotate-90 !"),
        ("src-quad=9,5,50,9,58,40,4,36 dst-quad=5,5,35,9,30,35,4,30 clip=true", ""),
        ("matrix=5,16,-240,0,15,-200,0,1,-10 visible-point=32,40", ""),
        ("fit=contain", "cudalens camera-matrix=50,50,32,24 distortion=-0.2,0,0,0,0 !"),
    ],
)
def test_a_tensor_is_placed_as_a_frame_is(properties, before):
    picture = np.dstack([noise(), noise()[::-1], white(48, 64)])
    with WarpRig(properties, ",width=40,height=40,pixel-aspect-ratio=1/1", before) as rig:
        frame, meta = rig.push(picture), rig.meta()
    with TensorRig(f"{properties} width=40 height=40 layout=nhwc", before) as rig:
        sample = rig.process(picture)
    assert np.sum(frame[..., 2] == 255) > 200
    assert np.abs(255 * to_numpy(gstcudavision.get_tensor(sample))[0] - frame).max() <= 1
    assert np.array_equal(gstcudavision.get_warp(sample).matrix, meta.matrix)
