"""A bicycle hire, as many tiny services. Each has a few switchable faults."""
