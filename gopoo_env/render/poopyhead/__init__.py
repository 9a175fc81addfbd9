"""How a Poopyhead table is drawn."""

# Dark enough to carry white text, in pictures and in terminals.
COLOURS = {"orange": "#d9690a", "green": "#2f8a35", "blue": "#2563cf"}
