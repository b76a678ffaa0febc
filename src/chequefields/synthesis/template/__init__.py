"""The regions of a generated cheque."""
