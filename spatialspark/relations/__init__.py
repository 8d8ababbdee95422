"""Annotation files to one table of (subject, relation, object) rows with boxes, and its splits."""
