"""The HTTP side: a JSON API that makes every change, and pages that only show."""
