"""Spatial templates: where an object is, given a triplet of words and the subject's box."""
