// Each game's table. A module exports:
//   board(scores)   the table's elements; `scores` is the final panel, once the game is over
//   keys()          what each key does just now
//   showcase()      a few cards for the first screen
//   higherIsBetter  how its scores rank

import * as gopoo from "./gopoo.js";
import * as poopyhead from "./poopyhead.js";

export const tables = { gopoo, poopyhead };
