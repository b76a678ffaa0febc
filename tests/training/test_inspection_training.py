import shutil

import pytest

pytest.importorskip("torch")

from typer.testing import CliRunner

from chequefields import ChequeFields
from chequefields.cli import app
from chequefields.inference.model_config import BUNDLED_DIRECTORY
from chequefields.synthesis import generate

pytestmark = pytest.mark.train


def test_train_inspector_gives_a_model_that_reads(tmp_path):
    arguments = [tmp_path / "tuned", "--part", "inspector", "--start", BUNDLED_DIRECTORY, "--steps", 2]
    result = CliRunner().invoke(
        app, ["train", *map(str, arguments), "--rate", "1e-5"], catch_exceptions=False
    )
    assert result.exit_code == 0
    image = generate(3).image
    (tuned,), (bundled,) = ChequeFields(tmp_path / "tuned").read(image), ChequeFields().read(image)
    assert tuned.model != bundled.model
    assert (tuned.cheques[0].signed, tuned.cheques[0].intact) == (bundled.cheques[0].signed, True)


def test_model_directory_without_inspector_uses_the_bundled_one(tmp_path):
    shutil.copytree(
        BUNDLED_DIRECTORY,
        tmp_path,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("inspector*", "faults*"),
    )
    assert ChequeFields(tmp_path).pipeline.version == ChequeFields().pipeline.version
