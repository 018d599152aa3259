"""What makes two runs the same: their options, the code that they ran, and its packages."""
