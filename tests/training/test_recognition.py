"""The recognizer's data, losses, validation and export."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from chequefields.errors import InputError
from chequefields.inference.model_config import BUNDLED_DIRECTORY
from chequefields.inference.onnx_model import OnnxModel
from chequefields.recognition import crops, ctc
from chequefields.recognition.charset import CHARSET, ILLEGIBLE
from chequefields.synthesis import Assets
from chequefields.synthesis.rng import RandomGenerator
from chequefields.training import recognition_networks as networks
from chequefields.training.data import load_batches
from chequefields.training.line_sources import LineLabel, LineSource, split_rows
from chequefields.training.onnx_export import export_network
from chequefields.training.recognition_dataset import (
    LineExample,
    RecognitionBatchBuilder,
    pack_rows,
    sample_examples,
)
from chequefields.training.recognition_export import export_recognizer
from chequefields.training.recognition_task import (
    RecognitionTask,
    augment_rows,
    compute_ctc_losses,
    read_lines,
)
from chequefields.training.recognition_validation import build_validation_sets, compute_line_metrics
from chequefields.training.runs import train_task
from chequefields.training.trainer import Schedule

pytestmark = pytest.mark.train


@pytest.fixture(scope="module")
def lines():
    return build_validation_sets(Assets(), [], 18)["generated"]


def run_onnx(directory, lines):
    images = [line.image for line in lines]
    image, line_types, spans = crops.pack_lines(images, [line.line_type for line in lines])
    scores, _ = OnnxModel(directory / "lines.onnx", 1)(image, line_types)
    return [np.exp(scores[span]) for span in spans]


def test_compute_ctc_losses_packed_rows_equal_separate_lines():
    image = np.zeros((48, 400), np.uint8)
    examples = [LineExample("amount", image, text) for text in ("100", "", "25.50")]
    examples.append(LineExample("acno", image, "999", occluded_steps=slice(2, 5)))
    batch = {name: torch.from_numpy(array) for name, array in pack_rows(examples, 2).items()}
    scores = torch.randn(1, 2, 256, len(CHARSET), generator=torch.Generator().manual_seed(0)).log_softmax(3)
    expected = 0
    for example, (row, start) in zip(examples, [(0, 0), (0, 104), (1, 0)], strict=False):
        target = torch.tensor([CHARSET.index(character) for character in example.text], dtype=torch.long)
        expected += torch.nn.functional.ctc_loss(
            scores[0, row, start : start + 100], target, (100,), (len(target),), reduction="sum"
        )
    assert compute_ctc_losses(scores, batch).item() == pytest.approx(expected.item())
    assert batch["occluded"].nonzero().tolist() == [[1, 106], [1, 107], [1, 108]]


@pytest.mark.parametrize(
    ("changes", "expected_texts"),
    [
        ({}, {"12345"}),
        ({"height": 0.5}, set()),
        ({"ends": np.array([(150, 40), (215, 40)])}, set()),
        ({"ends": np.array([(150, 33), (180, 33)])}, {ILLEGIBLE, "12345"}),
    ],
    ids=["visible", "too small", "past the edge", "clipped at the top"],
)
def test_sample_examples_labels_only_what_the_crop_shows(changes, expected_texts):
    line = LineLabel(
        "amount", ((140, 33), (195, 33), (195, 47), (140, 47)), "12345", np.array([(150, 40), (180, 40)]), 4
    )
    source, rng = (
        LineSource(np.full((644, 1414), 220, np.uint8), (replace(line, **changes),)),
        RandomGenerator(0),
    )
    examples = [example for _ in range(25) for example in sample_examples(source, rng)]
    assert {example.text for example in examples} == expected_texts


@pytest.mark.parametrize(
    ("text", "predictions", "expected"),
    [
        ("Two lakh ten only", ("Twa lakh", "ten onlg"), ("Two lakh", "ten only")),
        ("Two lakh only", ("Two lalch only", ""), ("Two lakh only", "")),
        ("Two\nlakh", ("Two lakh", ""), ("Two", "lakh")),
    ],
)
def test_split_rows_follows_newline_or_predictions(text, predictions, expected):
    assert split_rows(text, *predictions) == expected


def test_compute_line_metrics_bundled_network_reads_generated_lines(lines):
    read = partial(read_lines, networks.load_recognizer(BUNDLED_DIRECTORY))
    reversed_lines = [replace(line, text=line.text[::-1]) for line in lines[:16]]
    metrics = compute_line_metrics(read, {"generated": lines, "labelled": reversed_lines})
    assert metrics["generated_cer"] < 0.15
    assert metrics["error"] == metrics["labelled_cer"] > 0.5
    assert metrics["generated_ece"] < metrics["labelled_ece"]


def test_recognition_task_distillation_run_lowers_losses(tmp_path):
    torch.manual_seed(0)
    task = RecognitionTask(
        networks.build_recognizer("small"), networks.build_recognizer("convolutional"), augment=True
    )
    build_batch = RecognitionBatchBuilder(Assets(), 2)
    batch = next(load_batches(build_batch, 1, 0, 0))
    initial = task.compute_losses(batch)
    train_task(task, build_batch, Schedule(8), tmp_path, "cpu", 0)
    final = task.train().compute_losses(batch)
    assert all(final[name] < 0.7 * initial[name] for name in ("ctc", "teacher_ctc"))


def test_recognition_task_frozen_batch_norm_keeps_statistics():
    task = RecognitionTask(networks.build_recognizer("convolutional"), freeze_batch_norm=True).train()
    task.compute_losses(next(load_batches(RecognitionBatchBuilder(Assets(), 1), 0, 0, 0)))
    assert not any(tensor.any() for name, tensor in task.named_buffers() if name.endswith("running_mean"))


def test_augment_rows_moves_ink_by_a_few_pixels():
    image = torch.zeros(16, 1, 48, 256)
    image[..., 20:28, 96:104] = 8
    torch.manual_seed(0)
    augmented = augment_rows(image)
    assert not torch.equal(augmented, image)
    assert (augmented[..., 23:25, 99:101] > 3).all() and (augmented[..., :88].abs() < 1).all()


@pytest.mark.slow
def test_export_recognizer_attention_network_matches_torch_at_any_width(lines, tmp_path):
    torch.manual_seed(0)
    network = networks.build_recognizer("small")
    for block in network.blocks:
        torch.nn.init.normal_(block.projection.weight, std=0.3)
    export_recognizer(network, tmp_path)
    restored = networks.load_recognizer(tmp_path)
    for step_count in (30, 31):
        pair = [
            replace(line, image=line.image[:, : 4 * count])
            for line, count in zip(lines, (step_count, 40), strict=False)
        ]
        expected = read_lines(restored, [line.image for line in pair], [line.line_type for line in pair])
        assert run_onnx(tmp_path, pair)[0] == pytest.approx(expected[0][0], abs=1e-3)


@pytest.mark.slow
def test_export_recognizer_int8_keeps_confident_transcriptions(lines, tmp_path):
    network = networks.load_recognizer(BUNDLED_DIRECTORY)
    export_recognizer(network, tmp_path, lines)
    expected = read_lines(network, [line.image for line in lines], [line.line_type for line in lines])
    pairs = [
        (actual, original)
        for actual, (original, _) in zip(run_onnx(tmp_path, lines), expected, strict=True)
        if max(ctc.decode_n_best(original, 4).values()) > 0.9
    ]
    assert len(pairs) > 10
    assert all(ctc.decode_greedy(actual) == ctc.decode_greedy(original) for actual, original in pairs)
    assert (tmp_path / "lines.onnx").stat().st_size < 0.7 * (tmp_path / "lines.safetensors").stat().st_size


class Format1Recognizer(networks.ConvRecognizer):
    def forward(self, image):
        return super().forward(image, torch.zeros(1, 16, dtype=torch.long))


@pytest.mark.slow
def test_load_recognizer_format_1_directory_reads_weights_from_onnx(tmp_path):
    network = Format1Recognizer()
    export_network(network, (64, 48), tmp_path / "lines.onnx")
    assert torch.equal(
        networks.load_recognizer(tmp_path).characters.weight, network.characters.weight.half().float()
    )


@pytest.mark.parametrize("name", ["lines.safetensors", "lines.onnx"])
def test_load_recognizer_corrupt_file_raises(name, tmp_path):
    (tmp_path / name).write_bytes(b"not a network")
    with pytest.raises(InputError, match=name):
        networks.load_recognizer(tmp_path)
