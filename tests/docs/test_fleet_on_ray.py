# SPDX-License-Identifier: LGPL-2.1-or-later
"""docs/examples/fleet_on_ray.py on two local Ray nodes, each of which claims to have a GPU.

The test runs this file as a program, in namespaces of its own. The network has only loopback, so
Ray can neither be reached nor reach out, and all of its processes end with the program.
"""

import fcntl
import importlib.util
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

if not importlib.util.find_spec("ray"):
    pytest.skip("there is no Ray", allow_module_level=True)

from pipeline import PYTHONPATH
from rtsp_camera import Camera
from test_fleet import FOLDER, HANG_SECONDS, PATH, draw_people, read_recording

UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
DRIVER = """
import test_fleet, fleet, fleet_on_ray
fleet_on_ray.serve(*fleet.parse_arguments(""), test_fleet.load_stand_ins)
"""


def test_a_dead_worker_is_replaced():
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("namespaces are not permitted")
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        variables = {
            "PYTHONPATH": os.pathsep.join([PYTHONPATH, str(Path(__file__).parent)]),
            "PYTHONDONTWRITEBYTECODE": "1",
            "RAY_DEDUP_LOGS": "0",
            "RAY_COLOR_PREFIX": "0",
            "RAY_TMPDIR": folder,
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        command = [*UNSHARE, sys.executable, __file__]
        subprocess.run(command, env=os.environ | variables, timeout=3 * HANG_SECONDS, check=True)


def start_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def start_two_nodes():
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    node = {"num_cpus": 1, "num_gpus": 1, "node_ip_address": "127.0.0.1"}
    cluster.add_node(include_dashboard=False, **node)
    cluster.add_node(**node)
    return cluster


def find_workers(driver, people):
    """Waits until all three cameras see so many people, and returns each one's process."""
    workers = {}
    for line in driver.stdout:
        print(line, end="", flush=True)
        if found := re.search(rf"pid=(\d+).* camera (\d) sees {people}$", line):
            workers[int(found[2])] = int(found[1])
        if len(workers) == 3:
            return [workers[number] for number in range(3)]
    raise AssertionError("the driver has ended")


def count_frames():
    return len(list(read_recording(FOLDER / "camera-0.h264")))


def kill_a_worker(cleanup):
    cameras = [cleanup.enter_context(closing(Camera(draw_people(20), PATH))) for _ in range(3)]
    urls = [camera.origin + PATH for camera in cameras]
    command = [sys.executable, "-u", "-c", DRIVER, FOLDER, *urls]
    driver = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    cleanup.callback(driver.kill)

    first, second, third = find_workers(driver, people=1)
    assert first == third != second
    os.kill(first, signal.SIGKILL)
    for camera in cameras:
        camera.show(draw_people(20, 200))
    replacement, survivor, third = find_workers(driver, people=2)
    assert survivor == second
    assert replacement == third not in (first, second)

    before = count_frames()
    while count_frames() <= before:
        time.sleep(0.1)


if __name__ == "__main__":
    start_loopback()
    os.environ["RAY_ADDRESS"] = start_two_nodes().address
    with ExitStack() as stack:
        kill_a_worker(stack)
