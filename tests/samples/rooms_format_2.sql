BEGIN TRANSACTION;
CREATE TABLE moves (
    code TEXT NOT NULL,
    step INTEGER NOT NULL,
    actions TEXT NOT NULL,
    played INTEGER NOT NULL,
    bot_seats TEXT NOT NULL,
    forced_seats TEXT NOT NULL,
    PRIMARY KEY (code, step)
) WITHOUT ROWID;
INSERT INTO "moves" VALUES('X6HJDQ',0,'[0, 0]',1,'[]','[]');
INSERT INTO "moves" VALUES('X6HJDQ',1,'[0, 0]',1,'[]','[]');
INSERT INTO "moves" VALUES('X6HJDQ',2,'[0, 0]',1,'[]','[]');
INSERT INTO "moves" VALUES('X6HJDQ',3,'[1, 1]',1,'[]','[0, 1]');
INSERT INTO "moves" VALUES('X6HJDQ',4,'[0, 0]',1,'[1]','[]');
INSERT INTO "moves" VALUES('X6HJDQ',5,'[0, 5]',1,'[1]','[]');
INSERT INTO "moves" VALUES('X6HJDQ',6,'[0, null]',0,'[]','[]');
CREATE TABLE rooms (code TEXT PRIMARY KEY, room TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "rooms" VALUES('X6HJDQ','{"game": "poopyhead", "rules": 0, "options": {"num_players": 2, "reward": "win", "illegal_action": "raise", "max_cycles": null, "rounds": 5}, "pace": "steady", "bots": "easy", "match": 1, "seats": [{"face": 0, "rank": 1, "name": "Ann", "agent": null, "token_hash": "3ba3f5f43b92602683c19aee62a20342b084dd5971ddd33808d81a328879a547"}, {"face": 1, "rank": 2, "name": "Bo", "agent": null, "token_hash": "2bc0147273c6301713e4f83eda28704209d02a44d14c0fe11dca23f161f821ac"}], "seed": "0", "previous": null}');
COMMIT;
PRAGMA user_version = 2;
