"""`train` from end to end: training, export and calibration."""

import json
import shutil

import pytest

pytest.importorskip("torch")

import onnx
from typer.testing import CliRunner

from chequefields import ChequeFields, datasets
from chequefields.cli import app
from chequefields.inference.model_config import BUNDLED_DIRECTORY, load_model_config
from chequefields.synthesis.dataset import GenerationConfig, generate_dataset
from chequefields.training import pipeline

pytestmark = [pytest.mark.train, pytest.mark.slow]


@pytest.fixture(scope="module")
def labelled_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("labelled")
    list(generate_dataset(directory, 6, GenerationConfig(9, ("scan",)), 1))
    return directory


def invoke_train(*arguments, **options):
    return CliRunner().invoke(app, ["train", *map(str, arguments)], **options)


@pytest.fixture(scope="module", params=["locator", "reader"])
def tuned(request, labelled_directory, tmp_path_factory):
    """A component that is fine-tuned for two steps and calibrated, its directory, and the arguments."""
    directory = tmp_path_factory.mktemp(request.param)
    (directory / "fonts/print").mkdir(parents=True)
    arguments = [directory / "tuned", "--part", request.param, "--labels", labelled_directory]
    arguments += ["--fonts", directory / "fonts", "--steps", 2, "--rate", 1e-5, "--pictures", 50]
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(pipeline, "_MAX_CALIBRATION_IMAGES", 12)
        assert invoke_train(*arguments, catch_exceptions=False).exit_code == 0
    return request.param, directory / "tuned", arguments


def test_train_fine_tuned_model_finds_and_reads_fields(tuned, labelled_directory):
    model = ChequeFields(tuned[1], threads=1)
    correct_count = 0
    for sample in datasets.load(labelled_directory):
        (page,) = model.read(sample.path)
        (cheque,) = page.cheques
        expected = sample.cheques[0].fields
        assert cheque.fields["date"].quad[0] == pytest.approx(expected["date"].quad[0], abs=20)
        for key in ("acno", "micr"):
            if expected[key] and cheque.fields[key] and cheque.fields[key].value:
                assert cheque.fields[key].value == expected[key].value
                correct_count += 1
    assert correct_count >= 6
    assert page.model != ChequeFields().read(sample.path)[0].model


def test_train_with_fonts_fits_new_calibration(tuned):
    component, directory, _ = tuned
    fitted, bundled = (load_model_config(d, component)["calibration"] for d in (directory, BUNDLED_DIRECTORY))
    assert fitted.keys() == bundled.keys()
    assert fitted["micr"] not in (bundled["micr"], [1, 0], {"log_odds": 1, "bias": 0})


def test_train_records_configuration_and_losses(tuned):
    component, directory, _ = tuned
    record = json.loads((directory / f"{component}.training.json").read_bytes())
    assert record["schedule"]["steps"] == 2
    assert record["start"] == load_model_config(BUNDLED_DIRECTORY, component)["version"]
    assert "\n2,learning_rate," in (directory.with_name("tuned.work") / component / "log.csv").read_text()


def test_train_exports_constant_biases(tuned):
    """A computed bias would keep onnxruntime from fusing its layer."""
    for path in tuned[1].glob("*.onnx"):
        graph = onnx.load(path).graph
        constants = {tensor.name for tensor in graph.initializer}
        constants |= {node.output[0] for node in graph.node if node.op_type == "DequantizeLinear"}
        assert {name for node in graph.node if node.op_type == "Conv" for name in node.input[2:]} <= constants


def test_train_existing_component_or_changed_settings_is_refused(tuned, tmp_path):
    _, directory, arguments = tuned
    assert "already holds" in str(invoke_train(*arguments).exception)
    shutil.copytree(directory.with_name("tuned.work"), tmp_path / "other.work")
    result = invoke_train(tmp_path / "other", *arguments[1:], "--seed", 1)
    assert "other settings (seed)" in str(result.exception)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--start", ".", "--from-scratch"],
        ["--start", ".", "--teacher", "large"],
        ["--from-scratch", "--batch-size", 4],
    ],
)
def test_train_conflicting_options_exit_with_usage_error(arguments, tmp_path):
    assert invoke_train(tmp_path / "model", *arguments).exit_code == 2
