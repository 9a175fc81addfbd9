// Each game's table. A module exports:
//   board(scores)   the table's elements; `scores` is the final panel, once the game is over
//   keys()          what each key does just now; each action says whether it made a move
//   showcase()      a few cards for the first screen
//   stories()       every story so far, in a game that has them
//   legend()        its symbols: `entries` of [symbol, text], and `groups` of [text, drawings' names]
//   higherIsBetter  how its scores rank

import * as gopoo from "./gopoo.js";
import * as poopyhead from "./poopyhead.js";

export const tables = { gopoo, poopyhead };
