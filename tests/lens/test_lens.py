# SPDX-License-Identifier: LGPL-2.1-or-later
"""The geometry of cudalens, as a warp renders it."""

import json

import cv2
import numpy as np
import pytest
from lenses import (
    FISHEYE,
    FISHEYE_D,
    FISHEYE_K,
    PINHOLE,
    SIZE,
    D,
    K,
    Lens,
    RefusedError,
    gi,
    measure_error,
    opencv_maps,
    read_meta,
    render,
    text,
)
from pipeline import read_picture

TOLERANCE = 0.02
NEW_K = np.array([[300.0, 0, 310], [0, 305, 245], [0, 0, 1]])
WHITE = np.full(SIZE[::-1], 255, np.uint8)


def project_fisheye(rays):
    """OpenCV's fisheye model in float64, continued past 90 degrees."""
    x, y, z = rays
    angle = np.arctan2(np.hypot(x, y), z)
    scale = angle * np.polyval([*FISHEYE_D[::-1], 1], angle**2) / np.maximum(np.hypot(x, y), 1e-30)
    return FISHEYE_K[0, 0] * x * scale + FISHEYE_K[0, 2], FISHEYE_K[1, 1] * y * scale + FISHEYE_K[
        1, 2
    ]


def make_rays(projection, fov):
    y, x = np.indices(SIZE[::-1]) - (np.array(SIZE[::-1]) - 1)[:, None, None] / 2
    half = np.radians(fov) / 2
    scale = (np.tan(half) if projection == "perspective" else half) / (SIZE[0] / 2)
    x, y = x * scale, y * scale
    if projection == "perspective":
        return np.array([x, y, np.ones_like(x)])
    if projection == "cylindrical":
        return np.array([np.sin(x), y, np.cos(x)])
    return np.array([np.cos(y) * np.sin(x), np.sin(y), np.cos(y) * np.cos(x)])


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_pinhole_positions(count):
    error = measure_error(
        opencv_maps(SIZE, K, D[:count], NEW_K),
        camera_matrix=text(K),
        distortion=text(D[:count]),
        model="pinhole",
        new_camera_matrix=text(NEW_K),
    )
    print(f"{error:.4f} px")
    assert error < TOLERANCE


def test_fisheye_positions():
    error = measure_error(opencv_maps(SIZE, FISHEYE_K, FISHEYE_D, fisheye=True), **FISHEYE)
    print(f"{error:.4f} px")
    assert error < TOLERANCE


@pytest.mark.parametrize(
    ("projection", "fov"), [("perspective", 90), ("cylindrical", 120), ("equirectangular", 120)]
)
def test_virtual_camera_past_90_degrees(projection, fov):
    yaw, pitch, roll = (
        cv2.Rodrigues(np.radians(v))[0] for v in [(0, 60, 0), (10, 0, 0), (0, 0, 15)]
    )
    rays = np.tensordot(yaw @ pitch @ roll, make_rays(projection, fov), 1)
    x, y = project_fisheye(rays)
    assert np.any((rays[2] < 0) & (x < SIZE[0] - 1) & (y > 0) & (y < SIZE[1] - 1))
    view = {"projection": projection, "fov": fov, "yaw": 60, "pitch": 10, "roll": 15}
    assert measure_error((x, y), **FISHEYE, **view) < TOLERANCE


def project_unified(rays, xi, k1, k2, p1, p2):
    """These three follow their papers, and return x, y and where the projection is valid."""
    x, y, z = rays / np.linalg.norm(rays, axis=0)
    x, y = x / (z + xi), y / (z + xi)
    r2 = x * x + y * y
    radial = 1 + k1 * r2 + k2 * r2**2
    return (
        x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
        y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        (z > -min(xi, 1 / xi)) & (1 + 3 * k1 * r2 + 5 * k2 * r2**2 > 0),
    )


def get_bound(alpha):
    return alpha / (1 - alpha) if alpha <= 0.5 else (1 - alpha) / alpha


def project_double_sphere(rays, xi, alpha):
    x, y, z = rays
    d1 = np.sqrt(x * x + y * y + z * z)
    d2 = np.sqrt(x * x + y * y + (xi * d1 + z) ** 2)
    below = alpha * d2 + (1 - alpha) * (xi * d1 + z)
    w1 = get_bound(alpha)
    return x / below, y / below, z > -d1 * (w1 + xi) / np.sqrt(2 * w1 * xi + xi * xi + 1)


def project_extended_unified(rays, alpha, beta):
    x, y, z = rays
    d = np.sqrt(beta * (x * x + y * y) + z * z)
    below = alpha * d + (1 - alpha) * z
    return x / below, y / below, z > -get_bound(alpha) * d


SPHERE_MODELS = [
    ("unified", project_unified, 330, [1.7, -0.1, 0.3, 0.002, -0.001]),
    ("unified", project_unified, 200, [0.9, -0.12, 0, 0.001, 0.002]),
    ("double-sphere", project_double_sphere, 110, [-0.2, 0.6]),
    ("double-sphere", project_double_sphere, 150, [0.3, 0.42]),
    ("extended-unified", project_extended_unified, 120, [0.63, 1.05]),
    ("extended-unified", project_extended_unified, 100, [0.45, 0.9]),
]


@pytest.mark.parametrize(("model", "project", "focal", "distortion"), SPHERE_MODELS)
def test_sphere_models_follow_their_papers(model, project, focal, distortion):
    rays = make_rays("equirectangular", 230)
    rays = np.tensordot(cv2.Rodrigues(np.radians((0, 60, 0)))[0], rays, 1)
    x, y, valid = project(rays, *distortion)
    x, y = np.where(valid, [focal * x + 321.5, (focal + 1) * y + 238], -9)
    inside = (x > 0) & (x < SIZE[0] - 1) & (y > 0) & (y < SIZE[1] - 1)
    assert np.any(inside & (rays[2] < -0.1))

    lens = {
        "model": model,
        "camera_matrix": text([focal, focal + 1, 321.5, 238]),
        "distortion": text([*distortion, 0, 0, 0][:5]),
        "projection": "equirectangular",
    }
    assert measure_error((x, y), **lens, fov=230, yaw=60) < TOLERANCE
    shown = render(WHITE, **lens, fov=230, yaw=60) > 0
    assert np.count_nonzero(shown & ~valid) + np.count_nonzero(inside & ~shown) <= 2


@pytest.mark.parametrize(
    ("turn", "spot", "seen"),
    [
        ({"yaw": 30}, (410, 238), (319.5, 239.5)),
        ({"pitch": 30}, (321, 149), (319.5, 239.5)),
        ({"roll": 90}, (410, 238), (319.5, 55)),
    ],
)
def test_signs_are_those_of_a_ptz_camera(turn, spot, seen):
    """The spot is 30 degrees to the right, or up. A clockwise camera has the right at its top."""
    frame = cv2.circle(np.zeros_like(WHITE), spot, 3, 255, -1)
    y, x = np.nonzero(render(frame, **FISHEYE, fov=90, **turn) > 128)
    assert (x.mean(), y.mean()) == pytest.approx(seen, abs=2)


def test_pixels():
    frame = np.random.default_rng(1).integers(0, 256, SIZE[::-1], np.uint8)
    x, y = project_fisheye(make_rays("perspective", 120))
    left, top = np.int32(x), np.int32(y)
    expected = sum(
        frame[top + j, left + i] * (1 - abs(x - left - i)) * (1 - abs(y - top - j))
        for i in (0, 1)
        for j in (0, 1)
    )
    assert np.abs(render(frame, **FISHEYE, fov=120) - expected).max() <= 1


BALANCED = [
    PINHOLE,
    PINHOLE | {"distortion": "0.2,0.05,0,0,0"},
    FISHEYE | {"camera_matrix": "330,330,325,235"},
    FISHEYE | {"projection": "equirectangular"},
    FISHEYE | {"projection": "cylindrical"},
]


@pytest.mark.parametrize("lens", BALANCED)
def test_balance_0_is_as_wide_as_valid_pixels_allow(lens):
    assert render(WHITE, **lens, balance=0).min() == 255
    wider = read_meta(**lens, balance=0)["new-camera-matrix"]
    centre = (np.array(SIZE) - 1) / 2
    wider[:2, :2] *= 0.98
    wider[:2, 2] = centre + 0.98 * (wider[:2, 2] - centre)
    assert render(WHITE, **lens, new_camera_matrix=text(wider)).min() < 255


@pytest.mark.parametrize("lens", BALANCED[:3])
def test_balance_1_just_holds_the_frame(lens):
    meta = read_meta(**lens, balance=1)
    edge = np.argwhere(np.pad(WHITE[2:, 2:] * 0, 1, constant_values=1))[None, :, ::-1].astype(float)
    camera, new_camera = meta["camera-matrix"], meta["new-camera-matrix"]
    if meta["model"] == "fisheye":
        ideal = cv2.fisheye.undistortPoints(edge, camera, meta["distortion"][:4], P=new_camera)
    else:
        rounds = (cv2.TERM_CRITERIA_COUNT, 100, 0)
        # OpenCV 5 has merged the two functions.
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        ideal = undistort(edge, camera, meta["distortion"], R=None, P=new_camera, criteria=rounds)
    margins = [*ideal.min(axis=(0, 1)), *(np.array(SIZE) - 1 - ideal.max(axis=(0, 1)))]
    assert min(margins) == pytest.approx(0, abs=0.1)


def test_balance_of_a_fisheye_past_90_degrees_stops_at_80():
    tight, middle, wide = (
        read_meta(**FISHEYE, balance=b)["new-camera-matrix"] for b in (0, 0.5, 1)
    )
    assert np.degrees(np.arctan(np.hypot(319.5, 239.5) / tight[0, 0])) == pytest.approx(80, abs=0.2)
    assert np.degrees(np.arctan(239.5 / wide[1, 1])) == pytest.approx(80, abs=0.2)
    assert middle == pytest.approx((tight + wide) / 2)


def test_no_ghost_where_the_polynomial_turns_back():
    """The radius r - 0.3 r^3 is largest at r = 1.054, which is 105 pixels here."""
    shown = render(
        WHITE,
        camera_matrix="300,300,320,240",
        distortion="-0.3,0,0,0,0",
        new_camera_matrix="100,100,320,240",
    )
    y, x = np.nonzero(shown)
    assert np.hypot(x - 320, y - 240).max() == pytest.approx(105.4, abs=0.5)


@pytest.mark.parametrize(
    "radial",
    [
        [-2.636801, 1.200217, 0.00085366, -2.435836, 0.659458, 0.2645202],
        # k1 = -0.2, times a root and a pole that lie 0.05% apart.
        *([-0.2 - a, 0.2 * a, 0, -1.0005 * a, 0, 0] for a in (2.0, 2.3, 3.1, 4.4)),
        *([-0.2 - a, 0.2 * a, 0, -0.9995 * a, 0, 0] for a in (2.0, 2.3, 3.1, 4.4)),
    ],
)
def test_a_pole_that_cancels_cuts_nothing_off(radial):
    camera = np.array([[230, 0, 159.5], [0, 230, 119.5], [0, 0, 1]])
    distortion = np.array([*radial[:2], 0, 0, *radial[2:]])
    frame = np.uint8(128 + 50 * np.sin(np.indices((240, 320)) / 9).sum(axis=0))
    ours = render(frame, camera_matrix=text(camera), distortion=text(distortion))
    assert np.mean(cv2.absdiff(ours, cv2.undistort(frame, camera, distortion)) > 2) < 0.001

    # Each lens is a barrel, so a picture without a border needs no zoom.
    meta = read_meta((320, 240), camera_matrix=text(camera), distortion=text(distortion), balance=0)
    assert meta["new-camera-matrix"][0, 0] < 230


@pytest.fixture
def sized(tmp_path):
    path = tmp_path / "sized.json"
    path.write_text(json.dumps({"K": K.tolist(), "D": D[:5], "width": 640, "height": 480}))
    return path


def test_other_sizes_while_playing(sized):
    with Lens(location=sized, new_camera_matrix=text(NEW_K)) as lens:
        assert lens.meta()["camera-matrix"] == pytest.approx(K)
        half = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
        meta = lens.meta((320, 240))
        assert meta["camera-matrix"] == pytest.approx(half @ K)
        assert meta["new-camera-matrix"] == pytest.approx(half @ NEW_K)
        lens.set(fov=90)
        meta = lens.meta((320, 480), aspect="2/1")
        assert np.diag(meta["camera-matrix"]) == pytest.approx([K[0, 0] / 2, K[1, 1], 1])
        assert np.diag(meta["new-camera-matrix"]) == pytest.approx([160, 320, 1])
        with pytest.raises(RefusedError, match="is for 640x480, and frames of 640x360"):
            lens.meta((640, 360))


def test_the_frame_is_what_a_crop_leaves(sized):
    frame = np.random.default_rng(2).integers(0, 256, (300, 400), np.uint8)
    after = "cudavisionupload ! cudawarpperspective ! cudavisiondownload"
    with Lens(after, "videocrop left=16 right=64 top=20 bottom=40", location=sized) as lens:
        cropped = lens.render(frame)
    assert np.array_equal(cropped, render(frame[20:260, 16:336], location=sized))


def test_changes_while_playing(sized):
    with Lens(**PINHOLE, balance=1) as lens:
        wide = lens.meta()["new-camera-matrix"]
        lens.set(yaw=20)
        assert np.array_equal(lens.meta()["new-camera-matrix"], wide)
        lens.set(fov=90)
        assert lens.element.props.balance == -1
        assert lens.meta()["new-camera-matrix"][0, 0] == pytest.approx(320)
        assert lens.take_warnings() == []

        for bad, cause in [
            ({"distortion": "1,2,3"}, "found 3"),
            ({"location": "absent.yaml"}, "absent.yaml"),
            ({"fov": 200}, "below 180"),
        ]:
            lens.set(**bad)
            for meta in lens.meta(), lens.meta():
                assert meta["new-camera-matrix"][0, 0] == pytest.approx(320)
                assert list(meta["distortion"][:5]) == D[:5]
            (warning,) = lens.take_warnings()
            assert cause in warning

        lens.set(projection="cylindrical")
        assert lens.meta()["new-camera-matrix"][0, 0] == pytest.approx(640 / np.radians(200))
        lens.set(location=sized, camera_matrix="", distortion="")
        assert lens.meta((320, 240))["camera-matrix"][0, 0] == K[0, 0] / 2
        assert lens.take_warnings() == []


def test_a_controller_pans_and_zooms():
    gi.require_version("GstController", "1.0")
    from gi.repository import GstController

    with Lens(**FISHEYE) as lens:
        for name, ends in {"yaw": (0, 80), "fov": (120, 60)}.items():
            curve = GstController.InterpolationControlSource(
                mode=GstController.InterpolationMode.LINEAR
            )
            curve.set(0, ends[0])
            curve.set(2 * 10**9, ends[1])
            lens.element.add_control_binding(
                GstController.DirectControlBinding.new_absolute(lens.element, name, curve)
            )
        meta = lens.meta(seconds=1)
    assert meta["rotation"][2] == pytest.approx([np.sin(np.radians(40)), 0, np.cos(np.radians(40))])
    assert meta["new-camera-matrix"][0, 0] == pytest.approx(320)


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ({}, "set location or camera-matrix"),
        (PINHOLE | {"distortion": "0.1,0,0,0"}, "set model=pinhole or model=fisheye"),
        (PINHOLE | {"model": "fisheye"}, "fisheye model has 4 coefficients, not 5"),
        (PINHOLE | {"distortion": "1e30,0,0,0,0"}, "beyond the limit"),
        (PINHOLE | {"model": "unified"}, "xi must be 0 or more, not -0.28"),
        (PINHOLE | {"model": "double-sphere"}, "has 2 coefficients, not 5"),
        (FISHEYE | {"model": "double-sphere", "distortion": "-1,0.5,0,0"}, "xi must be above -1"),
        (FISHEYE | {"model": "double-sphere", "distortion": "0,1.5,0,0"}, "alpha must be from 0"),
        (FISHEYE | {"model": "extended-unified", "distortion": "0.5,0,0,0"}, "beta must be above"),
        (PINHOLE | {"fov": 180}, "below 180"),
        (PINHOLE | {"balance": -0.5}, "from 0 to 1"),
        ({"camera_matrix": text(K.T)}, "transposed"),
        ({"camera_matrix": "400,400,320"}, "found 3"),
        ({"camera_matrix": "400,400,960,540", "balance": 0}, "principal point"),
    ],
)
def test_bad_properties(properties, cause):
    with pytest.raises(RefusedError, match=cause):
        read_meta(**properties)


def measure_bend(picture):
    """The RMS distance of a chessboard's corners from the lines of their rows and columns."""
    found, corners = cv2.findChessboardCorners(picture, (9, 6))
    assert found
    grid = cv2.cornerSubPix(picture, corners, (5, 5), (-1, -1), (cv2.TERM_CRITERIA_COUNT, 30, 0))
    lines = [*grid.reshape(6, 9, 2), *grid.reshape(6, 9, 2).swapaxes(0, 1)]
    return np.sqrt(sum(np.linalg.svd(line - line.mean(axis=0))[1][1] ** 2 for line in lines) / 108)


def test_chessboards_are_as_straight_as_opencv_makes_them(photos):
    location = photos / "left_intrinsics.yml"
    storage = cv2.FileStorage(str(location), cv2.FILE_STORAGE_READ)
    lens = [storage.getNode(key).mat() for key in ["camera_matrix", "distortion_coefficients"]]
    assert measure_error(opencv_maps(SIZE, *lens), location=location) < TOLERANCE

    bends = []
    for path in sorted(photos.glob("left[01][0-9].jpg")):
        frame = read_picture(path, cv2.IMREAD_GRAYSCALE)
        pictures = frame, cv2.undistort(frame, *lens), render(frame, location=location)
        bends.append([measure_bend(picture) for picture in pictures])
    before, theirs, ours = np.mean(bends, axis=0)
    print(f"{len(bends)} boards: {before:.4f} px before, OpenCV {theirs:.4f}, ours {ours:.4f}")
    assert ours < 1.02 * theirs < before / 3
