"""How a Go Poo! table is drawn."""

# Dark enough to carry white text, in pictures and in terminals.
COLOURS = {
    "person": "#2f6fd0",
    "size": "#c9620a",
    "color": "#9b45c4",
    "consistency": "#0d8484",
    "smell": "#52851a",
    "diarrhea": "#b3261e",
}
