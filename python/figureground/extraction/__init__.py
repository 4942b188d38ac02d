"""Cutting a figure out of its ground."""
