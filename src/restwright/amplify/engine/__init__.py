"""Amplification without a model: the engine aims requests at the gaps, and the renderers write them down."""
