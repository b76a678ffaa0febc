"""Readers and writers for each label format."""
