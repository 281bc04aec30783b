"""What a reviewer does and sees. These functions take a database session, and only `documents` sends a request."""
