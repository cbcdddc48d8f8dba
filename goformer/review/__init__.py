"""For players: reviews of games, counts, predicted territory, and pictures."""
