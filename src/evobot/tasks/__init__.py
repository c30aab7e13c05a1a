"""What robots are scored for."""
