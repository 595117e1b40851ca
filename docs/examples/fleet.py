#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds the people in many RTSP cameras, and records each camera with their faces hidden."""

import argparse
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import gi
import gstcudavision
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

CAMERA = (
    "rtspsrc name=camera protocols=tcp latency=200 ! application/x-rtp,media=video ! decodebin"
    " ! cudavisionupload ! appsink name=sink sync=false max-buffers=1"
)
BATCH = (
    "cudabatchtensor name=batch width=640 height=640 fit=contain keep-frames=true batch-size={n}"
    " ! appsink name=batches sync=false async=false max-buffers=1"
)
# The first appsrc drops frames if the networks are slower than the camera.
BRANCHES = (
    " appsrc name=in{n} is-live=true format=time max-buffers=2 max-bytes=0 leaky-type=downstream"
    " ! batch.sink_{n}"
    " appsrc name=out{n} format=time max-buffers=8 max-bytes=0 leaky-type=downstream"
    " ! cudaredact roi-type=face ! cudavisionoverlay ! cudavisiondownload ! videoconvert"
    " ! x264enc tune=zerolatency speed-preset=veryfast ! video/x-h264,stream-format=byte-stream"
    " ! filesink name=file{n} append=true buffer-mode=unbuffered sync=false async=false"
)
MAX_SILENCE = 10 * Gst.SECOND
# Where the nose and the person's left and right eye belong in a crop of 112 x 112.
TEMPLATE = [(56, 71.7), (73.5, 51.5), (38.3, 51.7)]

# The first takes a batch, and gives each slot's boxes (N, 4) and landmarks (N, 5, 2): the nose,
# the eyes and the ears. The second takes a frame's aligned faces, and gives a result for each.
Networks = tuple[Callable[[gstcudavision.Batch], Any], Callable[[gstcudavision.Batch], Any]]


def load_networks() -> Networks:
    import torch
    from torchvision import models

    detector = models.detection.keypointrcnn_resnet50_fpn(weights="DEFAULT", min_size=640).eval()
    encoder = models.resnet18(weights="DEFAULT").eval()
    encoder.fc = torch.nn.Identity()

    def detect(batch: gstcudavision.Batch) -> Any:
        images = torch.from_dlpack(batch)[: batch.count]
        with torch.inference_mode():
            results = [(r, r["scores"] > 0.5) for r in detector.to(images.device)(images)]
        return [(r["boxes"][k].cpu(), r["keypoints"][k, :5, :2].cpu()) for r, k in results]

    def describe(faces: gstcudavision.Batch) -> Any:
        images = torch.from_dlpack(faces)
        with torch.inference_mode():
            return encoder.to(images.device)(images)

    return detect, describe


def read_camera(number: int, url: str, feed: Gst.Element, stop: threading.Event) -> None:
    """Connects again and again. The camera has its own pipeline, so its errors stop no other."""
    while not stop.is_set():
        pipeline = Gst.parse_launch(CAMERA)
        # Set as a property, since a space or a "!" in it would change the meaning of a launch line.
        pipeline.get_by_name("camera").set_property("location", url)
        # With the batch's base time, timestamps continue from one connection to the next.
        pipeline.set_start_time(Gst.CLOCK_TIME_NONE)
        pipeline.set_base_time(feed.get_base_time())
        pipeline.set_state(Gst.State.PLAYING)
        sink, bus = pipeline.get_by_name("sink"), pipeline.get_bus()
        silence, end = 0, None
        while not (end or silence > MAX_SILENCE or stop.is_set()):
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 5):
                feed.emit("push-sample", sample)
            silence = 0 if sample else silence + Gst.SECOND // 5
            end = bus.pop_filtered(Gst.MessageType.ERROR | Gst.MessageType.EOS)
        pipeline.set_state(Gst.State.NULL)
        if not stop.is_set():
            failed = end and end.type == Gst.MessageType.ERROR
            reason = end.parse_error()[0].message if end and failed else "no video"
            print(f"camera {number} is down: {reason}", file=sys.stderr)
        stop.wait(1)


def mark(slot: Any, people: Any, landmarks: Any) -> gstcudavision.Batch:
    """Attaches the people and their faces to the slot's frame, and returns the aligned faces."""
    centres = landmarks.mean(1)
    radii = 1.5 * np.linalg.norm(landmarks - centres[:, None], axis=2).max(1, keepdims=True)
    boxes = np.vstack([people, np.hstack([centres - radii, centres + radii])])
    labels = ["person"] * len(people) + ["face"] * len(people)
    gstcudavision.set_regions(slot.sample, slot.warp.boxes_to_input(boxes), labels)
    points = slot.warp.points_to_input(landmarks[:, :3])
    imagenet: Any = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
    return gstcudavision.crop(
        slot.sample, (112, 112), landmarks=points, template=TEMPLATE, **imagenet
    )


def watch(
    cameras: dict[int, str], folder: Path, networks: Networks
) -> Generator[tuple[int, Any], None, None]:
    """Appends to folder/camera-N.h264. Yields N and the second network's results for each frame."""
    detect, describe = networks
    Gst.init([])
    branches = "".join(BRANCHES.format(n=number) for number in cameras)
    pipeline = Gst.parse_launch(BATCH.format(n=len(cameras)) + branches)
    get, stop = pipeline.get_by_name, threading.Event()
    folder.mkdir(parents=True, exist_ok=True)
    for number in cameras:
        get(f"file{number}").set_property("location", str(folder / f"camera-{number}.h264"))

    with ExitStack() as cleanup:
        cleanup.callback(pipeline.set_state, Gst.State.NULL)
        pipeline.set_state(Gst.State.PLAYING)
        for number, url in cameras.items():
            arguments = number, url, get(f"in{number}"), stop
            reader = threading.Thread(target=read_camera, args=arguments, daemon=True)
            reader.start()
            cleanup.callback(reader.join)
        cleanup.callback(stop.set)

        while not (error := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)):
            if sample := get("batches").emit("try-pull-sample", Gst.SECOND // 5):
                batch = gstcudavision.get_batch(sample)
                for slot, found in zip(batch.slots, detect(batch), strict=True):
                    faces = mark(slot, *map(np.asarray, found))
                    get(f"out{slot.pad}").emit("push-sample", slot.sample)
                    yield slot.pad, describe(faces) if faces.count else []
        raise RuntimeError(error.parse_error()[0].message)


def parse_arguments(description: str) -> tuple[dict[int, str], Path]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="for the recordings")
    parser.add_argument("url", nargs="+", help="such as rtsp://user:password@camera.example/stream")
    arguments = parser.parse_args()
    if not all(url.lower().startswith(("rtsp://", "rtsps://")) for url in arguments.url):
        parser.error("each URL must start with rtsp:// or rtsps://")
    return dict(enumerate(arguments.url)), arguments.folder.absolute()


def serve(cameras: dict[int, str], folder: Path, load: Callable[[], Networks]) -> None:
    """Prints how many people a camera sees, whenever that changes."""
    counts: dict[int, int] = {}
    with closing(watch(cameras, folder, load())) as results:
        for number, faces in results:
            if counts.get(number) != len(faces):
                counts[number] = len(faces)
                print(f"camera {number} sees {len(faces)}", flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve(*parse_arguments(__doc__), load_networks)
