"""Bundled data, simulations, and the reader for your own table."""
