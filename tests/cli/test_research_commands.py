import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

import chequefields
from chequefields.cli import app
from chequefields.datasets import load
from chequefields.datasets.formats import jsonl
from chequefields.datasets.formats.common import EDGES
from chequefields.datasets.io import FORMATS
from chequefields.errors import InputError
from chequefields.geometry import compute_bounding_box
from chequefields.results import Field

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def enter_dataset_directory(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def run_examples(page):
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        if language == "sh":
            for line in code.splitlines():
                run_command(line.removeprefix("chequefields "))
        elif language == "json":
            Path("example.jsonl").write_text(json.dumps(json.loads(code)))
            assert load("example.jsonl")
        elif language == "csv":
            Path("example.csv").write_text(code)
            assert len(load("example.csv", require_boxes=False)) == 2
        elif language == "python":
            exec(code, {})


def test_datasets_docs_examples_run():
    run_examples("datasets.md")
    assert len(load("coco", classes={"payee": "name"})) == len(load("to-correct")) == 12
    assert {sample.bank for sample in load("without-north", ["test"])} == {"north"}


def test_evaluation_docs_examples_run():
    run_examples("evaluation.md")
    report = json.loads(Path("report/report.json").read_text())
    assert report["groups"].keys() == {"north", "south"} and report["boxes"]["six"]["iou"]["value"] > 0.7
    assert Path("report/worst-boxes.jpg").exists()
    assert "--overwrite" in run_command(
        "evaluate cheques --results report/results.jsonl --output report", status=2
    )


@pytest.mark.train
@pytest.mark.slow
def test_baseline_docs_examples_save_standalone_model():
    pytest.importorskip("transformers")
    run_examples("baseline.md")
    standalone_script = """
import sys
sys.modules["chequefields"] = None
from PIL import Image
from transformers import AutoConfig, AutoModel
from image_processing_cheque import ChequeImageProcessor

config = AutoConfig.from_pretrained(".", trust_remote_code=True)
inputs = ChequeImageProcessor.from_pretrained(".")(images=Image.new("RGB", (9, 4)))
output = AutoModel.from_pretrained(".", trust_remote_code=True)(**inputs)
print(config.field_names[2], config.img_height, *output.boxes.shape)
"""
    stdout = subprocess.check_output([sys.executable, "-c", standalone_script], cwd="regressor", text=True)
    assert stdout.split() == ["ifsc", "64", "1", "6", "4"]
    command = "evaluate cheques --split test --model regressor"
    assert (
        re.findall("six .*", run_command(command))
        == re.findall("six .*", run_command(f"{command} --trust-remote-code"))
        != []
    )


@pytest.mark.train
@pytest.mark.slow
def test_study_docs_example_runs():
    pytest.importorskip("transformers")
    run_examples("study.md")
    assert "cut-paste" in Path("trial/results.md").read_text("utf-8")


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.train
def test_study_cpu_preset_uses_bfloat16_only_if_native(native, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_bf16": native})
    monkeypatch.setattr("chequefields.baseline.study.Study.run", lambda *_: "")
    run_command("study cheques --output study --preset cpu")
    assert json.loads(Path("study/settings.json").read_text())["recipe"]["bf16"] is native


@pytest.mark.train
@pytest.mark.slow
def test_study_matches_steps_and_resumes(caplog):
    pytest.importorskip("transformers")
    lines = Path("cheques/labels.jsonl").read_text().splitlines(keepends=True)
    Path("cheques/few.jsonl").write_text("".join(lines[6:]))
    run_command("prior cheques --output prior.json")
    command = "study cheques/few.jsonl -o s --height 32 --from-scratch --model prior.json --seed 1 --epochs"
    run_command(f"{command} 1 --arm real --arm procedural")
    caplog.clear()
    output = run_command(f"{command} 1 --arm real --arm procedural --arm real-matched --also cheques")
    assert caplog.messages.count("training real-matched with seed 1") == 1 and "also: val" in output
    steps = {run["arm"]: run["steps"] for run in json.loads(Path("s/results.json").read_text())["runs"]}
    assert (steps["real"], steps["real-matched"], steps["procedural"]) == (1, 2, 2)
    shutil.rmtree("s/runs")  # The results alone are enough to resume from.
    tables = Path("s/results.md").read_text("utf-8")
    run_command(f"{command} 1 --arm real --also cheques")
    assert not Path("s/runs").exists()
    assert Path("s/results.md").read_text("utf-8") == tables
    with pytest.raises(InputError, match="other settings"):
        run_command(f"{command} 2")


def test_evaluate_without_torch_reports_values(samples, build_perfect_page):
    def page(sample):
        quad = sample.cheques[0].fields["acno"].quad
        return build_perfect_page(sample, acno=Field(quad, 1.0, "read", "0012345600", "0012345600", 0.9))

    Path("read.jsonl").write_text("".join(page(sample).to_json() + "\n" for sample in samples))
    code = "import sys; sys.modules['torch'] = None; from chequefields.cli import main; main()"
    arguments = ["evaluate", "cheques", "--results", "read.jsonl", "--output", "report"]
    stdout = subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)
    assert "11: 91.7%" in stdout
    assert Path("report/worst-values.jpg").exists() and Path("report/coverage.png").exists()


def test_evaluate_unmatched_results_raises(samples, build_perfect_page):
    Path("other.jsonl").write_text(replace(build_perfect_page(samples[0]), source="other.png").to_json())
    with pytest.raises(InputError, match="matched by file name"):
        run_command("evaluate cheques --results other.jsonl")


def evaluate_to_report(arguments):
    run_command(f"evaluate {arguments} --output report --overwrite --worst 3")
    return json.loads(Path("report/report.json").read_text())


@pytest.mark.parametrize("label_format", FORMATS)
def test_evaluate_results_in_label_format_score_perfect_boxes(label_format):
    run_command(f"convert cheques --to {label_format} --output other --class payee=name")
    report = evaluate_to_report("cheques --results other --class payee=name")
    assert report["boxes"]["eight"]["boxes"] == 96
    assert report["boxes"]["eight"]["iou"]["value"] > 0.99


def test_evaluate_yolo_detections_keep_highest_score_and_ignore_invalid_boxes(samples):
    left, top, right, bottom = compute_bounding_box(samples[11].cheques[0].fields["date"].quad)
    exact = f"{(left + right) / 404} {(top + bottom) / 184} {(right - left) / 202} {(bottom - top) / 92}"
    Path("other/labels").mkdir(parents=True)
    Path("other/classes.txt").write_text("date\nmicr\n")
    Path("other/labels/cheque11.txt").write_text(f"0 .5 .5 .2 .2 .3\n0 {exact} .9\n1 .5 .5 0 0 .9\n")
    boxes = evaluate_to_report("cheques --split test --results other --images cheques/images")["boxes"]
    assert boxes["date"]["iou"]["value"] == pytest.approx(0.5) and boxes["micr"]["iou"]["value"] == 0


def test_evaluate_detections_without_cheque_class_match_small_cheque(samples):
    photo = replace(samples[0], width=800, height=600)
    jsonl.write_labels([photo], Path())
    box = dict(zip(EDGES, compute_bounding_box(photo.cheques[0].fields["date"].quad), strict=True))
    Path("other.jsonl").write_text(
        json.dumps({"file": "cheque00.png", "width": 800, "height": 600, "date": box})
    )
    assert evaluate_to_report("labels.jsonl --results other.jsonl")["boxes"]["date"]["iou"]["value"] == 1


@pytest.mark.slow
def test_evaluate_csv_without_boxes_reads_and_scores_values():
    shutil.copy(DOCS.parent / "examples/cheque.jpg", "cheques/images")
    (cheque,) = chequefields.read("cheques/images/cheque.jpg")[0].cheques
    account_number = cheque.fields["acno"].value
    Path("values.csv").write_text(
        f"File,Account,IFSC,Holder\ncheques\\images\\cheque.jpg,{account_number},ZZZZ0999999,A Rao\n"
    )
    report = evaluate_to_report("values.csv")
    assert not report["boxes"] and report["counts"]["absent fields reported"] == 0
    values = report["values"]
    assert (values["acno"]["right"], values["ifsc"]["wrong"], values["all"]["filled"]) == (1, 1, 2)
    assert values["holder"]["unsure"] == 1


def test_evaluate_results_with_any_suffix_and_windows_sources_match(samples, build_perfect_page):
    pages = (
        replace(build_perfect_page(sample), source=f"C:\\scans\\{sample.path.name}") for sample in samples
    )
    Path("results.json").write_text("".join(page.to_json() + "\n" for page in pages))
    assert evaluate_to_report("cheques --results results.json")["counts"]["missed cheques"] == 0
