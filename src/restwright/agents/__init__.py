"""Everything that talks to a language model. `gateway` is the one door; `source` joins the agents to a run."""
