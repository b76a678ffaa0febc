import json
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

import fakes
import pytest

from chequefields import cli, workers


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Return a function that runs `chequefields` in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["chequefields", *map(str, arguments)])
        with pytest.raises(SystemExit) as raised:
            cli.main()
        return CommandResult(raised.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture
def fake_models(monkeypatch):
    """Replace the models of the API and the command with those of fakes.py."""
    fakes.install(monkeypatch.setattr)
    if sys.platform == "linux":
        # Other tests leave threads in this process, but the fake models share no lock with them.
        monkeypatch.setattr(workers, "_is_fork_safe", lambda: True)
        warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)


@pytest.fixture
def scan_directory(command):
    """`scans/` for the fake models: a repeat within a file, an empty file, a duplicate and a blank page."""
    fakes.write_fake_scan("scans/a.tif", "1")
    fakes.write_fake_scan("scans/b, \n'चेक'.TIF", "2", "2", fakes.NO_CHEQUE)
    Path("scans/c.jpg").touch()
    fakes.write_fake_scan("scans/d/again.dat", "1")
    fakes.write_fake_scan("scans/e.png", fakes.NO_CHEQUE)
