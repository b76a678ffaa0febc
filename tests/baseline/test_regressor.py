import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

pytest.importorskip("transformers")

import torch
from safetensors.torch import save_file
from torchvision.transforms.v2 import InterpolationMode, functional

from chequefields.baseline import ChequeConfig, ChequeFieldRegressor, ChequeImageProcessor, trainer
from chequefields.baseline.augmentation import AugmentationParams, augment_images, transform_boxes
from chequefields.baseline.cut_paste import generate_cut_paste
from chequefields.baseline.detector import load_regressor
from chequefields.baseline.study_report import Run, load_runs, write_report
from chequefields.baseline.training_config import TrainingConfig, compute_weighted_loss
from chequefields.datasets.splits import remove_leaks
from chequefields.detector_loading import load_detector
from chequefields.errors import InputError
from chequefields.evaluation import compare, evaluate, locate_all
from chequefields.geometry import compute_bounding_box

pytestmark = pytest.mark.train
TINY = TrainingConfig(height=32, width=64, backbone=None)


@pytest.fixture(scope="module")
def model():
    return ChequeFieldRegressor(ChequeConfig())


def test_regressor_has_published_parameter_count(model):
    assert sum(parameter.numel() for parameter in model.parameters()) == 24_963_160


def test_freeze_backbone_stops_gradients_and_statistics(model):
    model.train()
    for frozen in True, False:
        model.freeze_backbone(frozen)
        before = model.backbone.bn1.running_mean.clone()
        model(torch.rand(2, 3, 32, 64)).boxes.sum().backward()
        assert torch.equal(before, model.backbone.bn1.running_mean) == frozen
        assert (model.backbone.conv1.weight.grad is None) == frozen
        assert model.projections.layer3[0].weight.grad is not None


def test_learning_rate_is_constant_then_cosine():
    steps = TrainingConfig().count_steps(4)
    rates = [TrainingConfig().get_learning_rate(step, steps) for step in range(steps)]
    assert steps == 150 and rates[:16] == [1e-4] * 15 + [1e-5]
    assert rates[15 + 45] == pytest.approx(0.75e-5) and rates[-1] < 1e-8


@pytest.mark.parametrize(("field", "weight"), list(enumerate([1, 1, 2, 1, 1.5, 1])))
def test_weighted_loss_weights_fields_and_ignores_absent(field, weight):
    boxes, targets = torch.zeros(1, 6, 4, requires_grad=True), torch.zeros(1, 6, 4)
    targets[0, field], targets[0, field - 1] = 0.5, math.nan
    loss = compute_weighted_loss(boxes, targets)
    loss.backward()
    assert loss.item() == pytest.approx(weight * 0.125 / 6) and boxes.grad.isfinite().all()


@pytest.mark.parametrize("flip", [True, False])
def test_transform_boxes_follows_augmented_image(flip):
    pixels, scale = torch.full((3, 100, 200), 255, dtype=torch.uint8), torch.tensor([200, 100] * 2)
    pixels[:, 20:40, 30:80] = 0
    boxes, flips = torch.tensor([[30, 20, 80, 40], [math.nan] * 4]) / scale, 0
    torch.manual_seed(0)
    params = AugmentationParams.sample(12, 2, flip)
    images = augment_images(pixels.expand(12, -1, -1, -1), params)
    for changed, moved in zip(images, transform_boxes(boxes.expand(12, -1, -1), params), strict=True):
        ys, xs = torch.nonzero(changed[0] < 128).T
        ink = torch.stack([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])
        assert (moved[0] * scale - ink).abs().max() < 2 and moved[1].isnan().all()
        flips += bool(ink[0] > 100)
    assert bool(flips) == flip


def test_augment_images_matches_torchvision():
    torch.manual_seed(0)
    pixels, params = (
        torch.randint(256, (12, 3, 20, 40), dtype=torch.uint8),
        AugmentationParams.sample(12, 2, True),
    )
    for image, changed, inverse_transforms, *factors in zip(
        pixels, augment_images(pixels, params), *params, strict=True
    ):
        brightness, contrast, saturation, blur = map(float, factors)
        angle, scale = (
            math.atan2(-inverse_transforms[1, 0] / 2, inverse_transforms[1, 1]),
            inverse_transforms.det().abs().item() ** -0.5,
        )
        assert abs(math.degrees(angle)) <= 5 and 0.9 <= scale <= 1.1
        image = image.flip(2) if inverse_transforms.det() < 0 else image
        image = functional.affine(
            image / 255, math.degrees(angle), [0, 0], scale, [0], InterpolationMode.BILINEAR, fill=1
        )
        image = functional.adjust_contrast(functional.adjust_brightness(image, brightness), contrast)
        image = functional.adjust_saturation(image, saturation)
        if blur:
            image = functional.gaussian_blur(image, 3, (-2 * math.log(blur / (1 - 2 * blur))) ** -0.5)
        # torchvision fades twice into the fill, so the image's rim differs.
        assert (changed - 255 * image)[:, 5:-5, 5:-5].abs().max() < 2


def test_postprocess_boxes_returns_pixels():
    processor = ChequeImageProcessor()
    assert processor(images=Image.new("L", (30, 20)))["pixel_values"].shape == (1, 3, 512, 1024)
    (boxes,) = processor.postprocess_boxes(torch.full((1, 6, 4), 0.5), target_sizes=[(200, 100)])
    assert boxes["date"] == [100, 50, 100, 50]


def test_cut_paste_records_every_source(samples, tmp_path):
    generated = list(generate_cut_paste(samples, 8, tmp_path / "generated"))
    for sample in generated:
        left, top, right, bottom = compute_bounding_box(sample.cheques[0].fields["sign"].quad)
        red, green, _ = Image.open(sample.path).getpixel(((left + right) // 2, (top + bottom) // 2))
        donor = samples[round(green / 15)]
        assert abs(red - 120) < 8 and donor.bank == sample.bank and donor.path.name in sample.extra["sources"]
        assert donor.cheques[0].fields["sign"] == sample.cheques[0].fields["sign"]
    assert len(remove_leaks(generated, samples)) < len(generated)


@pytest.mark.slow
def test_train_short_run_reduces_error_and_saves_model(samples, tmp_path):
    config = replace(TINY, frozen_share=0.95, frozen_rate=2e-4, flip=False, batch_size=2)
    trainer.train(samples[:8] * 3, samples[8:9], tmp_path / "model", config, steps=30)
    pages = locate_all(load_detector(tmp_path / "model", None), samples[10:])
    # An untrained model puts every edge near the middle, which is an error of about 0.28.
    assert evaluate(list(map(compare, samples[10:], pages, strict=True))).boxes["six"].mae.value < 0.14
    assert [path.name for path in (tmp_path / "model").glob("*.safetensors")] == ["model.safetensors"]


def test_load_regressor_untrusted_code_is_not_run(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"auto_map": {"AutoModel": "remote.Model"}}))
    (tmp_path / "remote.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    save_file({"their_name": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match=r"named differently.*--trust-remote-code"):
        load_regressor(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_load_regressor_bfloat16_weights_run(tmp_path):
    ChequeFieldRegressor(ChequeConfig()).bfloat16().save_pretrained(tmp_path)
    loaded = load_regressor(str(tmp_path), trust_remote_code=True)
    assert loaded(torch.rand(1, 3, 32, 64)).boxes.shape == (1, 6, 4)


def test_write_report_gives_deviation_and_best_val_seed(samples, build_perfect_page, tmp_path):
    good, bad = (
        {"test": evaluate([compare(samples[0], page)]).boxes}
        for page in (build_perfect_page(samples[0]), None)
    )
    text = write_report([Run("real", good, 42, 10, 0.5), Run("real", bad, 43, 10, 0.6)], TINY, tmp_path)
    row = next(line for line in text.splitlines() if line.startswith("| real"))
    cells = [cell.strip() for cell in row.strip("|").split("|")]
    assert cells[3] == "0.500 ± 0.707" and cells[-2:] == ["43", "0.000"]


@pytest.mark.parametrize("name", ["study", "study/full-size"])
def test_load_runs_published_results_reproduce_tables(name, tmp_path):
    directory = Path(__file__).parents[2] / "docs" / name
    config = TrainingConfig(**json.loads((directory / "results.json").read_bytes())["recipe"])
    tables = write_report(load_runs(config, directory), config, tmp_path)
    assert tables == (directory / "results.md").read_text("utf-8")
