"""RoboGen's files, translated to and from our types."""
