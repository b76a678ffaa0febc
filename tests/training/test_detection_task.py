from functools import partial

import pytest

torch = pytest.importorskip("torch")

import onnx

from chequefields import datasets
from chequefields.detection import config, keypoints
from chequefields.errors import InputError
from chequefields.inference.model_config import BUNDLED_DIRECTORY
from chequefields.inference.onnx_model import OnnxModel
from chequefields.synthesis.dataset import GenerationConfig, generate_dataset
from chequefields.training.data import load_batches
from chequefields.training.detection_task import DetectionTask, build_detection_batch
from chequefields.training.image_pool import TrainingPool
from chequefields.training.losses import compute_keypoint_losses
from chequefields.training.onnx_export import load_onnx_weights
from chequefields.training.runs import train_task
from chequefields.training.trainer import Schedule

pytestmark = pytest.mark.train


def test_load_onnx_weights_bundled_network_matches_onnxruntime():
    network = DetectionTask().ifsc.eval()
    load_onnx_weights(network, BUNDLED_DIRECTORY / "ifsc.onnx")
    image = torch.randn(1, 1, *config.IFSC_ROI_SIZE[::-1], generator=torch.Generator().manual_seed(0))
    maps, _ = OnnxModel(BUNDLED_DIRECTORY / "ifsc.onnx", 1)(image.numpy()[0, 0])
    assert network(image)[0].detach().numpy() == pytest.approx(maps, abs=0.01)


def test_load_onnx_weights_other_names_raise(tmp_path):
    onnx.save(
        onnx.compose.add_prefix(onnx.load(BUNDLED_DIRECTORY / "ifsc.onnx"), "x."), tmp_path / "ifsc.onnx"
    )
    with pytest.raises(InputError, match=r"ifsc\.onnx has no weights named"):
        load_onnx_weights(DetectionTask().ifsc, tmp_path / "ifsc.onnx")


def test_keypoint_loss_minimum_decodes_to_targets():
    targets = torch.tensor([[[21.3, 9.8], [-3.0, 30.0]]])
    maps = torch.zeros(1, 6, 5, 7, requires_grad=True)
    optimizer = torch.optim.Adam([maps], 0.03)
    for _ in range(300):
        optimizer.zero_grad()
        sum(compute_keypoint_losses(maps, targets)).backward()
        optimizer.step()
    learned = maps.detach().numpy()[0]
    decoded = keypoints.decode_keypoints(learned, keypoints.compute_heatmaps(learned))[0]
    assert decoded == pytest.approx(targets[0].numpy(), abs=0.4)


@pytest.mark.slow
def test_detection_task_short_run_lowers_loss(tmp_path):
    list(generate_dataset(tmp_path, 12, GenerationConfig(9, ("scan",), no_cheque=0.3), 1))
    build_batch = partial(build_detection_batch, TrainingPool(datasets.load(tmp_path), [], 0))
    torch.manual_seed(0)
    task, batch = DetectionTask(), next(load_batches(build_batch, 1, 0, 0))
    initial_loss = sum(task.compute_losses(batch).values()).item()
    train_task(task, build_batch, Schedule(10), tmp_path / "run", "cpu", 0)
    assert sum(task.train().compute_losses(batch).values()).item() < 0.9 * initial_loss
