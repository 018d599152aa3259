"""Code that several studies share. No study imports another."""
