"""Whether a robot keeps its score in a world that is a little different, as a real one is."""
