"""Relations between the reads of one list. They need no record of our own, but are sharper with some."""
