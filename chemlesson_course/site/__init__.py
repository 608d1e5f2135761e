"""Build the course as a static site: `python start.py site DIRECTORY`."""
