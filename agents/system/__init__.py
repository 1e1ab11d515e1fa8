"""The system agents, which do in plain words what @commands do."""
