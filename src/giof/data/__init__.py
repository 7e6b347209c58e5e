"""Readings, sensors, geometry, splits and masks. No models, and no torch."""
