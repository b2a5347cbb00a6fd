"""Course files, bundles, reports and the teacher's table."""
