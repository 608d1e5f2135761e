"""Delivery of the course: JupyterLab, slides, the static site and graded assignments."""
