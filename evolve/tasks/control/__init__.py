"""Tasks in which a controller drives something: a robot, an environment, a classifier."""
