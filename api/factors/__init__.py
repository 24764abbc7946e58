"""Characteristic and design equations: a model times a factor that tests calibrate."""
