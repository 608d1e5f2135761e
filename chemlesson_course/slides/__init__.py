"""Slides with live panels, generated from the notebook of a lesson."""
