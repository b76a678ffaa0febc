"""The published ResNet-50 regressor, its training procedure and its study. Needs the `train` extra.

The three `*_cheque` modules are copied into every saved model directory, so they import nothing else
from this package.
"""

from chequefields.baseline.configuration_cheque import ChequeConfig
from chequefields.baseline.image_processing_cheque import ChequeImageProcessor
from chequefields.baseline.modeling_cheque import ChequeFieldRegressor

__all__ = ["ChequeConfig", "ChequeFieldRegressor", "ChequeImageProcessor"]
