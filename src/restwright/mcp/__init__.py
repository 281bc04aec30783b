"""`restwright mcp`: one open session that a coding agent drives. `server` speaks the protocol; `desk` does the work."""
