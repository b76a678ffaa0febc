"""Heavy libraries load only where they are used."""

import subprocess
import sys

import pytest

PROGRAMS = {
    "help": "from chequefields.cli import app; app(['--help'], standalone_mode=False)",
    "generator": "from chequefields.synthesis import generate; generate(0)",
    "evaluation": "import chequefields.evaluation",
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_program_without_inference_loads_no_runtime(program):
    script = f"{program}; import sys; print(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    modules = set(result.stderr.split())
    assert "chequefields" in modules
    assert modules.isdisjoint({"onnxruntime", "torch", "fastapi", "ray"})
