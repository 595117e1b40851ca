# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudavisionlog writes valid JSON, and posts an error when it cannot."""

import json
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pipeline import DATA, launch, read_frames, read_log, read_picture, source, try_launch


@pytest.fixture
def shapes():
    return read_picture(DATA / "shapes.png")


def test_frames_without_a_meta(shapes):
    launch(f"{source([shapes] * 3)} ! cudavisionlog location=log.jsonl ! filesink location=out.raw")

    assert read_log("log.jsonl") == [
        {"version": 1, "frame": n, "pts": n * 40_000_000, "width": 752, "height": 480}
        for n in range(3)
    ]
    assert (read_frames("out.raw", shapes.shape) == [shapes] * 3).all()


def test_buffers_that_are_not_video():
    Path("in.txt").write_text("0123456789")
    launch(
        "filesrc location=in.txt blocksize=5 ! cudavisionlog location=log.jsonl"
        " ! filesink location=out.txt"
    )

    assert [entry["frame"] for entry in read_log("log.jsonl")] == [0, 1]
    assert Path("out.txt").read_text() == "0123456789"


@pytest.mark.usefixtures("_surf")
def test_features(shapes):
    launch(
        f"{source([shapes, shapes * 0])} ! cudavisionupload"
        " ! cudasurf hessian-threshold=400 max-features=20 ! cudavisionlog location=short.jsonl"
        " ! cudavisiondownload ! cudavisionlog location=long.jsonl descriptors=true ! fakesink"
    )

    opencv = np.loadtxt(DATA / "shapes.surf64.tsv.gz")[:20]
    textured, black = read_log("long.jsonl")
    keypoints = np.array(textured["keypoints"])
    assert textured["truncated"] is True
    assert np.allclose(keypoints[:, [0, 1, 2, 5, 6]], opencv[:, [0, 1, 2, 5, 6]], atol=0.1)
    assert np.allclose(keypoints[:, 4], opencv[:, 4], rtol=1e-4)
    assert np.median(abs(keypoints[:, 3] - opencv[:, 3])) < 1
    assert np.median(np.linalg.norm(textured["descriptors"] - opencv[:, 7:], axis=1)) < 0.025
    assert (black["keypoints"], black["truncated"]) == ([], False)

    for entry in textured, black:
        entry.pop("descriptors", None)
    assert read_log("short.jsonl") == [textured, black]


@pytest.mark.parametrize(
    ("location", "cause"),
    [("missing/log.jsonl", "No such file or directory"), ("/dev/full", "No space left")],
)
def test_unwritable_location(location, cause):
    # gst-launch-1.0 1.28 can miss any element's error while it prerolls, hence a live source.
    result = try_launch(
        f"videotestsrc is-live=true num-buffers=3 ! cudavisionlog location={location} ! fakesink"
    )

    assert result.returncode > 0
    assert location in result.stdout
    assert cause in result.stdout


def test_lines_stay_whole_when_the_disk_fills():
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    line = "videotestsrc num-buffers=100 ! cudavisionlog location=log.jsonl ! fakesink"
    # This brings the registry up to date while that can still be written.
    launch(line)
    result = try_launch(line, preexec_fn=limit_file_size)

    assert result.returncode > 0
    frames = [entry["frame"] for entry in read_log("log.jsonl")]
    assert frames == list(range(len(frames)))
    assert 5 < len(frames) < 100


OLD = "an earlier line\n" * 50
TWO_LINES = "videotestsrc num-buffers=2 ! cudavisionlog location={} ! fakesink"


@pytest.mark.parametrize("empty", ["filesrc location=typo", "videotestsrc num-buffers=0"])
def test_old_log_is_kept_until_there_is_a_line(empty):
    Path("log.jsonl").write_text(OLD)
    try_launch(f"{empty} ! cudavisionlog location=log.jsonl ! fakesink")
    assert Path("log.jsonl").read_text() == OLD

    launch(TWO_LINES.format("log.jsonl"))
    assert [entry["frame"] for entry in read_log("log.jsonl")] == [0, 1]


@pytest.mark.parametrize(
    ("location", "fd"), [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7), ("log", 1)]
)
@pytest.mark.parametrize("redirection", [">", ">>"])
def test_redirected_output_keeps_what_others_write(location, fd, redirection):
    Path("log").write_text("old\n")
    command = f"gst-launch-1.0 -q {TWO_LINES.format(location)}"
    script = f"exec {fd}{redirection}log; echo before >&{fd}; {command}; echo after >&{fd}"
    subprocess.run(["sh", "-ec", script], check=True, timeout=60)

    *before, first, second, after = Path("log").read_text().splitlines()
    assert before == (["old", "before"] if redirection == ">>" else ["before"])
    assert (json.loads(first)["frame"], json.loads(second)["frame"], after) == (0, 1, "after")


def test_full_disk_spares_the_lines_that_were_appended_to():
    launch(TWO_LINES.format("log"))
    before = Path("log").read_text()

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 10,) * 2)

    # gst-launch-1.0 can hang at an error that comes before its main loop runs, hence a live source.
    line = TWO_LINES.format("/dev/stdout").replace("videotestsrc", "videotestsrc is-live=true")
    with Path("log").open("a") as log:
        result = subprocess.run(
            ["gst-launch-1.0", "-q", *line.split()],
            stdout=log,
            stderr=subprocess.PIPE,
            timeout=60,
            preexec_fn=limit_file_size,
        )

    assert b"Could not write" in result.stderr
    assert Path("log").read_text() == before
