"""Cheques with faults and hard negatives, and a mask for each layer, to train the inspection network."""
