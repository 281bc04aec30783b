"""Measuring restwright on real services, beside its peer, and at scale. Run the modules from the checkout's root."""
