"""Examines a Python that is the student's own, and plans how to mend it."""
