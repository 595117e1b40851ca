# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times the Python functions, from and to PyTorch on the GPU, beside PyTorch's own."""

import argparse
import fnmatch
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import gstcudavision
import numpy as np
import torch
from torch.nn.functional import affine_grid, grid_sample, interpolate

WIDTH, HEIGHT = 1920, 1080
CROP_SIDE, N_CROPS = 112, 32
N_CAMERAS, BOXES_PER_CAMERA, N_BATCHES = 32, 20, 40
RUNS, CALLS = 9, 200

# Our time, and the peer's or 0.
Figures = tuple[float, float]


def time_calls(call: Callable[[], object], count: int) -> float:
    """The wall time of one call in microseconds, with its work on the device."""
    start = time.perf_counter()
    for _ in range(count):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6 / count


def time_median(call: Callable[[], object], count: int = CALLS) -> float:
    return statistics.median(time_calls(call, count) for _ in range(RUNS))


def make_image() -> torch.Tensor:
    return torch.randint(0, 256, (HEIGHT, WIDTH, 3), dtype=torch.uint8, device="cuda")


def time_warp() -> Figures:
    """grid_sample is given floats and a grid that were made beforehand."""
    image = make_image()
    matrix = np.linalg.inv(
        [[0.8, -0.1 * WIDTH / HEIGHT, 0.1 * WIDTH], [0, 0.8, 0], [0, -0.2 / HEIGHT, 1]]
    )
    floats = image.permute(2, 0, 1)[None].float().contiguous()
    turn = torch.tensor([[[0.9, -0.05, 0], [0.05, 0.9, 0]]], device="cuda")
    grid = affine_grid(turn, list(floats.shape), align_corners=False)
    return (
        time_median(lambda: torch.from_dlpack(gstcudavision.warp(image, matrix))),
        time_median(lambda: grid_sample(floats, grid, align_corners=False)),
    )


def time_crop() -> Figures:
    """Both start from the image's bytes and from boxes on the device."""
    image = make_image()
    frame = torch.tensor([WIDTH, HEIGHT], device="cuda")
    sides = CROP_SIDE * (1 + 1.2 * torch.rand(N_CROPS, 1, device="cuda"))
    corners = torch.rand(N_CROPS, 2, device="cuda") * (frame - sides)
    boxes = torch.cat((corners, corners + sides), 1)

    def crop_with_torch() -> torch.Tensor:
        floats = image.permute(2, 0, 1)[None] / 255
        scale = torch.diag_embed((boxes[:, 2:] - boxes[:, :2]) / frame)
        shift = (boxes[:, 2:] + boxes[:, :2]) / frame - 1
        shape = [N_CROPS, 3, CROP_SIDE, CROP_SIDE]
        grid = affine_grid(torch.cat((scale, shift[..., None]), 2), shape, align_corners=False)
        return grid_sample(floats.expand(N_CROPS, -1, -1, -1), grid, align_corners=False)

    size = CROP_SIDE, CROP_SIDE
    return (
        time_median(lambda: torch.from_dlpack(gstcudavision.crop(image, size, boxes=boxes).tensor)),
        time_median(crop_with_torch),
    )


def time_photographs() -> Figures:
    """A data set's images, which are small and have rows of any length."""
    stack = torch.randint(0, 256, (256, 375, 500, 3), dtype=torch.uint8, device="cuda")
    size = 224, 224

    def resize_with_torch() -> torch.Tensor:
        return interpolate(stack.permute(0, 3, 1, 2) / 255, size, mode="bilinear", antialias=True)

    return (
        time_median(lambda: torch.from_dlpack(gstcudavision.to_tensor(stack, size).tensor), 20),
        time_median(resize_with_torch, 20),
    )


def time_detect() -> Figures:
    """The picture is smooth noise."""
    coarse = torch.rand(1, 3, HEIGHT // 16, WIDTH // 16, device="cuda")
    image = interpolate(coarse, (HEIGHT, WIDTH), mode="bilinear")[0]
    return time_median(lambda: gstcudavision.detect(image, layout="chw"), 20), 0


def time_batch() -> Figures:
    """Each run takes batches that are already waiting, so the pipeline's own time is left out."""
    import gi

    gi.require_version("Gst", "1.0")
    from gi.repository import Gst

    Gst.init([])
    camera = (
        f"videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width={WIDTH},height={HEIGHT}"
        f" ! cudavisionupload ! {gstcudavision.DEVICE_CAPS} ! imagefreeze"
        f" ! {gstcudavision.DEVICE_CAPS},framerate=30/1 ! b. "
    )
    pipeline = Gst.parse_launch(
        "cudabatchtensor name=b width=640 height=640 fit=contain dtype=float16"
        f" ! appsink name=sink sync=false max-buffers={N_BATCHES} {camera * N_CAMERAS}"
    )
    sink = pipeline.get_by_name("sink")
    corners = np.random.default_rng(1).uniform(140, 400, (N_CAMERAS * BOXES_PER_CAMERA, 2))
    boxes = np.hstack((corners, corners + 80)).astype(np.float32)
    slots = np.repeat(np.arange(N_CAMERAS), BOXES_PER_CAMERA)

    def take_batch() -> None:
        batch = gstcudavision.get_batch(sink.emit("try-pull-sample", 20 * Gst.SECOND))
        torch.from_dlpack(batch.tensor)
        batch.boxes_to_input(boxes, slots)

    pipeline.set_state(Gst.State.PLAYING)
    times = []
    for _ in range(RUNS):
        take_batch()
        time.sleep(0.1)
        start = time.perf_counter()
        for _ in range(N_BATCHES):
            take_batch()
        times.append((time.perf_counter() - start) * 1e6 / N_BATCHES)
    pipeline.set_state(Gst.State.NULL)
    return statistics.median(times), 0


CASES = {
    f"python/warp/RGB/{WIDTH}x{HEIGHT}": time_warp,
    f"python/crop/{N_CROPS}": time_crop,
    f"python/batch/{N_CAMERAS}": time_batch,
    "python/to-tensor/256x500x375": time_photographs,
    f"python/detect/float32/{WIDTH}x{HEIGHT}": time_detect,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, help="the benchmark's file, to which this adds")
    parser.add_argument("--frames", help=argparse.SUPPRESS)
    parser.add_argument("patterns", nargs="*", default=["*"])
    arguments = parser.parse_args()

    torch.manual_seed(1)
    cases = []
    for name, measure in CASES.items():
        if any(fnmatch.fnmatch(name, pattern) for pattern in arguments.patterns):
            us, peer_us = measure()
            peer = f"{peer_us:9.1f} PyTorch {peer_us / us:5.2f}" if peer_us else ""
            print(f"{name:44} {us:9.1f} {peer}")
            cases.append({"name": name, "us": round(us, 2), "peer_us": round(peer_us, 2) or None})
    if arguments.json and arguments.json.exists():
        results = json.loads(arguments.json.read_text())
        results["cases"] += cases
        arguments.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
