"""Build the course as a static site: `chemlesson site DIRECTORY`."""
