"""The files that RoboGen's evolver and viewer leave behind."""
