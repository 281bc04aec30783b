"""The review application. `web` calls `jobs` and `review`, and all three keep their state in `store`."""
