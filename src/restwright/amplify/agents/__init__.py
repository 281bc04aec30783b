"""Amplification by a language model, which writes tests in the suite's own style."""
