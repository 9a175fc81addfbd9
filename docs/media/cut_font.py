"""Cuts the pictures' font down to the letters that the games use. Run it after adding words.

    python docs/media/cut_font.py /usr/share/fonts/opentype/noto/NotoSansCJK-Bold.ttc

That file is in Debian's fonts-noto-cjk. It needs fontTools, which comes with matplotlib.
"""

import sys

from fontTools import subset
from fontTools.ttLib import TTFont

from gopoo_env.games import GAMES, set_up
from gopoo_env.games.text.wording import Words
from gopoo_env.render.canvas import FONT

SIMPLIFIED_CHINESE = 2  # its place in the collection

letters = {chr(code) for code in (*range(0x20, 0x7F), *range(0xA0, 0x100))} | {"…"}
for game in GAMES:
    for key, translations in Words.for_setup(set_up(game)).phrases.items():
        letters.update(*(translations if key != "rules" else ()))

font = TTFont(sys.argv[1], fontNumber=SIMPLIFIED_CHINESE, recalcTimestamp=False)
options = subset.Options(layout_features=[], hinting=False, name_IDs=["*"], notdef_outline=True)
cutter = subset.Subsetter(options)
cutter.populate(text="".join(letters))
cutter.subset(font)
font.save(FONT)
print(f"{FONT}: {len(letters)} letters, {FONT.stat().st_size:,} bytes")
