"""Training. The only code that imports torch; it needs the `train` extra."""
