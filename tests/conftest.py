# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fixtures, and the rule that a run in which nothing could be tested counts as skipped."""

import ctypes
import os
import sys
from pathlib import Path

import cv2
import pytest

sys.path.insert(0, str(Path(__file__).parent / "support"))
pytest.register_assert_rewrite("pipeline")

from pipeline import DETECTOR, has_element, read_picture  # noqa: E402

EXIT_SKIP = 77
NO_DATA = "CUDAVISION_DATA is not set"


def has_gpu():
    count = ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return not driver.cuInit(0) and not driver.cuDeviceGetCount(ctypes.byref(count)) and count.value


@pytest.fixture(scope="session", autouse=True)
def _backend():
    if os.environ.setdefault("GST_CUDA_VISION_BACKEND", "cpu") == "cuda" and not has_gpu():
        pytest.skip("there is no GPU")


@pytest.fixture(autouse=True)
def _work_in_tmp_path(tmp_path, monkeypatch):
    """Launch lines can then name their files without any quoting."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def _surf():
    if not has_element("cudasurf"):
        pytest.skip("this build has no cudasurf")


@pytest.fixture(params=[DETECTOR, None], ids=["features", "pixels"])
def optional_detector(request):
    """Runs a test once with a detector, and once without."""
    return request.param


@pytest.fixture(scope="session", params=["cudasurf", "cudasift"])
def detector(request):
    """Runs a test once with each."""
    if not has_element(request.param):
        pytest.skip(f"this build has no {request.param}")
    return request.param


@pytest.fixture(scope="session")
def photos():
    folder = Path(os.environ.get("CUDAVISION_PHOTOS", "/usr/share/doc/opencv-doc/examples/data"))
    if not folder.is_dir():
        pytest.skip("install opencv-doc, or set CUDAVISION_PHOTOS to its examples/data")
    return folder


@pytest.fixture(scope="session")
def gray(photos):
    """Reads one of the photographs, and scales it if a size is given."""

    def read(name, size=None):
        picture = read_picture(photos / name, cv2.IMREAD_GRAYSCALE)
        return cv2.resize(picture, size, interpolation=cv2.INTER_AREA) if size else picture

    return read


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("CUDAVISION_DATA"):
        pytest.skip(NO_DATA)
    return Path(os.environ["CUDAVISION_DATA"]).resolve(strict=True)


def pytest_runtest_setup(item):
    for tag in os.environ.get("CK_EXCLUDE_TAGS", "").split():
        if item.get_closest_marker(tag):
            pytest.skip(f"CK_EXCLUDE_TAGS has {tag}")


def pytest_terminal_summary(terminalreporter):
    """./dev test and tests/run-prebuilt repeat this note, even for a program that passes."""
    skipped = terminalreporter.stats.get("skipped", [])
    if count := sum(NO_DATA in str(report.longrepr) for report in skipped):
        terminalreporter.write_line(f"note: {NO_DATA}, so {count} of its cases did not run")


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    no_failure = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if no_failure and not reporter.stats.get("passed"):
        session.exitstatus = EXIT_SKIP
