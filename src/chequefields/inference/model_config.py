"""Model directories and the JSON configuration of each component in them."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chequefields.errors import InputError

BUNDLED_DIRECTORY = Path(__file__).parents[1] / "models"
MODEL_FORMAT = 2


def resolve_model_directory(component: str, model_directory: Path | None) -> Path:
    """Return `model_directory` if it holds `<component>.json`, and otherwise the bundled directory."""
    if model_directory and (model_directory / f"{component}.json").is_file():
        return model_directory
    return BUNDLED_DIRECTORY


def load_model_config(directory: Path, component: str, constants: Mapping[str, Any] = {}) -> dict[str, Any]:
    """Load `<component>.json` from `directory`.

    Args:
        directory: A model directory.
        component: "locator" or "reader".
        constants: JSON values that the weights depend on, such as the class order. Each must equal the
            value that the file stores under `constants`, if it stores one.

    Raises:
        InputError: The file is unreadable, has an unknown format, or was trained with other constants.
    """
    path = directory / f"{component}.json"
    try:
        config = dict(json.loads(path.read_bytes()))
        if config.get("format") == 1:
            config = _migrate_format_1(config, component)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a model configuration: {error}") from error
    if config.get("format") != MODEL_FORMAT:
        raise InputError(
            f"{path} is in model format {config.get('format')}; this release opens {MODEL_FORMAT}"
        )
    for name, expected in json.loads(json.dumps(constants)).items():
        if (stored := config.get("constants", {}).get(name, expected)) != expected:
            raise InputError(f"{path} was trained with {name}={stored!r}; this release uses {expected!r}")
    return config


def write_model_config(directory: Path, component: str, **entries: object) -> None:
    """Write `<component>.json` in the current format."""
    text = json.dumps({"format": MODEL_FORMAT, **entries}, indent=1)
    (directory / f"{component}.json").write_text(text + "\n", "utf-8")


def _migrate_format_1(config: dict[str, Any], component: str) -> dict[str, Any]:
    """A format 1 reader has a slope and a bias for each field, fitted with a second crop of every number."""
    if component != "reader":
        return config | {"format": 2}
    weights = {key: {"log_odds": slope, "bias": bias} for key, (slope, bias) in config["calibration"].items()}
    return config | {"format": 2, "calibration": weights, "recrop_threshold": 1.01}


def compute_digest(value: object) -> str:
    """Return an 8-digit checksum of a JSON value, for use in a model version."""
    return f"{zlib.crc32(json.dumps(value, sort_keys=True).encode()):08x}"
