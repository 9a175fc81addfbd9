BEGIN TRANSACTION;
CREATE TABLE moves (
    code TEXT NOT NULL,
    step INTEGER NOT NULL,
    actions TEXT NOT NULL,
    played INTEGER NOT NULL,
    PRIMARY KEY (code, step)
) WITHOUT ROWID;
INSERT INTO "moves" VALUES('CTRC4X',0,'[5]',1);
INSERT INTO "moves" VALUES('CTRC4X',1,'[5]',1);
INSERT INTO "moves" VALUES('CTRC4X',2,'[20]',1);
INSERT INTO "moves" VALUES('CTRC4X',3,'[0]',1);
INSERT INTO "moves" VALUES('CTRC4X',4,'[10]',1);
INSERT INTO "moves" VALUES('CTRC4X',5,'[20]',1);
INSERT INTO "moves" VALUES('CTRC4X',6,'[0]',1);
INSERT INTO "moves" VALUES('CTRC4X',7,'[10]',1);
INSERT INTO "moves" VALUES('CTRC4X',8,'[20]',1);
INSERT INTO "moves" VALUES('CTRC4X',9,'[0]',1);
INSERT INTO "moves" VALUES('CTRC4X',10,'[4]',1);
INSERT INTO "moves" VALUES('CTRC4X',11,'[10]',1);
INSERT INTO "moves" VALUES('CTRC4X',12,'[2]',1);
INSERT INTO "moves" VALUES('CTRC4X',13,'[16]',1);
INSERT INTO "moves" VALUES('CTRC4X',14,'[0]',1);
INSERT INTO "moves" VALUES('CTRC4X',15,'[9]',1);
INSERT INTO "moves" VALUES('CTRC4X',16,'[2]',1);
INSERT INTO "moves" VALUES('CTRC4X',17,'[16]',1);
INSERT INTO "moves" VALUES('CTRC4X',18,'[0]',1);
INSERT INTO "moves" VALUES('CTRC4X',19,'[7]',1);
INSERT INTO "moves" VALUES('R4K36W',0,'[0, 1, 0]',1);
INSERT INTO "moves" VALUES('R4K36W',1,'[6, 6, 5]',1);
INSERT INTO "moves" VALUES('R4K36W',2,'[0, 7, 7]',1);
INSERT INTO "moves" VALUES('R4K36W',3,'[11, 12, 11]',1);
INSERT INTO "moves" VALUES('R4K36W',4,'[0, 2, 2]',1);
INSERT INTO "moves" VALUES('R4K36W',5,'[4, 6, 6]',1);
INSERT INTO "moves" VALUES('R4K36W',6,'[8, 7, 13]',1);
INSERT INTO "moves" VALUES('R4K36W',7,'[10, 10, 10]',1);
INSERT INTO "moves" VALUES('R4K36W',8,'[0, 13, 0]',1);
INSERT INTO "moves" VALUES('R4K36W',9,'[2, 0, 3]',1);
INSERT INTO "moves" VALUES('R4K36W',10,'[4, 4, 13]',1);
INSERT INTO "moves" VALUES('R4K36W',11,'[9, 8, 0]',1);
INSERT INTO "moves" VALUES('R4K36W',12,'[10, 12, 12]',1);
INSERT INTO "moves" VALUES('R4K36W',13,'[3, 13, 3]',1);
INSERT INTO "moves" VALUES('R4K36W',14,'[4, 0, 5]',1);
INSERT INTO "moves" VALUES('R4K36W',15,'[9, 7, 0]',1);
INSERT INTO "moves" VALUES('R4K36W',16,'[11, 11, 11]',1);
INSERT INTO "moves" VALUES('R4K36W',17,'[1, 0, 0]',1);
INSERT INTO "moves" VALUES('R4K36W',18,'[13, 0, 5]',1);
INSERT INTO "moves" VALUES('R4K36W',19,'[0, 7, 9]',1);
INSERT INTO "moves" VALUES('R4K36W',20,'[13, null, null]',0);
CREATE TABLE rooms (code TEXT PRIMARY KEY, room TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "rooms" VALUES('CTRC4X','{"game": "gopoo", "rules": 0, "options": {"num_players": 3, "reward": "win", "illegal_action": "raise", "max_cycles": 1000, "deck": {"person": [4, 3, 2, 1, 1], "size": [4, 3, 2, 1, 1], "color": [3, 3, 2, 1, 1], "consistency": [3, 3, 2, 1, 1], "smell": [3, 3, 2, 1, 1], "diarrhea": [0, 4, 3, 2, 2]}, "repeat_asks": false, "ending": "last_draw", "memory": true}, "seats": [{"face": 0, "rank": 1, "name": "\u5c0f\u660e", "agent": null, "token_hash": "90c169b2ba775aa946b77acbc91a8b99b06a0a037b3cbee376ce7d590c35c6aa"}, {"face": 1, "rank": 2, "name": null, "agent": "normal", "token_hash": null}, {"face": 2, "rank": 3, "name": null, "agent": "normal", "token_hash": null}], "match": 1, "seed": "2106756084510084453"}');
INSERT INTO "rooms" VALUES('R4K36W','{"game": "poopyhead", "rules": 0, "options": {"num_players": 3, "reward": "win", "illegal_action": "raise", "max_cycles": null, "rounds": 5}, "seats": [{"face": 0, "rank": 1, "name": "\u5c0f\u660e", "agent": null, "token_hash": "9b50b14741e5e747933699b9e5aee573c7ef2eaafc664034e8e49fb2f1bde3de"}, {"face": 1, "rank": 2, "name": null, "agent": "normal", "token_hash": null}, {"face": 2, "rank": 3, "name": null, "agent": "normal", "token_hash": null}], "match": 1, "seed": "12168192549688176735"}');
COMMIT;
PRAGMA user_version = 1;
