"""Trains, exports and calibrates one component of a model directory."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from rich.progress import track

from chequefields import datasets
from chequefields.datasets import Sample
from chequefields.detection import config as detection_config
from chequefields.errors import InputError
from chequefields.fields.specs import FIELDS
from chequefields.inference.model_config import (
    BUNDLED_DIRECTORY,
    load_model_config,
    resolve_model_directory,
    write_model_config,
)
from chequefields.inspection import config as inspection_config
from chequefields.run_config import verify_run_config
from chequefields.synthesis import load_assets
from chequefields.synthesis.dataset import GenerationConfig, generate_dataset
from chequefields.synthesis.faults.generator import FaultGenerator
from chequefields.training import calibration, onnx_export
from chequefields.training.config import TrainingConfig
from chequefields.training.detection_task import DetectionTask, build_detection_batch
from chequefields.training.image_pool import TrainingPool
from chequefields.training.inspection_dataset import build_inspection_batch, load_real_forms
from chequefields.training.inspection_task import InspectionTask
from chequefields.training.line_sources import load_real_sources
from chequefields.training.recognition_dataset import RecognitionBatchBuilder
from chequefields.training.recognition_export import export_recognizer
from chequefields.training.recognition_networks import build_recognizer, load_recognizer
from chequefields.training.recognition_task import RecognitionTask, read_lines
from chequefields.training.recognition_validation import GENERATED, build_validation_sets
from chequefields.training.runs import select_device, train_task

_MAX_CALIBRATION_IMAGES, _MAX_VALIDATION_CHEQUES = 1500, 200
_NEGATIVE_FRACTION = 0.06
_REPLAY_BYTES, _REPLAY_CHUNK_ROWS = 8 << 30, 32
_DETECTOR_INPUT_SIZES = {
    "leaves": (detection_config.SCENE_SIDE, detection_config.SCENE_SIDE),
    "layout": detection_config.LAYOUT_SIZE,
    "ifsc": detection_config.IFSC_ROI_SIZE,
}
"""By the name of the network's attribute in `DetectionTask`, which is also the stem of its file."""


@dataclass(frozen=True)
class TrainingData:
    """The generator's asset directories, and real samples for training and for validation."""

    fonts: Path | None = None
    handwriting: Path | None = None
    training_samples: Sequence[Sample] = ()
    validation_samples: Sequence[Sample] = ()


@dataclass(frozen=True)
class _Run:
    config: TrainingConfig
    data: TrainingData
    initial_directory: Path | None
    work_directory: Path

    @property
    def directory(self) -> Path:
        return self.work_directory / self.config.component

    @property
    def model_directory(self) -> Path:
        return self.directory / "model"

    @property
    def initial_config(self) -> dict[str, Any]:
        return (
            load_model_config(self.initial_directory, self.config.component) if self.initial_directory else {}
        )

    def generate_samples(self, name: str, count: int, config: GenerationConfig) -> list[Sample]:
        for _ in track(
            generate_dataset(self.work_directory / name, count, config), f"Generating {name}", count
        ):
            pass
        return datasets.load(self.work_directory / name)[:count]

    def generate_calibration_samples(self) -> list[Sample]:
        """Return none when fine-tuning without fonts: a single font would make the model overconfident."""
        if self.initial_directory and not self.data.fonts:
            return []
        config = GenerationConfig(
            self.config.seed + 1, fonts=self.data.fonts, handwriting=self.data.handwriting, held_out=True
        )
        count = min(_MAX_CALIBRATION_IMAGES, self.config.image_count)
        return [*self.generate_samples("held-out", count, config), *self.data.validation_samples]


def train_component(
    config: TrainingConfig,
    data: TrainingData,
    start: Path | None,
    output_directory: Path,
    work_directory: Path,
) -> None:
    """Train `config.component`, and add its files to `output_directory`. Calling it again resumes.

    Args:
        start: The model directory to fine-tune, or None to train from scratch.
        work_directory: For generated images, checkpoints and logs.

    Raises:
        InputError: If `output_directory` holds that component, or `work_directory` a different run.
    """
    component = config.component
    if (output_directory / f"{component}.json").exists():
        raise InputError(f"{output_directory} already holds a {component}; choose another directory")
    run = _Run(config, data, resolve_model_directory(component, start) if start else None, work_directory)
    record = asdict(config) | {"start": run.initial_config.get("version")}
    samples = {"training": data.training_samples, "validation": data.validation_samples}
    names = {split: sorted(sample.path.name for sample in group) for split, group in samples.items()}
    verify_run_config(
        run.directory / "run.json", record | names | {"fonts": data.fonts, "handwriting": data.handwriting}
    )
    torch.manual_seed(config.seed)
    _TRAINERS[component](run)
    record |= {f"{split}_image_count": len(group) for split, group in samples.items()}
    (run.model_directory / f"{component}.training.json").write_text(
        json.dumps(record, indent=1) + "\n", "utf-8"
    )
    shutil.copytree(run.model_directory, output_directory, dirs_exist_ok=True)


def _train_locator(run: _Run) -> None:
    config, data, task = run.config, run.data, DetectionTask()
    if run.initial_directory:
        for name in _DETECTOR_INPUT_SIZES:
            onnx_export.load_onnx_weights(task.get_submodule(name), run.initial_directory / f"{name}.onnx")
    generation = GenerationConfig(config.seed, ("leaf",), _NEGATIVE_FRACTION, data.fonts, data.handwriting)
    generated = run.generate_samples("images", config.image_count, generation)
    pool = TrainingPool(generated, data.training_samples, config.real_share)
    train_task(task, partial(build_detection_batch, pool), config.schedule, run.directory, seed=config.seed)

    paths = {name: run.model_directory / f"{name}.onnx" for name in _DETECTOR_INPUT_SIZES}
    for name, path in paths.items():
        onnx_export.export_network(task.get_submodule(name), _DETECTOR_INPUT_SIZES[name], path)
    version = f"locator-{onnx_export.compute_file_digest(paths.values())}"
    write_config = partial(
        write_model_config,
        run.model_directory,
        "locator",
        version=version,
        constants=detection_config.MODEL_CONSTANTS,
    )
    if samples := run.generate_calibration_samples():
        write_config(calibration=dict.fromkeys(FIELDS, (1.0, 0.0)))
        write_config(calibration=calibration.calibrate_locator(run.model_directory, samples))
    else:
        write_config(calibration=run.initial_config["calibration"])


def _train_reader(run: _Run) -> None:
    config, data, is_gpu = run.config, run.data, select_device() != "cpu"
    initial = load_recognizer(run.initial_directory or BUNDLED_DIRECTORY)
    real_sources = load_real_sources(data.training_samples, partial(read_lines, initial))
    if data.training_samples and not real_sources:
        raise InputError(
            "the reader learns from the `text` of date, amount, name or words, and no label has any"
        )
    validation_sets = build_validation_sets(
        load_assets(data.fonts, data.handwriting, True),
        load_real_sources(data.validation_samples, partial(read_lines, initial)),
        min(_MAX_VALIDATION_CHEQUES, config.image_count // 4),
    )
    if real_sources and not data.validation_samples:
        # Other writers' ink would select the checkpoint that has learned the least from the labels.
        validation_sets = {GENERATED: validation_sets[GENERATED]}
    task = RecognitionTask(
        initial if run.initial_directory else build_recognizer(config.architecture),
        build_recognizer(config.teacher) if config.teacher else None,
        validation_sets,
        augment=is_gpu,
        compiled=config.compiled,
        freeze_batch_norm=run.initial_directory is not None,
    )
    assets = load_assets(data.fonts, data.handwriting, False)
    row_count, pass_count = (_REPLAY_CHUNK_ROWS, 3) if is_gpu else (config.batch_size, 2)
    train_task(
        task,
        RecognitionBatchBuilder(assets, row_count, real_sources, config.real_share, pass_count),
        config.schedule,
        run.directory,
        seed=config.seed,
        replay_bytes=_REPLAY_BYTES if is_gpu else 0,
        batch_size=config.batch_size,
        cuda_graph=config.compiled,
    )

    directory = run.model_directory
    export_recognizer(task.lines, directory, validation_sets[GENERATED])
    version = f"reader-{onnx_export.compute_file_digest([directory / 'lines.onnx'])}"
    calibration.write_reader_config(directory, version, run.initial_config)
    if samples := run.generate_calibration_samples():
        weights = calibration.calibrate_reader(directory, samples)
        calibration.write_reader_config(directory, version, run.initial_config | {"calibration": weights})


def _train_inspector(run: _Run) -> None:
    config, data, task = run.config, run.data, InspectionTask()
    if run.initial_directory:
        onnx_export.load_onnx_weights(task.faults, run.initial_directory / "faults.onnx")
    assets = load_assets(data.fonts, data.handwriting, False)
    generator = FaultGenerator(assets, load_real_forms(data.training_samples), config.real_share)
    train_task(
        task,
        partial(build_inspection_batch, generator, config.batch_size),
        config.schedule,
        run.directory,
        seed=config.seed,
        replay_bytes=_REPLAY_BYTES // 8 if select_device() == "cpu" else _REPLAY_BYTES,
    )
    path = run.model_directory / "faults.onnx"
    onnx_export.export_network(task.faults, inspection_config.INPUT_SIZE, path)
    write_model_config(
        run.model_directory,
        "inspector",
        version=f"inspector-{onnx_export.compute_file_digest([path])}",
        calibration=(run.initial_config or load_model_config(BUNDLED_DIRECTORY, "inspector"))["calibration"],
        constants=inspection_config.MODEL_CONSTANTS,
    )


_TRAINERS: Mapping[str, Callable[[_Run], None]] = {
    "locator": _train_locator,
    "reader": _train_reader,
    "inspector": _train_inspector,
}
