"""Drawing primitives, fonts and handwriting."""
