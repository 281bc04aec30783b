"""The JSON API under /api, a file a resource."""
