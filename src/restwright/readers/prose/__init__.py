"""What names and descriptions say about how a service behaves: its rules, filters, states and access."""
