"""Graded assignments: a simulated study for each student, the key, and the grading."""
