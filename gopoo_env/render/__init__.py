"""The drawing tools, and each game's art, picture and terminal view."""
