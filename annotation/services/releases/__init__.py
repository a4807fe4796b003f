"""Releases: `starting` asks for one, `rehearsing` tries it, `freezing` makes it. Then exports and retraction."""
