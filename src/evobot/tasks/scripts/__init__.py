"""Tasks written as RoboGen's JavaScript scenarios."""
