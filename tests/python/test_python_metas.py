# SPDX-License-Identifier: LGPL-2.1-or-later
"""Metas that Python attaches, and bus messages that it reads."""

import dataclasses
import pickle

import numpy as np
import pytest
from embedded import Gst, Rig, gstcudavision, to_numpy
from pipeline import DATA, DETECTOR, read_log, read_picture

SIZE = (64, 48)
NOISE = np.random.default_rng(1).integers(0, 256, SIZE[::-1], np.uint8)
SHIFT = [[1, 0, 3], [0, 1, 2], [0, 0, 1]]
CAMERA = [[60, 0, 32], [0, 60, 24], [0, 0, 1]]
KEYPOINTS = np.array(
    [(5, 6, 9, 45, 100, 0, 1), (7, 8, 9, 0, 50, 1, -1)], gstcudavision.KEYPOINT_DTYPE
)


@pytest.fixture
def shapes():
    return read_picture(DATA / "shapes.png")[60:180, 80:240].copy()


def new_buffer(pixels=NOISE):
    return Gst.Buffer.new_wrapped(pixels.tobytes())


def pixels_of(sample):
    return to_numpy(gstcudavision.get_frame(sample))


def add_probe(rig, function, kind=Gst.PadProbeType.BUFFER):
    """Probes the element named "probed". Returns a list for the results and the exceptions."""
    outcomes = []

    def probe(_, info):
        try:
            outcomes.append(function(info))
        except gstcudavision.Error as error:
            outcomes.append(error)
        return Gst.PadProbeReturn.OK

    rig.pipeline.get_by_name("probed").get_static_pad("sink").add_probe(kind, probe)
    return outcomes


def assert_shifted(sample):
    assert np.array_equal(pixels_of(sample)[2:, 3:], NOISE[:-2, :-3])


def test_homography_on_a_buffer_steers_the_warp():
    buffer = new_buffer()
    gstcudavision.set_homography(buffer, None)
    gstcudavision.set_homography(buffer, SHIFT)
    with Rig("cudawarpperspective use-meta=true", "GRAY8", SIZE) as rig:
        assert_shifted(rig.exchange(buffer))


@pytest.mark.parametrize("held", [False, True])
def test_homography_from_a_probe_steers_the_warp(held):
    def attach(info):
        before = info.get_buffer() if held else None
        gstcudavision.set_homography(info, SHIFT)
        return before, gstcudavision.get_homography(info)

    with Rig("cudawarpperspective name=probed use-meta=true", "GRAY8", SIZE) as rig:
        outcomes = add_probe(rig, attach)
        for _ in range(3):
            assert_shifted(rig.process(NOISE))

    before, read = outcomes[-1]
    assert np.array_equal(read.matrix, SHIFT)
    if held:
        with pytest.raises(gstcudavision.MissingMetaError):
            gstcudavision.get_homography(before)


def test_a_probe_is_told_what_would_be_lost():
    with Rig("identity name=probed", "GRAY8", SIZE) as rig:
        shared = add_probe(rig, lambda info: gstcudavision.set_homography(info.get_buffer(), SHIFT))
        sample = rig.process(NOISE)
        kind = Gst.PadProbeType.EVENT_DOWNSTREAM
        event = add_probe(rig, lambda info: gstcudavision.set_homography(info, SHIFT), kind)
        rig.pipeline.get_by_name("probed").get_static_pad("sink").send_event(Gst.Event.new_eos())
    assert "pass the probe's info" in str(shared[0])
    assert "not called for a buffer" in str(event[0])

    shared = sample.get_buffer()
    with pytest.raises(gstcudavision.Error, match="not writable"):
        gstcudavision.set_homography(shared, SHIFT)
    gstcudavision.set_homography(sample, SHIFT)
    assert gstcudavision.get_homography(sample).valid
    with pytest.raises(gstcudavision.MissingMetaError):
        gstcudavision.get_homography(shared)
    copy = sample.get_buffer().copy_deep()
    gstcudavision.set_homography(copy, SHIFT)
    assert gstcudavision.get_homography(copy).valid


def test_homography_keeps_every_field():
    matrix = np.random.default_rng(2).normal(size=(3, 3)).T
    given = gstcudavision.Homography(
        True, matrix, 9, 8, 0.1, 7, 6, 0.2, 0.3, False, "fixed", (4, 3)
    )
    buffer = new_buffer()
    gstcudavision.set_homography(buffer, given)
    np.testing.assert_equal(vars(gstcudavision.get_homography(buffer)), vars(given))

    gstcudavision.set_homography(buffer, None, reference_size=(5, 4))
    lost = gstcudavision.get_homography(buffer)
    assert (lost.valid, lost.reference_width, lost.reference_height) == (False, 5, 4)
    assert lost.cut is True

    gstcudavision.set_homography(buffer, dataclasses.replace(lost, cut=False))
    assert gstcudavision.get_homography(buffer).cut is False


def test_every_field_of_the_metas_is_read(shapes):
    elements = "cudasift upscale=false sigma=1.5 exclude=0,0,16,8 ! cudahomography mode=previous"
    other = np.kron(NOISE[:15, :20], np.ones((8, 8), np.uint8))
    frames = shapes, np.roll(shapes, 4, axis=1), 0 * shapes, other
    with Rig(elements, "GRAY8", shapes.shape[::-1]) as rig:
        samples = [rig.process(frame) for frame in frames]

    read = [gstcudavision.get_homography(sample) for sample in samples]
    assert [homography.cut for homography in read[1:]] == [False, False, True]
    for sample, homography in zip(samples, read, strict=True):
        meta = sample.get_buffer().get_custom_meta("GstCudaVisionHomographyMeta").get_structure()
        for name in "cut", "sequence", "reference-kind":
            assert getattr(homography, name.replace("-", "_")) == meta.get_value(name)

    features = pickle.loads(pickle.dumps(gstcudavision.get_features(samples[1])))
    inliers = gstcudavision.get_inliers(samples[1])
    assert (inliers.shape, inliers.sum()) == ((features.count,), read[1].inliers)
    assert gstcudavision.get_inliers(samples[2]) is None
    assert (features.settings["sigma"], features.settings["upscale"]) == (1.5, False)
    expected = np.full_like(shapes, 255)
    expected[:8, :16] = 0
    assert np.array_equal(features.mask, expected)


@pytest.mark.parametrize("kind", ["previous", "fixed"])
def test_the_stabiliser_sees_the_kind_of_reference(kind):
    buffer = new_buffer()
    gstcudavision.set_homography(buffer, SHIFT, reference_kind=kind)
    with Rig("cudastabilize", "GRAY8", SIZE) as rig:
        rig.pipeline.get_by_name("src").emit("push-buffer", buffer)
        rig.pipeline.get_by_name("src").emit("end-of-stream")
        ends = Gst.MessageType.ERROR | Gst.MessageType.EOS
        rig.pipeline.get_by_name("sink").set_property("wait-on-eos", False)
        message = rig.pipeline.get_bus().timed_pop_filtered(20 * Gst.SECOND, ends)
    assert message.type == (Gst.MessageType.EOS if kind == "previous" else Gst.MessageType.ERROR)


def test_messages_equal_the_metas(shapes):
    elements = f"{DETECTOR} post-messages=true ! cudahomography refine=false post-messages=true"
    with Rig(elements, "GRAY8", shapes.shape[::-1]) as rig:
        messages = []
        rig.pipeline.get_bus().enable_sync_message_emission()
        rig.pipeline.get_bus().connect("sync-message::element", lambda _, m: messages.append(m))
        samples = [rig.process(p) for p in (shapes, np.roll(shapes, 8, axis=1), 0 * shapes)]

    read = [gstcudavision.get_homography(message) for message in messages[1::2]]
    assert [homography.valid for homography in read[1:]] == [True, False]
    for sample, homography, found in zip(samples, read, messages[::2], strict=True):
        np.testing.assert_equal(vars(homography), vars(gstcudavision.get_homography(sample)))
        assert found.get_structure().get_value("count") == gstcudavision.get_features(sample).count

    for other in messages[0], Gst.Message.new_eos(None):
        with pytest.raises(gstcudavision.MissingMetaError, match="element message"):
            gstcudavision.get_homography(other)


def test_lens_of_cudalens_can_be_read_and_attached():
    lens = "cudalens camera-matrix=60,60,32,24 model=fisheye distortion=0.1,0,0,0.01"
    with Rig(
        f"{lens} projection=cylindrical ! cudawarpperspective name=probed", "GRAY8", SIZE
    ) as rig:
        outcomes = add_probe(rig, gstcudavision.get_lens)
        expected = pixels_of(rig.process(NOISE))
    (read,) = outcomes
    assert (read.model, read.projection) == ("fisheye", "cylindrical")
    assert np.array_equal(read.camera_matrix, CAMERA)
    assert np.array_equal(read.distortion, [0.1, 0, 0, 0.01] + [0] * 10)

    with Rig("cudawarpperspective name=probed", "GRAY8", SIZE) as rig:
        add_probe(rig, lambda info: gstcudavision.set_lens(info, **vars(read)))
        assert np.array_equal(pixels_of(rig.process(NOISE)), expected)
    assert not np.array_equal(expected, NOISE)


def test_each_frame_keeps_its_own_lens():
    """Frames with an unchanged lens share its fields, which must outlive the pipeline."""
    yaws = [0, 0, 0, 5, 9, 9, 9, 0]
    with Rig("cudalens name=lens camera-matrix=60,60,32,24", "GRAY8", SIZE) as rig:
        samples = []
        for yaw in yaws:
            rig.pipeline.get_by_name("lens").set_property("yaw", yaw)
            samples.append(rig.process(NOISE))
    copies = [sample.get_buffer().copy_deep() for sample in samples]
    gstcudavision.set_lens(copies[2], "fisheye", CAMERA, [0] * 4)
    assert gstcudavision.get_lens(copies.pop(2)).model == "fisheye"

    for source, yaw in zip(samples + copies, yaws + yaws[:2] + yaws[3:], strict=True):
        lens = gstcudavision.get_lens(source)
        assert lens.model == "pinhole"
        assert np.array_equal(lens.camera_matrix, CAMERA)
        assert lens.rotation[2, 0] == pytest.approx(np.sin(np.radians(yaw)))


def test_lens_takes_what_opencv_calibrates():
    buffer = new_buffer()
    gstcudavision.set_lens(buffer, "pinhole", CAMERA, np.array([[-0.2, 0.1, 0, 0, 0]]))
    expected = ("pinhole", CAMERA, [-0.2, 0.1] + [0] * 12, np.eye(3), CAMERA, "perspective")
    np.testing.assert_equal(tuple(vars(gstcudavision.get_lens(buffer)).values()), expected)


def test_attached_features_are_matched(shapes):
    frames, size = (shapes, np.roll(shapes, 8, axis=1)), shapes.shape[::-1]
    with Rig(DETECTOR, "GRAY8", size) as rig:
        found = [gstcudavision.get_features(rig.process(frame)) for frame in frames]

    with Rig("cudahomography refine=false", "GRAY8", size) as rig:
        for features in found:
            buffer = new_buffer(0 * shapes)
            gstcudavision.set_features(buffer, features.keypoints, features.descriptors)
            sample = rig.exchange(buffer)
    x, y, w = gstcudavision.get_homography(sample).matrix @ [80, 60, 1]
    assert np.allclose([x / w, y / w], [72, 60], atol=0.5)

    # The inlier flags were those of the old keypoints.
    buffer = sample.get_buffer().copy_deep()
    meta = "GstCudaVisionHomographyMeta"
    assert buffer.get_custom_meta(meta).get_structure().has_field("inlier-flags")
    gstcudavision.set_features(buffer, KEYPOINTS)
    assert not buffer.get_custom_meta(meta).get_structure().has_field("inlier-flags")


def test_sift_features_are_read_pickled_and_attached(shapes):
    with Rig("cudasift", "GRAY8", (96, 64)) as rig:
        found = gstcudavision.get_features(rig.process(shapes[:64, :96].copy()))
    found = pickle.loads(pickle.dumps(found))
    assert (found.detector, found.descriptor_size) == ("sift", 128)
    assert found.keypoints["octave"].min() == -1

    buffer = new_buffer()
    gstcudavision.set_features(buffer, found.keypoints, found.descriptors)
    attached = gstcudavision.get_features(buffer)
    assert attached.detector is None
    assert np.array_equal(attached.keypoints, found.keypoints)
    assert np.array_equal(attached.descriptors, found.descriptors)


@pytest.mark.parametrize("keypoints", [KEYPOINTS, KEYPOINTS[::-1], KEYPOINTS[:0]])
def test_features_from_a_probe_reach_the_log(keypoints):
    with Rig("cudavisionlog name=probed location=log", "GRAY8", SIZE) as rig:
        add_probe(rig, lambda info: gstcudavision.set_features(info, keypoints, truncated=True))
        read = gstcudavision.get_features(rig.process(NOISE))
    assert (read.truncated, read.descriptor_size) == (True, 0)
    assert np.array_equal(read.keypoints, keypoints)
    assert read_log("log")[0]["keypoints"] == [list(point) for point in keypoints.tolist()]


@pytest.mark.parametrize(
    ("meta", "arguments", "options", "error", "words"),
    [
        ("homography", [np.ones((3, 3))], {}, gstcudavision.Error, "singular"),
        ("homography", [np.eye(3) * np.nan], {}, gstcudavision.Error, "finite"),
        ("homography", [np.eye(2, 3)], {}, ValueError, "shape"),
        ("homography", [SHIFT], {"reference_size": (-1, 4)}, ValueError, "not -1"),
        ("homography", [SHIFT], {"reference_size": (1.5, 4)}, TypeError, "integer"),
        ("homography", [SHIFT], {"reference_kind": "first"}, ValueError, "fixed"),
        ("lens", ["wide", CAMERA, []], {}, ValueError, "pinhole, fisheye"),
        ("lens", ["fisheye", CAMERA, [1] * 5], {}, ValueError, "4 coefficients"),
        ("lens", ["pinhole", CAMERA, [np.inf]], {}, gstcudavision.Error, "finite"),
        ("lens", ["pinhole", np.zeros((3, 3)), []], {}, gstcudavision.Error, "singular"),
        ("features", [np.zeros((2, 7), "f4")], {}, TypeError, "KEYPOINT_DTYPE"),
        ("features", [KEYPOINTS, np.zeros((3, 64))], {}, ValueError, "shape"),
        ("features", [KEYPOINTS, np.zeros((2, 48))], {}, ValueError, "shape"),
        ("features", [np.resize(KEYPOINTS, 262145)], {}, ValueError, "262144"),
    ],
)
def test_bad_values_attach_nothing(meta, arguments, options, error, words):
    buffer = new_buffer()
    with pytest.raises(error, match=words):
        getattr(gstcudavision, f"set_{meta}")(buffer, *arguments, **options)
    with pytest.raises(gstcudavision.MissingMetaError):
        getattr(gstcudavision, f"get_{meta}")(buffer)
