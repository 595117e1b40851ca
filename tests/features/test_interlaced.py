# SPDX-License-Identifier: LGPL-2.1-or-later
"""Interlaced video is warped and measured as the progressive picture at its first field's time."""

import shutil

import cv2
import numpy as np
import pytest
from clips import ffmpeg
from embedded import Gst
from motion import LOG, corner_errors, read_results
from pipeline import DETECTOR, has_element, launch, read_frames, read_log
from scenes import between, pose, render, shaken_poses, shift

# GstVideoBufferFlags, whose typelib may be missing.
INTERLACED, TFF, RFF, ONEFIELD = (1 << bit for bit in range(20, 24))
DISCONT = int(Gst.BufferFlags.DISCONT)
PERIOD = Gst.SECOND // 25
WARP = "cudavisionupload ! cudawarpperspective"


def run(frames, flags, caps="interlace-mode=mixed", elements=WARP, form="GRAY8", size=None):
    """Returns the output's samples. `flags` is for all frames, or a list with an entry for each."""
    width, height = size or frames[0].shape[::-1]
    pipeline = Gst.parse_launch(
        f"appsrc name=src format=time caps=video/x-raw,format={form},width={width},height={height}"
        f",framerate=25/1,{caps} ! {elements} ! cudavisiondownload ! appsink name=sink sync=false"
    )
    pipeline.set_state(Gst.State.PLAYING)
    samples = []
    for index, frame in enumerate(frames):
        buffer = Gst.Buffer.new_wrapped(frame.tobytes())
        buffer.pts, buffer.duration = index * PERIOD, PERIOD
        buffer.mini_object.flags = int(np.broadcast_to(flags, len(frames))[index])
        pipeline.get_by_name("src").emit("push-buffer", buffer)
        # No later frame is sent until this one is out, so any latency would stall.
        samples.append(pipeline.get_by_name("sink").emit("try-pull-sample", 20 * Gst.SECOND))
        if not samples[-1]:
            break
    problem = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR | Gst.MessageType.WARNING)
    pipeline.set_state(Gst.State.NULL)
    assert not problem, problem.get_structure().to_string()
    assert all(samples)
    return samples


def pixels(samples, width, dtype=np.uint8):
    buffers = [sample.get_buffer() for sample in samples]
    data = b"".join(buffer.extract_dup(0, buffer.get_size()) for buffer in buffers)
    return np.frombuffer(data, dtype).reshape(len(samples), -1, width)


def weave(pictures, first=0):
    """Each two pictures become the fields of a frame. `first` is the parity of the earlier rows."""
    frames = np.array(pictures[::2])
    frames[:, 1 - first :: 2] = np.array(pictures[1::2])[:, 1 - first :: 2]
    return frames


def moving_bar(count=8):
    """A bar that crosses the left half, beside still noise."""
    pictures = np.full((count, 24, 128), 40, np.uint8)
    pictures[:, :, 64:] = np.random.default_rng(1).integers(0, 256, (24, 64))
    for index, picture in enumerate(pictures):
        picture[:, 6 * index : 6 * index + 9] = 220
    return pictures


def assert_bar_is_right(shown, truth):
    assert np.array_equal(shown[:, :, :64], truth[:, :, :64]), "comb or ghost"
    assert np.mean(shown[1:, :, 64:] != truth[1:, :, 64:]) < 0.005, "still detail is lost"


@pytest.mark.parametrize(
    ("caps", "flags", "first"),
    [
        ("interlace-mode=mixed", INTERLACED | TFF, 0),
        ("interlace-mode=mixed", INTERLACED, 1),
        ("interlace-mode=mixed", INTERLACED | TFF | RFF, 0),
        ("interlace-mode=interleaved", TFF, 0),
        ("interlace-mode=interleaved", 0, 1),
        ("interlace-mode=interleaved,field-order=top-field-first", 0, 0),
        ("interlace-mode=interleaved,field-order=bottom-field-first", 0, 1),
    ],
)
def test_motion_has_no_comb_and_still_parts_keep_their_detail(caps, flags, first):
    pictures = moving_bar()
    samples = run(weave(pictures, first), flags, caps)
    assert_bar_is_right(pixels(samples, 128), pictures[::2])
    for index, sample in enumerate(samples):
        assert sample.get_caps().get_structure(0).get_string("interlace-mode") == "progressive"
        assert sample.get_buffer().pts == index * PERIOD
        assert not sample.get_buffer().mini_object.flags & (INTERLACED | TFF | RFF)


def test_only_flagged_frames_of_a_mixed_stream_change():
    pictures = moving_bar()
    frames = weave(pictures)
    shown = pixels(run(frames, [INTERLACED | TFF, TFF, INTERLACED | TFF, 0]), 128)
    assert np.array_equal(shown[1::2], frames[1::2])
    assert_bar_is_right(shown[::2], pictures[::4])


@pytest.mark.parametrize("flags", [[0, DISCONT], [0, ONEFIELD], [ONEFIELD, 0]])
def test_without_a_previous_frame_the_first_field_is_interpolated(flags):
    frame = np.random.default_rng(2).integers(0, 256, (24, 32), np.uint8)
    field = np.pad(np.float64(frame[::2]), ((1, 2), (0, 0)), "edge")
    cubic = (9 * (field[1:-2] + field[2:-1]) - field[:-3] - field[3:]) / 16
    for shown in pixels(run([frame] * 2, np.array(flags) | INTERLACED | TFF), 32):
        assert np.array_equal(shown[::2], frame[::2])
        assert np.abs(shown[1::2] - np.clip(cubic, 0, 255)).max() <= 0.5


@pytest.mark.parametrize("height", [2, 3, 17])
def test_steady_fields_of_black_and_white_are_not_mixed(height):
    frames = weave([np.full((height, 36), level, np.uint8) for level in (255, 0) * 3])
    moved = f'{WARP} matrix="1,0,0,0,1,0.5,0,0,1" border-mode=replicate'
    assert np.all(pixels(run(frames, INTERLACED | TFF, elements=moved), 36) == 255)


# The rows of all planes of a 32x16 frame, as rows of equal length, and the bits of a sample.
@pytest.mark.parametrize(
    ("form", "rows", "width", "mask"),
    [
        ("NV12", 24, 32, 0xFF),
        ("Y444", 48, 32, 0xFF),
        ("UYVY", 16, 64, 0xFF),
        ("BGR", 16, 96, 0xFF),
        ("P010_10LE", 24, 32, 0xFFC0),
        ("GRAY16_LE", 16, 32, 0xFFFF),
    ],
)
def test_every_plane_alternates_by_its_own_rows(form, rows, width, mask):
    dtype = np.min_scalar_type(mask)
    columns = np.random.default_rng(3).integers(0, mask // 8, (6, 1, width))
    pictures = np.repeat((columns + np.arange(6)[:, None, None] % 3 * (mask // 3)) & mask, rows, 1)
    samples = run(weave(pictures.astype(dtype)), INTERLACED | TFF, form=form, size=(32, 16))
    assert np.array_equal(pixels(samples, width, dtype), pictures[::2])


@pytest.mark.parametrize("top", [1, 2, 3])
@pytest.mark.parametrize(
    ("order", "flags"),
    [("mixed", INTERLACED | TFF), ("interleaved,field-order=top-field-first", 0)],
)
@pytest.mark.parametrize("line", ["{} ! cudavisionupload", "cudavisionupload ! {}"])
def test_a_crop_keeps_the_first_field_of_every_plane(line, order, flags, top):
    if not has_element("videocrop"):
        pytest.skip("there is no videocrop element")
    if line.startswith("cudavisionupload") and Gst.version() < (1, 22):
        pytest.skip("videocrop takes device frames only from 1.22 on")
    frames = weave([np.full((24, 32), level, np.uint8) for level in (200, 40) * 3])
    elements = line.format(f"videocrop top={top} bottom={4 - top}") + " ! cudawarpperspective"
    samples = run(frames, flags, f"interlace-mode={order}", elements, "NV12", (32, 16))
    assert np.all(pixels(samples, 32) == 200)


@pytest.fixture(scope="module")
def shaken(gray):
    """A pose for each field, and what the camera sees then."""
    picture = gray("building.jpg", (434, 300))
    poses = shaken_poses(picture, 10)
    return poses, [render(picture, truth) for truth in poses]


def test_detector_measures_what_the_warp_shows_and_passes_the_frame_on(shaken):
    frames = weave(shaken[1][:4])
    detect = f"{DETECTOR} descriptors=false ! cudavisionlog location="
    passed = run(frames, INTERLACED | TFF, elements=f"cudavisionupload ! {detect}before.jsonl")
    run(frames, INTERLACED | TFF, elements=f"{WARP} ! {detect}after.jsonl")
    assert np.array_equal(pixels(passed, frames.shape[2]), frames)
    assert all(sample.get_buffer().mini_object.flags & INTERLACED for sample in passed)
    before, after = (
        [entry["keypoints"] for entry in read_log(f"{name}.jsonl")] for name in ("before", "after")
    )
    assert len(before[0]) > 50
    assert before == after


def test_registration_follows_the_first_fields(shaken):
    poses, pictures = shaken
    line = f"cudavisionupload ! {DETECTOR} ! cudahomography mode=previous ! {LOG}"
    run(weave(pictures), INTERLACED | TFF, elements=line)
    truths = [between(a, b) for a, b in zip(poses[:-2:2], poses[2::2], strict=True)]
    errors = corner_errors(read_results()[1:], pictures[0], truths)
    print("corner errors:", errors)
    assert errors.max() < 0.2


def test_stabilizing_gives_what_it_does_for_the_progressive_original(shaken):
    line = (
        f"cudavisionupload ! {DETECTOR} ! cudahomography mode=previous ! cudastabilize"
        " max-zoom=0 ! cudawarpperspective"
    )
    pictures = np.array(shaken[1])
    ours, original = (
        pixels(run(frames, flags, elements=line), pictures.shape[2])
        for frames, flags in ((weave(pictures), INTERLACED | TFF), (pictures[::2], 0))
    )
    likeness = cv2.PSNR(np.vstack(ours), np.vstack(original))

    print(f"{likeness:.1f} dB")
    assert likeness > 30


def test_mpeg2_clip_is_as_good_as_with_yadif(gray):
    if not shutil.which("ffmpeg") or not has_element("avdec_mpeg2video"):
        pytest.skip("this needs ffmpeg and gst-libav")
    picture = gray("building.jpg", (434, 300))
    pictures = np.array([render(picture, shift(3 * n, n) @ pose(picture)) for n in range(16)])
    pictures[:, :, :100] = pictures[0, :, :100]
    height, width = pictures[0].shape
    planes = [
        np.append(frame, np.full(frame.size // 2, 128, np.uint8)) for frame in weave(pictures)
    ]
    ffmpeg(
        f"-f rawvideo -pix_fmt yuv420p -s {width}x{height} -i - -vf setfield=tff"
        " -c:v mpeg2video -flags +ildct+ilme -q:v 2 clip.mkv",
        np.array(planes).tobytes(),
    )
    ffmpeg("-i clip.mkv -vf yadif -f rawvideo yadif.raw")
    launch(
        f"filesrc location=clip.mkv ! matroskademux ! avdec_mpeg2video ! {WARP}"
        " ! cudavisiondownload ! video/x-raw,format=I420 ! filesink location=ours.raw"
    )
    ours, yadif = (
        cv2.PSNR(read_frames(name, (height * 3 // 2, width))[:, :height], pictures[::2])
        for name in ("ours.raw", "yadif.raw")
    )
    print(f"{ours:.1f} dB, and {yadif:.1f} dB with yadif")
    assert ours > yadif - 0.5
