"""The published comparison of real and synthetic training data, with two more arms."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from chequefields.baseline import trainer
from chequefields.baseline.cut_paste import generate_cut_paste
from chequefields.baseline.detector import BaselineDetector, load_regressor
from chequefields.baseline.study_report import Run, load_runs, write_report
from chequefields.baseline.training_config import TrainingConfig
from chequefields.datasets import Sample, load
from chequefields.datasets.formats import jsonl
from chequefields.datasets.splits import assert_no_duplicates, remove_leaks
from chequefields.errors import InputError
from chequefields.evaluation import compare, locate_all
from chequefields.evaluation.detection_metrics import score_boxes
from chequefields.evaluation.report import BoxScores, score_prior
from chequefields.run_config import verify_run_config
from chequefields.synthesis import Assets, generate
from chequefields.synthesis.dataset import save_generated_image

if TYPE_CHECKING:
    from chequefields.detector_loading import Detector

logger = logging.getLogger(__name__)

SYNTHETIC_PER_REAL = 194 / 85
SEEDS = (42, 43, 44)
PRESETS = {"card": TrainingConfig(), "cpu": TrainingConfig(height=128, width=256)}


@dataclass(frozen=True)
class Arm:
    synthetic: str | None = None
    matched: bool = True
    """Whether it takes as many optimizer steps as the configured epochs of real and synthetic images."""
    flip: bool = True


ARMS = {
    "real": Arm(matched=False),
    "real-matched": Arm(),
    "cut-paste": Arm("cut-paste"),
    "cut-paste-no-flip": Arm("cut-paste", flip=False),
    "procedural": Arm("procedural"),
}


class Study:
    """A resumable study. Its directory keeps the finished runs and the checkpoint of an unfinished one."""

    def __init__(
        self,
        samples: Sequence[Sample],
        directory: Path,
        config: TrainingConfig,
        device: str = "cpu",
        fonts: Path | None = None,
        handwriting: Path | None = None,
        compiled: bool = False,
    ) -> None:
        """`fonts` and `handwriting` are the generator's, for the procedural arm."""
        self._samples, self._directory, self._config, self._device = samples, directory, config, device
        self._compiled = compiled
        self._train, self._val, self._test = (_get_split(samples, name) for name in ("train", "val", "test"))
        self._synthetic_count = round(SYNTHETIC_PER_REAL * len(self._train))
        assert_no_duplicates(samples)
        self._assets = Assets(fonts, handwriting)
        image_splits = sorted([sample.path.name, sample.split or ""] for sample in samples)
        assets = [path and path.name for path in (fonts, handwriting)]
        verify_run_config(
            directory / "settings.json",
            {"recipe": asdict(config), "pictures": image_splits, "assets": assets},
        )

    def run(
        self,
        arms: Sequence[str],
        seeds: Sequence[int],
        other_tests: Mapping[str, Sequence[Sample]],
        peers: Mapping[str, Detector],
    ) -> str:
        """Train and score every arm, beside the priors, `peers` and earlier runs. Returns the tables."""
        tests = {"test": self._test, **other_tests}
        references = [self._score_prior(tests, per_bank) for per_bank in (False, True)]
        references += [Run(name, _score_detector(model, tests)) for name, model in peers.items()]
        earlier = load_runs(self._config, self._directory)
        finished = {(run.arm, run.seed): run for run in earlier if run.seed is not None}

        def save_report() -> str:
            trained = sorted(finished.values(), key=lambda run: (list(ARMS).index(run.arm), run.seed))
            return write_report([*references, *trained], self._config, self._directory)

        for seed, arm in product(seeds, arms):
            if (arm, seed) not in finished or tests.keys() - finished[arm, seed].scores.keys():
                finished[arm, seed] = self._train_arm(arm, seed, tests)
                save_report()
        return save_report()

    def _score_prior(self, tests: Mapping[str, Sequence[Sample]], per_bank: bool) -> Run:
        scores = {name: score_prior(test, self._train, per_bank) for name, test in tests.items()}
        return Run("prior per bank" if per_bank else "prior", scores)

    def _train_arm(self, name: str, seed: int, tests: Mapping[str, Sequence[Sample]]) -> Run:
        logger.info("training %s with seed %d", name, seed)
        arm, directory = ARMS[name], self._directory / "runs" / f"{name}-{seed}"
        training = [*self._train, *(self._load_synthetic(arm.synthetic) if arm.synthetic else ())]
        steps = self._config.count_steps(len(self._train) + (self._synthetic_count if arm.matched else 0))
        config = replace(self._config, flip=arm.flip)
        trainer.train(
            training,
            self._val,
            directory,
            config,
            seed=seed,
            steps=steps,
            device=self._device,
            compiled=self._compiled,
        )
        record: dict[str, Any] = json.loads((directory / trainer.RECORD_FILE_NAME).read_text())
        model = load_regressor(str(directory))
        torch.nn.Module.to(model, self._device)
        scores = _score_detector(BaselineDetector(model, name), tests)
        return Run(name, scores, seed, record["steps"], record["val_iou"])

    def _load_synthetic(self, kind: str) -> list[Sample]:
        directory, count = self._directory / "data" / kind, self._synthetic_count
        if not (directory / jsonl.FILE_NAME).exists():
            generated = (
                generate_cut_paste(self._train, count, directory)
                if kind == "cut-paste"
                else _generate_procedural(count, directory, self._assets)
            )
            jsonl.write_labels(list(generated), directory)
        return remove_leaks(load(directory), self._samples)


def _get_split(samples: Sequence[Sample], name: str) -> list[Sample]:
    if selected := [sample for sample in samples if sample.split == name]:
        return selected
    raise InputError(f"the study needs train, val and test splits, and there is no {name}")


def _score_detector(model: Detector, tests: Mapping[str, Sequence[Sample]]) -> dict[str, BoxScores]:
    return {
        name: score_boxes(list(map(compare, test, locate_all(model, test), strict=True)))
        for name, test in tests.items()
    }


def _generate_procedural(count: int, directory: Path, assets: Assets) -> Iterator[Sample]:
    directory.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        sample = save_generated_image(
            generate(seed, "scan", assets), directory / f"{seed:05}.jpg", "train", "scan"
        )
        yield replace(sample, extra={"sources": []})
