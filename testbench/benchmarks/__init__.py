"""Times millrace against the fastest other programs; README.md gives the method."""
