"""Pictures of plain arrays, made with Pillow and NumPy alone."""
