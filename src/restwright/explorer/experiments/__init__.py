"""Short, aimed sequences. Each starts where an operation is known to succeed, and changes one thing."""
