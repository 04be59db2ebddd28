"""Assignments: their handouts, and the grading of what students hand in."""
