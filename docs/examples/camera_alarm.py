#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Watches a fixed RTSP camera, and prints an alarm when it is moved or covered."""

import argparse
import sys
from collections.abc import Iterator

import gi
import gstcudavision
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

# The leaky queue drops frames if the analysis is slower than the camera.
PIPELINE = (
    "rtspsrc name=camera protocols=tcp latency=200 ! application/x-rtp,media=video ! decodebin"
    " ! queue leaky=downstream max-size-buffers=2 ! cudavisionupload ! {detector} name=detector"
    " ! cudahomography mode=first ! appsink name=sink sync=false max-buffers=1"
)
MIN_COVERAGE = 0.3
MAX_SHIFT = 0.02  # of a corner, as a share of the frame's width


def judge(motion: gstcudavision.Homography) -> str:
    if not motion.valid or motion.coverage < MIN_COVERAGE:
        return "ALARM: covered or turned away"

    width, height = motion.reference_width, motion.reference_height
    corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]])
    moved = corners @ motion.matrix.T
    shifts = np.linalg.norm(moved[:, :2] / moved[:, 2:] - corners[:, :2], axis=1)
    return "ALARM: moved" if shifts.max() > MAX_SHIFT * width else "ok"


def read_motion(pipeline: Gst.Pipeline) -> Iterator[gstcudavision.Homography]:
    """Yields each frame's motion from the first frame. Exits when the stream fails or ends."""
    sink, bus = pipeline.get_by_name("sink"), pipeline.get_bus()
    while not (error := bus.pop_filtered(Gst.MessageType.ERROR)):
        if sample := sink.emit("try-pull-sample", Gst.SECOND // 5):
            yield gstcudavision.get_homography(sample)
        elif pipeline.current_state == Gst.State.PLAYING and sink.get_property("eos"):
            sys.exit("No video: the camera ended the stream")
    sys.exit(f"No video: {error.parse_error()[0].message}")


def watch(pipeline: Gst.Pipeline, patience: int) -> None:
    """Prints a new verdict once the last one has been untrue for `patience` frames in a row."""
    reported, frames_against = None, 0
    for verdict in map(judge, read_motion(pipeline)):
        frames_against = 0 if verdict == reported else frames_against + 1
        if frames_against >= patience:
            print(verdict, flush=True)
            reported, frames_against = verdict, 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="such as rtsp://user:password@camera.example/stream")
    parser.add_argument("--exclude", help="the clock's rectangle, as x,y,width,height")
    parser.add_argument(
        "--frames", type=int, default=25, help="how many frames a change must last (default: 25)"
    )
    arguments = parser.parse_args()
    if not arguments.url.lower().startswith(("rtsp://", "rtsps://")):
        parser.error("the URL must start with rtsp:// or rtsps://")
    if arguments.frames < 1:
        parser.error("--frames must be at least 1")

    Gst.init([])
    detector = "cudasurf" if Gst.ElementFactory.find("cudasurf") else "cudasift"
    pipeline = Gst.parse_launch(PIPELINE.format(detector=detector))
    # Set as properties, since a space or a "!" in them would change the meaning of a launch line.
    pipeline.get_by_name("camera").set_property("location", arguments.url)
    pipeline.get_by_name("detector").set_property("exclude", arguments.exclude)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        watch(pipeline, arguments.frames)
    except KeyboardInterrupt:
        pass
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
