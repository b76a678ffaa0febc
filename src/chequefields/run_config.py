"""The resume guard of long-running jobs: dataset generation, training and the study."""

import json
from collections.abc import Mapping
from pathlib import Path

from chequefields.errors import InputError


def verify_run_config(path: Path, settings: Mapping[str, object]) -> None:
    """Write `settings` to `path` as JSON, or verify that they equal those already there.

    Values that JSON lacks, such as paths, are compared as strings.

    Raises:
        InputError: If `path` holds different settings. The message names the keys that differ.
    """
    serialized = json.dumps(settings, default=str)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(serialized, "utf-8")
        return
    stored, current = json.loads(path.read_bytes()), json.loads(serialized)
    if changed := sorted(key for key in stored | current if stored.get(key) != current.get(key)):
        raise InputError(
            f"{path.parent} holds a run with other settings ({', '.join(changed)}); choose another directory"
        )
