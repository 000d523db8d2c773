"""Small helpers that know nothing of sports."""
