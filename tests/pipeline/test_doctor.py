# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudavision-doctor, on a working installation and on broken ones."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pipeline import BUILD, PYTHONPATH, has_element

DOCTOR = BUILD / "gst" / "doctor" / "cudavision-doctor"
PLUGIN = BUILD / "gst" / "libgstcudavision.so"
CONFIG = BUILD / "config.h"
ON_CUDA = os.environ.get("GST_CUDA_VISION_BACKEND") == "cuda"
EMULATED = "tests/emulator" in os.environ.get("LD_LIBRARY_PATH", "")

pytestmark = pytest.mark.skipif(not DOCTOR.exists(), reason="the doctor is not in this build")


def examine(*arguments, **variables):
    """Returns the report's lines by their labels. A label that repeats has its lines joined."""
    environment = os.environ | {"PYTHONPATH": ""} | {k: str(v) for k, v in variables.items()}
    result = subprocess.run([DOCTOR, *arguments], env=environment, capture_output=True, text=True)
    print(result.stdout, result.stderr)
    report = {}
    for line in result.stdout.splitlines():
        label = line[:13].strip()
        report[label] = f"{report.get(label, '')}\n{line[14:]}".strip()
    assert result.returncode == ("PROBLEM" in report)
    assert ("problem" in report["Result"]) == ("PROBLEM" in report)
    assert "CRITICAL" not in result.stderr
    assert re.match(r"GStreamer 1\.\d+", report["Library"])
    return report


def get_folder_variables():
    """With these, GStreamer sees only the folder `plugins`, and has a registry of its own."""
    return {
        "GST_PLUGIN_PATH_1_0": Path("plugins").resolve(),
        "GST_PLUGIN_SYSTEM_PATH_1_0": "",
        "GST_REGISTRY_1_0": Path("registry.bin").resolve(),
    }


def examine_folder():
    Path("plugins").mkdir(exist_ok=True)
    return examine(**get_folder_variables())


def test_working_installation():
    report = examine(UNRELATED="private")
    assert "PROBLEM" not in report
    assert report["Plugin"] == f"{report['Doctor']}, {PLUGIN}"
    assert report["Back end"] == ("CUDA, on GPU 0" if ON_CUDA else "CPU")
    assert report["Warp"] == "every pixel is right"
    assert "is right" in report["SIFT"]
    assert ("is right" if has_element("cudasurf") else "not in this build") in report["SURF"]
    assert "GST_CUDA_VISION_BACKEND=" in report["Variable"]
    assert "private" not in str(report)
    if ON_CUDA:
        assert re.fullmatch(r"for CUDA \d\d\.\d", report["Driver"])
        assert re.match(r"0: .+, sm_\d+", report["GPU"])


@pytest.mark.skipif(not CONFIG.exists(), reason="the build has no config.h")
def test_built_targets():
    targets = re.search(r'CUDA_TARGETS "(.*)"', CONFIG.read_text())
    assert examine()["Built for"] == (targets[1] if targets else "the CPU alone")


def test_owner_of_the_short_names():
    report = examine()
    for name in "cudaupload", "cudadownload":
        details = subprocess.check_output(["gst-inspect-1.0", name], text=True)
        assert report[name] == "from " + re.search(r"libgst(\w+)\.so", details)[1]


@pytest.mark.parametrize("backend", ["auto", "cuda"])
def test_no_gpu(backend):
    report = examine(
        GST_CUDA_VISION_BACKEND=backend, CUDA_VISIBLE_DEVICES="", GST_REGISTRY_UPDATE="no"
    )
    assert re.search("No NVIDIA driver|finds no CUDA device|no CUDA back end", report["PROBLEM"])
    assert report.get("GPU", report["Driver"]).startswith("none: ")
    assert report.get("Back end") == ("CPU" if backend == "auto" else None)


@pytest.mark.skipif(not EMULATED, reason="only the emulated driver fails on request")
@pytest.mark.parametrize(
    ("function", "result", "words"),
    [
        ("cuLibraryLoadData", 209, "no code for the CPU emulator"),
        ("cuInit", 803, "cuInit failed"),
        ("cuLaunchKernel", 719, "cuLaunchKernel failed"),
        ("cuMemAlloc", 2, "memory"),
    ],
)
def test_failing_driver(function, result, words):
    preload = BUILD / "tests" / "emulator" / "libdriver-fault.so"
    report = examine(
        GST_CUDA_VISION_BACKEND="auto",
        LD_PRELOAD=preload,
        FAULTY_FUNCTION=function,
        FAULTY_RESULT=result,
    )
    assert "Back end" not in report
    assert words in report["PROBLEM"]
    assert report["GPU"].startswith("none: cuInit gives" if function == "cuInit" else "0: CPU")
    assert "sm_" in report["Built for"]


def test_plugin_not_found():
    report = examine_folder()
    assert report["Plugin"] == "not found"
    assert "to GST_PLUGIN_PATH_1_0" in report["PROBLEM"]


def test_blacklisted_plugin():
    Path("plugins").mkdir()
    file = Path("plugins", PLUGIN.name).resolve()
    file.write_bytes(bytes(PLUGIN.stat().st_size))
    os.utime(file, (0, 0))
    report = examine_folder()
    assert report["Plugin"] == f"blacklisted, {file}"
    assert "invalid ELF header" in report["PROBLEM"]

    # The registry sees no change, as when a missing library has been installed since.
    shutil.copyfile(PLUGIN, file)
    os.utime(file, (0, 0))
    assert "Delete its registry" in examine_folder()["PROBLEM"]


def test_plugin_of_another_version():
    """The doctor and the C library, here under Python, refuse it and name both versions."""
    ours = examine()["Doctor"]
    other = re.sub(r"\d", "9", ours)
    Path("plugins").mkdir()
    Path("plugins", PLUGIN.name).write_bytes(
        PLUGIN.read_bytes().replace(f"{ours}\0".encode(), f"{other}\0".encode())
    )
    assert re.search(f"plugin has version {other}, .* version {ours}", examine_folder()["PROBLEM"])

    importlib.import_module("embedded")  # It skips without PyGObject or the module.
    script = (
        "import gstcudavision; from gi.repository import Gst; Gst.init([]);"
        " gstcudavision.get_features(Gst.Buffer.new())"
    )
    environment = os.environ | get_folder_variables() | {"PYTHONPATH": PYTHONPATH}
    command = [sys.executable, "-B", "-c", script]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert re.search(f"Error: .*plugin has version {other}, .* version {ours}", result.stderr)


def test_core_elements_are_missing():
    Path("plugins").mkdir()
    shutil.copy(PLUGIN, "plugins")
    assert "pipeline cannot be made" in examine_folder()["PROBLEM"]


def test_python():
    if not (BUILD / "python" / "gstcudavision").exists():
        pytest.skip("this build has no Python module")
    python, module = f"--python={sys.executable}", BUILD / "python"
    assert "No such file" in examine("--python=./none")["PROBLEM"]
    assert examine(PATH="/none")["Python"] == "none"

    Path("gi.py").write_text("raise ModuleNotFoundError('No module named gi')")
    report = examine(python, PYTHONPATH=f"{Path.cwd()}:{module}")
    assert "PROBLEM" not in report
    assert report["Python"].endswith("arrays work")
    assert "python3-gi" in report["PyGObject"]

    Path("numpy.py").write_text("raise ModuleNotFoundError('No module named numpy')")
    assert "numpy" in examine(python, PYTHONPATH=f"{Path.cwd()}:{module}")["PROBLEM"]

    pytest.importorskip("gi")
    report = examine(python, PYTHONPATH=PYTHONPATH)
    assert not {"PROBLEM", "PyGObject"} & report.keys()
    assert f"gstcudavision {report['Doctor']}, {module / 'gstcudavision'}" in report["Python"]
    assert report["Python"].endswith(str(PLUGIN))


@pytest.mark.parametrize("argument", ["--nothing", "word"])
def test_bad_argument(argument):
    result = subprocess.run([DOCTOR, argument], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert argument in result.stderr
