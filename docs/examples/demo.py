#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the main pipeline on an image file, a video or a drawn scene, and saves the result.

With --stabilize, it saves a video beside its stabilised copy instead.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import scene
from PIL import Image, ImageOps

MAX_FRAMES = 150
KEYSTONE = "dst-quad='18%,6% 82%,6% 100%,96% 0%,96%'"
IMAGE_ENCODER = "pngenc snapshot=true"
VIDEO_ENCODER = "vp8enc deadline=1 target-bitrate=8000000 ! webmmux"
DECODE = "filesrc location=/dev/stdin ! decodebin ! videoconvert"
# Settings that give few keypoints, so that their circles do not hide the picture.
DRAWN_FEATURES = {"cudasurf": "max-features=200 octaves=1", "cudasift": "max-features=200"}
MAX_PANEL_SIDE = 960
REPORT = r"(?:from element \S+ )?(.*)"


class DemoError(Exception):
    pass


def choose_detector() -> str:
    """Returns cudasurf, or cudasift in a build without it."""
    command = ["gst-inspect-1.0", "--exists", "--atleast-version=0.0", "cudasurf"]
    return "cudasift" if subprocess.run(command, check=False).returncode else "cudasurf"


def find_error(line: str) -> str | None:
    """Returns the error that a line of a GStreamer tool's output reports, if any."""
    if stop := re.match(r"streaming stopped, reason (\S+)", line):
        return "It has no video that can be decoded" if stop[1] == "not-linked" else line.strip()
    error = re.match(f"ERROR: {REPORT}", line)
    # This error says nothing itself. Its details follow, with the reason that is matched above.
    return error[1] if error and error[1] != "Internal data stream error." else None


def run_with_input(source: Path, command: list[str]) -> str:
    """Runs a GStreamer tool on `source`, and returns what it prints.

    The tool reads the file as /dev/stdin, so the file's name is never parsed as a launch line.
    """
    lines = []
    with (
        source.open("rb") as file,
        subprocess.Popen(
            command,
            stdin=file,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env={**os.environ, "LC_ALL": "C"},
        ) as process,
    ):
        for line in process.stdout or []:
            if error := find_error(line):
                # gst-launch-1.0 can hang after an error that comes early.
                process.kill()
                raise DemoError(error)
            if warning := re.match(f"WARNING: {REPORT}", line):
                print(f"Warning: {warning[1]}", file=sys.stderr)
            if line.startswith("progress "):
                print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        raise DemoError(f"{command[0]} ended with status {process.returncode}")
    return "".join(lines)


def save_output(source: Path, line: str, target: Path) -> None:
    """Runs a launch line that ends in an encoder. `target` is written only if it succeeds."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "draft")
        command = ["gst-launch-1.0", *shlex.split(line), "!", "filesink", f"location={draft}"]
        run_with_input(source, command)
        if not draft.stat().st_size:
            raise DemoError("It has no frames")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(draft, target)


def run_pipeline(source: Path, target: Path, warp: str, size: str = "") -> None:
    is_image = target.suffix == ".png"
    detector = choose_detector()
    stages = (
        f"cudavisionupload ! cudawarpperspective {warp} interpolation=cubic"
        f" ! {detector} {DRAWN_FEATURES[detector]} ! cudavisionoverlay ! cudavisiondownload"
    )
    print(f"Running {stages}", flush=True)
    line = (
        f"{DECODE} ! video/x-raw,format=RGB ! videoflip video-direction=auto"
        f" ! identity eos-after={MAX_FRAMES} ! {stages}"
        f" ! video/x-raw{size} ! videoconvert ! {IMAGE_ENCODER if is_image else VIDEO_ENCODER}"
    )
    save_output(source, line, target)


def upright_copy(source: Path, copy: Path) -> Path:
    """Saves an upright RGB copy and returns its path, or `source` if Pillow cannot convert it.

    This is needed because decodebin ignores EXIF orientation, and may never finish a GIF.
    """
    try:
        with Image.open(source) as image:
            if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits.
                return source
            (ImageOps.exif_transpose(image) or image).convert("RGB").save(copy)
    except (OSError, Image.DecompressionBombError):
        return source
    return copy


def is_picture(source: Path) -> bool:
    return " - image/" in run_with_input(source, ["gst-typefind-1.0", "/dev/stdin"])


def show_file(source: Path, folder: Path) -> Path:
    if is_picture(source):
        target = folder / "picture.png"
        with tempfile.TemporaryDirectory() as scratch:
            run_pipeline(upright_copy(source, Path(scratch, "upright.png")), target, KEYSTONE)
    else:
        target = folder / "clip.webm"
        run_pipeline(source, target, KEYSTONE)
        print(f"A long video is cut after about {MAX_FRAMES} frames")
    return target


def show_scene(folder: Path) -> Path:
    target = folder / "scene.png"
    quad = " ".join(f"{x},{y}" for x, y in scene.QUAD)
    width, height = scene.POSTER_SIZE
    with tempfile.TemporaryDirectory() as scratch:
        before, after = Path(scratch, "before.png"), Path(scratch, "after.png")
        scene.save_photograph(before)
        run_pipeline(before, after, f"src-quad='{quad}'", f",width={width},height={height}")
        folder.mkdir(parents=True, exist_ok=True)
        scene.save_side_by_side(before, after, choose_detector(), target)
    return target


def choose_panel_size(source: Path, decode: str) -> tuple[int, int]:
    """Returns the size of the first frame, shrunk to fit MAX_PANEL_SIDE and made even."""
    with tempfile.TemporaryDirectory() as scratch:
        first = Path(scratch, "first.png")
        save_output(source, f"{decode} ! videoconvert ! {IMAGE_ENCODER}", first)
        with Image.open(first) as image:
            scale = min(1, MAX_PANEL_SIDE / max(image.size))
            width, height = (2 * max(1, round(side * scale / 2)) for side in image.size)
    return width, height


def show_stabilized(source: Path, folder: Path) -> Path:
    target = folder / "stabilized.webm"
    if is_picture(source):
        raise DemoError("It is a picture, and --stabilize needs a video")
    decode = (
        f"{DECODE} ! video/x-raw,format=I420 ! deinterlace ! videoflip video-direction=auto"
        " ! videoscale ! video/x-raw,pixel-aspect-ratio=1/1"
    )
    width, height = choose_panel_size(source, decode)
    size = f"width={width},height={height}"
    print("Running cudadeshake", flush=True)
    # The input waits in a queue without limits for as long as the stabiliser holds its copy.
    line = (
        f"{decode},{size} ! tee name=input"
        " input. ! queue max-size-buffers=0 max-size-bytes=0 max-size-time=0 ! both.sink_0"
        f" input. ! queue ! cudadeshake ! video/x-raw,{size}"
        " ! progressreport name=progress update-freq=2 ! both.sink_1"
        f" compositor name=both sink_1::xpos={width} ! video/x-raw,format=I420 ! {VIDEO_ENCODER}"
    )
    save_output(source, line, target)
    print("The input is on the left, and the stabilised video on the right, without audio")
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="a picture or a video")
    parser.add_argument("--output", type=Path, default=Path("demo"), help="the result's folder")
    parser.add_argument("--stabilize", action="store_true", help="remove the video's shake")
    args = parser.parse_args()
    if args.stabilize and not args.file:
        parser.error("--stabilize needs a video file")
    show = show_stabilized if args.stabilize else show_file
    try:
        target = show(args.file, args.output) if args.file else show_scene(args.output)
    except KeyboardInterrupt:
        sys.exit("demo: interrupted")
    except DemoError as error:
        sys.exit(f"demo: could not decode and process {args.file or 'the scene'}: {error}")
    except OSError as error:
        sys.exit(f"demo: {error}")
    print(f"The result is in {target}")


if __name__ == "__main__":
    main()
