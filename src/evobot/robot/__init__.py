"""What a modular robot is: parts, body, brain. Knows of no engine."""
