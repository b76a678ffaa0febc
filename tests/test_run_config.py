from pathlib import Path

import pytest

from chequefields.errors import InputError
from chequefields.run_config import verify_run_config


def test_verify_run_config_accepts_equal_settings_and_names_changed_keys(tmp_path):
    path, settings = tmp_path / "run/run.json", {"seed": 1, "sizes": (1, 2), "fonts": Path("fonts")}
    verify_run_config(path, settings)
    verify_run_config(path, dict(reversed(settings.items())))
    with pytest.raises(InputError, match=r"other settings \(seed, steps\)"):
        verify_run_config(path, settings | {"seed": 2, "steps": 5})
    verify_run_config(path, settings)
