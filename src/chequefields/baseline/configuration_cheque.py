"""The regressor's settings. The defaults are the published ones."""

from transformers import PreTrainedConfig


class ChequeConfig(PreTrainedConfig):
    model_type = "cheque_field_regressor"
    _auto_class = "AutoConfig"

    img_height: int = 512
    img_width: int = 1024
    image_mean: tuple[float, ...] | list[float] = (0.485, 0.456, 0.406)
    image_std: tuple[float, ...] | list[float] = (0.229, 0.224, 0.225)
    field_names: tuple[str, ...] | list[str] = ("date", "amount", "ifsc", "acno", "sign", "name")
    projection_channels: int = 128
    pool_rows: int = 4
    pool_columns: int = 2
    hidden_size: int = 512
    dropout: float = 0.3
