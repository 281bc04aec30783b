"""What is checked at every step. A judge compares what was seen, and needs no idea of what an operation is for."""
