"""Figures that follow their sliders."""
