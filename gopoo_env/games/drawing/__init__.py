"""What the games' pictures share. Each game's `picture.draw(scene, words)` makes a frame.

All but `window` need Pillow, so they are imported only once a picture is wanted.
"""
