"""Tasks for wheeled robots in an arena."""
