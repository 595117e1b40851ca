# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes of docs/stabilising.md. With CUDAVISION_FIGURES set, they also make its picture."""

import clips
import cv2
import numpy as np
import pytest
from motion import measure_motion, shake
from pipeline import ROOT, has_element, launch, read_picture
from recipes import camera, read_recipes, run_recipe, save_figure

RECIPES = read_recipes("stabilising.md")
AS_MP4 = {"matroskamux": "mp4mux", "steady.mkv": "steady.mp4"}


def run_file_recipe(changes=None):
    if not has_element("x264enc"):
        pytest.skip("there is no x264enc element")
    line = RECIPES["A file"]
    for old, new in (changes or {}).items():
        assert old in line
        line = line.replace(old, new)
    return launch(line)


def assert_steady(name, frames):
    shown = clips.read_video(name)
    assert shown.shape == np.shape(frames)
    assert measure_motion(shown) < 0.2 * measure_motion(frames)


def assert_audio_in_step(name, frames):
    start, end = clips.read_audio(name)
    assert start == pytest.approx(clips.BEEP_TIME, abs=0.005)
    # A codec pads or drops the last of its blocks.
    assert end == pytest.approx(len(frames) / clips.RATE, abs=0.03)


def test_every_recipe_is_run():
    assert set(RECIPES) == {"A file", "A live camera", "Lock the view"}


@pytest.mark.parametrize(("changes", "output"), [({}, "steady.mkv"), (AS_MP4, "steady.mp4")])
def test_phone_clip(changes, output):
    frames = clips.shaken_frames(12)
    clips.write_clip("shaky.mp4", frames)
    clips.tag_quarter_turn("shaky.mp4")
    upright = clips.read_video("shaky.mp4")
    assert upright[0].shape == frames[0].shape[::-1]

    assert "(100.0 %)" in run_file_recipe(changes)
    assert_steady(output, upright)
    first = clips.read_video(output)[0]
    assert cv2.norm(first, upright[0]) < cv2.norm(first, upright[0, ::-1, ::-1].copy())
    assert clips.read_streams(output)["audio"]["codec_name"] == "aac"
    assert_audio_in_step(output, frames)


def test_clip_without_audio():
    frames = clips.shaken_frames(12)
    clips.write_clip("shaky.mp4", frames, audio="-an")

    assert "Delayed linking failed" in run_file_recipe()
    assert_steady("steady.mkv", frames)
    assert "audio" not in clips.read_streams("steady.mkv")


def test_audio_that_is_decoded():
    frames = clips.shaken_frames(12)
    clips.write_clip("shaky.mkv", frames, audio="-c:a flac")
    run_file_recipe({"shaky.mp4": "shaky.mkv", "in. ! out.": "in. ! audioconvert ! out."})
    assert_audio_in_step("steady.mkv", frames)


def test_longest_look_ahead_does_not_stall():
    """Ten seconds of this audio are 15 MB, which is more than decodebin holds by default."""
    frames = clips.shaken_frames(13 * clips.RATE, (64, 48))
    clips.write_clip("shaky.mov", frames, audio="-c:a pcm_s32le -ac 2 -ar 192000")
    run_file_recipe({"shaky.mp4": "shaky.mov", "cudadeshake": "cudadeshake look-ahead=10"})

    assert len(clips.read_video("steady.mkv")) == len(frames)
    assert_audio_in_step("steady.mkv", frames)


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    pytest.importorskip("PIL")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "docs" / "examples")
        drawing = pytest.importorskip("scene")
    path = tmp_path_factory.mktemp("scene") / "photo.png"
    drawing.save_photograph(path)
    return cv2.resize(read_picture(path), (640, 480), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("heading", ["A live camera", "Lock the view"])
def test_camera(photo, heading):
    frames = shake([photo] * 12)
    run_recipe(RECIPES[heading], camera(frames))
    shown = [read_picture(f"shown-{index}.png") for index in range(len(frames))]

    assert measure_motion([frame[:, :, 1].copy() for frame in shown]) < 0.7
    if heading == "A live camera":
        save_figure("stabilise.jpg", np.mean(frames, axis=0), np.mean(shown, axis=0))
