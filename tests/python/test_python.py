# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python module, with NumPy and the bare driver as its consumers."""

import ctypes
import subprocess
import sys
import threading

import numpy as np
import pytest
from embedded import HEIGHT, ON_CUDA, WIDTH, Gst, Rig, cuda, gstcudavision, queue_download, to_numpy
from pipeline import (
    DATA,
    DESCRIPTOR_SIZE,
    DETECTOR,
    SUPPORT,
    launch,
    read_log,
    read_picture,
    source,
)


def detect(picture, properties=""):
    with Rig(f"{DETECTOR} {properties}", "GRAY8", picture.shape[::-1]) as rig:
        return rig.process(picture)


@pytest.fixture
def shapes():
    return read_picture(DATA / "shapes.png")


def test_dlpack_without_ordering_sees_a_cpu_write():
    with Rig(form="GRAY8", size=(128, 4)) as rig:
        sample = rig.process(bytes(512))
    buffer = sample.get_buffer().copy_deep()
    assert buffer.memset(0, 9, 512) == 512
    array = gstcudavision.get_frame(Gst.Sample.new(buffer, sample.get_caps(), None, None))
    array.__dlpack__(stream=-1)

    pixels = queue_download(array, None) if ON_CUDA else np.from_dlpack(array)
    if ON_CUDA:
        cuda("cuStreamSynchronize", None)
    assert (pixels == 9).all()


def test_features_outlive_their_pipeline_and_equal_the_log(shapes):
    features = gstcudavision.get_features(detect(shapes))
    log = "cudavisionlog location=log descriptors=true"
    launch(f"{source([shapes])} ! cudavisionupload ! {DETECTOR} ! {log} ! fakesink")
    (logged,) = read_log("log")

    assert features.count == len(logged["keypoints"]) > 100
    assert np.array_equal(np.float32(features.keypoints.tolist()), np.float32(logged["keypoints"]))
    assert np.array_equal(features.points, np.float32(logged["keypoints"])[:, :2])
    assert np.array_equal(features.descriptors, np.float32(logged["descriptors"]))
    assert np.array_equal(to_numpy(features.device_descriptors), features.descriptors)


def test_features_name_their_detector(shapes):
    assert f"cuda{gstcudavision.get_features(detect(shapes[:64, :64])).detector}" == DETECTOR


@pytest.mark.skipif(not Gst.ElementFactory.find("cudahomography"), reason="it is not built")
def test_homography_of_a_shift(shapes):
    with Rig(f"{DETECTOR} ! cudahomography", "GRAY8", shapes.shape[::-1]) as rig:
        samples = [rig.process(p) for p in (shapes, np.roll(shapes, 8, axis=1), 0 * shapes)]
    _, shifted, lost = map(gstcudavision.get_homography, samples)

    assert shifted.valid
    x, y, w = shifted.matrix @ [160, 120, 1]
    assert np.allclose([x / w, y / w], [152, 120], atol=0.5)
    assert shifted.matches >= shifted.inliers > 50
    assert 0 <= shifted.error < 1
    assert (shifted.reference_height, shifted.reference_width) == shapes.shape
    assert not lost.valid


def test_homography_of_an_application_reaches_python_and_the_log():
    buffer = Gst.Buffer.new_wrapped(bytes(16))
    with Rig("cudavisionlog location=log", "GRAY8", (4, 4)) as rig:
        lost = gstcudavision.Homography(False, np.eye(3), 0, 0, 0.0, 4, 4, 0.25, 0.75)
        gstcudavision.set_homography(buffer, lost)
        sample = rig.exchange(buffer)

    read, logged = gstcudavision.get_homography(sample), read_log("log")[0]["homography"]
    assert (read.uncertainty, read.coverage) == (0.25, 0.75)
    assert (logged["uncertainty"], logged["coverage"]) == (0.25, 0.75)


def test_no_features_and_no_descriptors(shapes):
    flat = gstcudavision.get_features(detect(0 * shapes))
    assert (flat.points.shape, flat.descriptors.shape) == ((0, 2), (0, DESCRIPTOR_SIZE))
    assert flat.device_descriptors.shape == (0, DESCRIPTOR_SIZE)
    assert flat.device_descriptors.device_id == (0 if ON_CUDA else None)

    bare = gstcudavision.get_features(detect(shapes, "descriptors=false").get_buffer())
    assert bare.descriptors.shape == (len(bare.keypoints), 0)
    with pytest.raises(gstcudavision.MissingMetaError, match="no descriptors"):
        _ = bare.device_descriptors


@pytest.mark.parametrize(
    ("form", "shapes", "dtype"),
    [
        ("GRAY8", [(6, 8)], "u1"),
        ("GRAY16_LE", [(6, 8)], "u2"),
        ("BGRx", [(6, 8, 4)], "u1"),
        ("YUY2", [(6, 8, 2)], "u1"),
        ("NV12", [(6, 8), (3, 4, 2)], "u1"),
        ("P010_10LE", [(6, 8), (3, 4, 2)], "u2"),
        ("I420", [(6, 8), (3, 4), (3, 4)], "u1"),
        ("RGBP", [(6, 8)] * 3, "u1"),
        ("RGB10A2_LE", [(6, 8)], "u4"),
    ],
)
def test_planes(form, shapes, dtype):
    pixels = np.arange(sum(np.prod(shape) for shape in shapes)).astype(dtype)
    with Rig("identity", form, (8, 6)) as rig:
        sample = rig.process(pixels)
    planes = gstcudavision.get_planes(sample)
    assert [(plane.shape, plane.dtype) for plane in planes] == [(shape, dtype) for shape in shapes]
    assert np.array_equal(np.concatenate([to_numpy(plane).ravel() for plane in planes]), pixels)

    if len(set(shapes)) > 1:
        with pytest.raises(ValueError, match="get_planes"):
            gstcudavision.get_frame(sample)
    elif len(shapes) > 1:
        frame = gstcudavision.get_frame(sample)
        assert frame.shape == (3, 6, 8)
        assert frame.pointer + 2 * frame.strides[0] == planes[2].pointer


def test_capsules_hold_frames_until_dropped():
    with Rig() as rig:
        frames = (rig.filled(n) for n in range(10))
        held = {f.pointer: f.__dlpack__(max_version=(f.pointer // 128 % 2, 0)) for f in frames}
        assert len(held) == 10
        assert not any(rig.filled(99).pointer in held for _ in range(12))
        pointers = set(held)
        held.clear()
        assert pointers <= {rig.filled(99).pointer for _ in range(16)}


@pytest.mark.skipif(not ON_CUDA, reason="the CPU back end has no streams")
@pytest.mark.parametrize("stream", [None, 1, 2, "destroyed"])
def test_consumer_reads_between_write_and_reuse(stream):
    with Rig() as rig:
        frame = rig.filled(7)
        own = ctypes.c_void_p()
        if stream == "destroyed":
            cuda("cuStreamCreate", ctypes.byref(own), 1)
            stream = own.value
        held = [frame.__dlpack__(stream=stream)]
        result = queue_download(frame, stream)
        if own:
            cuda("cuStreamDestroy_v2", own)
        pointer = frame.pointer
        del frame
        dropper = threading.Thread(target=held.clear)
        dropper.start()
        dropper.join()

        reuse = next(f for f in map(rig.filled, [9] * 20) if f.pointer == pointer)
        assert "stream" in reuse.__cuda_array_interface__
        cuda("cuCtxSynchronize")
        assert np.all(result == 7)


@pytest.mark.skipif(ON_CUDA, reason="NumPy takes only the CPU back end's frames")
def test_numpy_shares_the_frame():
    with Rig() as rig:
        frame = rig.filled(5)
    array = np.from_dlpack(frame)
    assert (array.ctypes.data, array.strides) == (frame.pointer, (2048, 3, 1))
    assert not hasattr(frame, "__cuda_array_interface__")
    del frame
    assert np.array_equal(array, np.full((HEIGHT, WIDTH, 3), 5))


def test_misuse():
    buffer = Gst.Buffer.new_wrapped(bytes(16))
    caps = Gst.Caps.from_string("video/x-raw,format=GRAY8,width=4,height=4")
    with pytest.raises(gstcudavision.NotOnDeviceError, match="cudavisionupload"):
        gstcudavision.get_frame(Gst.Sample.new(buffer, caps, None, None))
    with pytest.raises(gstcudavision.Error, match="caps"):
        gstcudavision.get_frame(Gst.Sample.new(buffer, None, None, None))
    with pytest.raises(gstcudavision.NotOnDeviceError, match="device memory"):
        gstcudavision.get_frame(buffer)
    with pytest.raises(TypeError, match="Sample"):
        gstcudavision.get_frame(caps)
    for read in gstcudavision.get_features, gstcudavision.get_homography:
        with pytest.raises(gstcudavision.MissingMetaError, match="attaches"):
            read(buffer)
        with pytest.raises(gstcudavision.Error, match="no buffer"):
            read(Gst.Sample.new(None, caps, None, None))
        with pytest.raises(TypeError, match="NoneType"):
            read(None)

    with Rig() as rig:
        frame = rig.filled(1)
    for request in {"copy": True}, {"dl_device": (2, 7)}:
        with pytest.raises(BufferError, match="in place"):
            frame.__dlpack__(**request)
    with pytest.raises(TypeError, match="cudavisiondownload"):
        np.asarray(frame)
    with pytest.raises(ValueError, match="not a CUDA stream"):
        frame.__dlpack__(stream=3)


def test_exit_with_tensors_alive():
    script = (
        "import embedded\n"
        "with embedded.Rig() as rig:\n"
        "    kept = [rig.filled(1), rig.filled(2).__dlpack__(), embedded.to_numpy(rig.filled(3))]\n"
        "kept.append(kept)"
    )
    command = [sys.executable, "-B", "-c", script]
    result = subprocess.run(command, cwd=SUPPORT, capture_output=True, timeout=60)
    assert result.returncode == 0, result.stderr.decode()
    assert b"Exception" not in result.stderr
