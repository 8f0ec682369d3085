"""Animated portraits with known events: stand-ins for real footage, never evidence about it."""
