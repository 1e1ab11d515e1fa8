"""The @commands: a module for each family, each with a `commands` list."""
