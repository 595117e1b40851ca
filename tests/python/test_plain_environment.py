# SPDX-License-Identifier: LGPL-2.1-or-later
"""The array functions work without PyGObject, and what needs it says how to get it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from pipeline import BUILD

STAND_INS = {
    "no PyGObject": "raise ModuleNotFoundError(\"No module named 'gi'\", name='gi')",
    "no typelib": "def require_version(*_): raise ValueError('Namespace Gst not available')",
}


@pytest.mark.parametrize("case", STAND_INS)
def test_array_functions(case, tmp_path):
    if not (BUILD / "python" / "gstcudavision").exists():
        pytest.skip("this build has no Python module")
    (tmp_path / "gi.py").write_text(STAND_INS[case])
    result = subprocess.run(
        [sys.executable, "-B", Path(__file__).with_name("without_pygobject.py")],
        env=os.environ | {"PYTHONPATH": f"{tmp_path}:{BUILD / 'python'}"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
