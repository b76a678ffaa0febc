"""Training, export and calibration of the networks (extra `train`)."""
