"""Programs of realistic shape, which print a line after each step of their work."""
