"""What loading the models does to the host process."""

import os
import subprocess
import sys

import pytest


def test_telemetry_is_disabled_before_onnxruntime_is_imported(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    # The hook exits before the import, so that nothing is sent even if this test fails.
    code = """
import os, sys
def exit_on_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
        sys.exit()
sys.addaudithook(exit_on_import)
import chequefields
chequefields.ChequeFields().detector
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_child_forked_after_read_can_read_and_exit():
    code = """
import os, signal, sys
import numpy as np
import chequefields
models = chequefields.ChequeFields(threads=2)
image = np.full((460, 1010, 3), 255, np.uint8)
expected = models.read(image)
if pid := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
signal.alarm(60)
assert models.read(image) == expected
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True)
