#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs fleet.py on a Ray cluster, with a worker for each GPU."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import fleet
import ray


# Ray shows each worker only its own GPU. It restarts a dead worker, and repeats the call.
@ray.remote(num_gpus=1, max_restarts=-1, max_task_retries=-1)
class Worker:
    def serve(
        self, cameras: dict[int, str], folder: Path, load: Callable[[], fleet.Networks]
    ) -> None:
        fleet.serve(cameras, folder, load)


def serve(cameras: dict[int, str], folder: Path, load: Callable[[], fleet.Networks]) -> None:
    """Runs until a worker raises an exception. A worker that dies is replaced."""
    ray.init(address="auto", runtime_env={"py_modules": [fleet.__file__]})
    count = min(int(ray.cluster_resources().get("GPU", 0)), len(cameras))
    if not count:
        sys.exit("The Ray cluster has no GPU")

    workers = [Worker.remote() for _ in range(count)]  # type: ignore[attr-defined]
    shares = [dict(list(cameras.items())[index::count]) for index in range(count)]
    ray.get([w.serve.remote(share, folder, load) for w, share in zip(workers, shares, strict=True)])


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve(*fleet.parse_arguments(__doc__), fleet.load_networks)
