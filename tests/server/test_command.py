"""`chequefields serve`: its options, and the documented requests with the bundled models."""

import json
import re
import shlex
import shutil
import subprocess
import zipfile
from itertools import cycle
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from chequefields.checks import Rules
from chequefields.cli import app
from chequefields.pages import Limits
from chequefields.server.settings import Settings

ROOT = Path(__file__).parents[2]
pytest.importorskip("fastapi")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "cheques.invalid"], "needs an API key"),
        (["--model", "absent"], "not a model"),
        (["--allowed-host", "https://cheques.invalid"], "without scheme or port"),
    ],
)
def test_serve_with_invalid_options_exits_before_listening(arguments, message):
    result = CliRunner().invoke(app, ["serve", *arguments], env={"CHEQUEFIELDS_API_KEY": None})
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_serve_takes_every_option_from_the_environment(monkeypatch):
    calls = []
    monkeypatch.setattr("chequefields.server.app.run_server", lambda *arguments: calls.append(arguments))
    values = {
        "--host": "0.0.0.0",
        "--port": "81",
        "--api-key": "sesame",
        "--allowed-host": "A.example b.example",
        "--register": ":memory:",
        "--workers": "3",
        "--queue": "4",
        "--timeout": "5",
        "--valid-months": "6",
        "--require-cts": "false",
        "--model": str(ROOT / "src/chequefields/models"),
        "--trust-remote-code": "true",
        "--max-megabytes": "7",
        "--max-megapixels": "8",
        "--max-pages": "9",
    }
    assert {option.opts[0] for option in typer.main.get_command(app).commands["serve"].params} == set(values)
    environment = {
        f"CHEQUEFIELDS_{name[2:].upper().replace('-', '_')}": value for name, value in values.items()
    }
    assert CliRunner().invoke(app, ["serve", "--queue", "40"], env=environment).exit_code == 0
    ((models, settings),) = calls
    assert (models.model, models.trust_remote_code) == (values["--model"], True)
    assert settings == Settings(
        host="0.0.0.0",
        port=81,
        api_key="sesame",
        allowed_hosts=["a.example", "b.example"],
        workers=3,
        queue=40,
        timeout=5,
        limits=Limits(7, 8, 9),
        rules=Rules(6, require_cts=False),
        register=":memory:",
    )


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_documented_requests_succeed(bundled_service, generated_scan, tmp_path):
    shutil.copy(generated_scan, tmp_path / "cheque.jpg")
    page = (ROOT / "docs/service.md").read_text().replace(":8000", f":{bundled_service.client.base_url.port}")
    read, _ = (
        subprocess.run([*shlex.split(line), "--noproxy", "*"], cwd=tmp_path, capture_output=True, check=True)
        for line in re.findall("^curl .*", page, re.MULTILINE)
    )
    assert json.loads(read.stdout)["pages"][0]["cheques"][0]["verdict"]
    assert "p1_c1_date.png" in zipfile.ZipFile(tmp_path / "crops.zip").namelist()


@pytest.mark.slow
def test_responses_for_the_reference_images_match_their_schemas(bundled_service):
    states = set()
    for path, purpose in zip(sorted((ROOT / "tests/reference/images").iterdir()), cycle(["payment", "kyc"])):
        assert bundled_service.post("locate", content=path.read_bytes()).status_code == 200
        options = {"purpose": purpose, "payee": "Asha Rao"}
        (page,) = bundled_service.post("read", content=path.read_bytes(), data=options).json()["pages"]
        states |= {
            field and field.get("state") for cheque in page["cheques"] for field in cheque["fields"].values()
        }
    assert states == {"read", "unsure", "empty", None}
