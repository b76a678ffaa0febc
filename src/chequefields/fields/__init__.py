"""Field definitions, value parsers and lookup tables."""
