"""The batch self-organizing map: arrays in, arrays out."""
