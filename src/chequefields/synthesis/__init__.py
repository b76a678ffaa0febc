"""A seeded generator of synthetic cheque images with exact labels."""

from chequefields.synthesis.generator import Capture, GeneratedImage, generate
from chequefields.synthesis.rendering.assets import Assets, load_assets

__all__ = ["Assets", "Capture", "GeneratedImage", "generate", "load_assets"]
