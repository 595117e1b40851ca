# SPDX-License-Identifier: LGPL-2.1-or-later
"""Stabilising real clips. docs/testing.md has the layout of the data."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from motion import apply, corners_of, measure_accelerations, read_stabilized, stabilize_each
from pipeline import DETECTOR, launch, source

pytestmark = pytest.mark.heavy

MAX_FRAMES = 240
OPTIONS = {"ahead": "look-ahead=0.5", "live": ""}
STEADY = ("drone", "passing-cars")
JELLO = "jello-sim-a"


class Score(NamedTuple):
    """Lengths are in the input's pixels."""

    jitter: float  # the RMS of the accelerations
    jolt: float  # the largest of them
    zoom: float  # the mean
    border: float  # how far a corner of the output lies outside the input, at most


def read_clip(path):
    video, frames = cv2.VideoCapture(str(path)), []
    if not video.isOpened():
        pytest.skip(f"this OpenCV cannot read {path.name}")
    while len(frames) < MAX_FRAMES and video.grab():
        frames.append(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2GRAY))
    return frames


def score(frames, corrections):
    corners = corners_of(frames[0])
    views = np.float32([apply(np.linalg.inv(matrix), corners) for matrix in corrections])
    zoom = np.mean([np.sqrt(cv2.contourArea(corners) / cv2.contourArea(view)) for view in views])
    left = measure_accelerations(frames) / zoom
    border = np.maximum(-views, views - corners[2]).max()
    return Score(np.sqrt(np.mean(left**2)), left.max(), zoom, border)


def score_clip(path, detector):
    """Scores the input and each of OPTIONS."""
    frames = read_clip(path)
    launch(
        f"{source(frames).replace('framerate=25', 'framerate=30')} ! cudavisionupload"
        f" ! {detector} ! cudahomography mode=previous ! {stabilize_each(OPTIONS)}"
    )
    scores = {"input": score(frames, [np.eye(3)])}
    for name in OPTIONS:
        shown, corrections = read_stabilized(name, frames[0].shape)
        assert len(shown) == len(corrections) == len(frames)
        scores[name] = score(shown, corrections)
        Path(f"{name}.raw").unlink()
    for name, result in scores.items():
        figures = ", ".join(f"{key} {value:.3f}" for key, value in result._asdict().items())
        print(f"{path.stem}, {name}: {figures}")
    return scores


def score_folder(folder, count, detector, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("clips"))
        scores = {path.stem: score_clip(path, detector) for path in sorted(folder.glob("*.mp4"))}
    assert len(scores) == count
    return scores


@pytest.fixture(scope="module", params=["identity", DETECTOR], ids=["pixels", "features"])
def walks(request, data, tmp_path_factory):
    return score_folder(data / "shake", 4, request.param, tmp_path_factory)


@pytest.fixture(scope="module")
def clips(data, tmp_path_factory):
    return score_folder(data / "clips", 7, "identity", tmp_path_factory)


def get_mean_jitter(scores, name):
    mean = np.exp(np.mean([np.log(each[name].jitter) for each in scores]))
    print(f"{name}: the geometric mean of the jitter is {mean:.3f} px")
    return mean


def assert_does_no_harm(scores, name):
    for each in scores:
        assert each[name].zoom <= 1.16
        assert each[name].border < 0.01
        assert each[name].jitter <= each["input"].jitter * 1.001


@pytest.mark.parametrize(("name", "limit"), [("ahead", 0.245), ("live", 0.75)])
def test_walks(walks, name, limit):
    assert get_mean_jitter(walks.values(), name) <= limit
    assert_does_no_harm(walks.values(), name)


def test_jolt_with_look_ahead(walks):
    assert max(each["ahead"].jolt for each in walks.values()) <= 1


def test_jolt_without_look_ahead(walks):
    assert max(each["live"].jolt / each["input"].jolt for each in walks.values()) <= 0.5


@pytest.mark.parametrize(("name", "limit"), [("ahead", 0.295), ("live", 0.385)])
def test_other_clips(clips, name, limit):
    """The limits lie just above the figures in docs/accuracy.md."""
    assert get_mean_jitter([each for clip, each in clips.items() if clip != JELLO], name) <= limit
    assert clips[JELLO][name].jitter <= 0.9
    assert max(clips[clip][name].zoom for clip in STEADY) <= 1.03
    assert_does_no_harm(clips.values(), name)
