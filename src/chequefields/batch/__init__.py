"""Batch processing: listing files, processing their pages in parallel, and writing results in order."""
