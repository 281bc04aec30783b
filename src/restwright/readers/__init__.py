"""Pure functions from names, schemas, prose, refusals and traffic to proposed facts, the likeliest first.

Every word list and phrase pattern lives here. A reading only orders candidates; an experiment decides.
"""
