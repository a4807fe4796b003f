"""Pages. A view parses, calls one service or query, and renders."""
