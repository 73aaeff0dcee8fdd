"""The command with which tests start Java."""

JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
"""A test's process ends before the optimising compiler or a parallel collector could repay its cost."""
