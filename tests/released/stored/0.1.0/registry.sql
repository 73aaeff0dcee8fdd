PRAGMA application_id = 1128756082;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE contexts (context TEXT PRIMARY KEY, last_id INTEGER NOT NULL, listed INTEGER NOT NULL);
INSERT INTO "contexts" VALUES('.',6,1);
INSERT INTO "contexts" VALUES('.eu',1,1);
CREATE TABLE links (
            target_context TEXT NOT NULL, target_name TEXT NOT NULL, target_version INTEGER NOT NULL,
            context TEXT NOT NULL, id INTEGER NOT NULL,
            PRIMARY KEY (target_context, target_name, target_version, context, id)) WITHOUT ROWID;
INSERT INTO "links" VALUES('.','orders',1,'.',4);
CREATE TABLE schemas (
            context TEXT NOT NULL, id INTEGER NOT NULL, guid TEXT NOT NULL, type TEXT NOT NULL,
            fingerprint BLOB NOT NULL, refs TEXT NOT NULL, metadata TEXT NOT NULL, rule_set TEXT NOT NULL,
            text TEXT NOT NULL,
            PRIMARY KEY (context, id));
INSERT INTO "schemas" VALUES('.',1,'9b235c05-d943-fba0-6e03-80a22d79a07e','AVRO',X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138','[]','{}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}]}');
INSERT INTO "schemas" VALUES('.',2,'ea795eae-a485-8b9c-6c67-2c61db99120c','AVRO',X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B','[]','{}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}, {"name": "note", "type": ["null", "string"], "default": null}]}');
INSERT INTO "schemas" VALUES('.',3,'e11e371b-79be-6ff8-6a8a-ea59f739a7e2','AVRO',X'B6C2A4BE0C3A819C4ADED9374508986CBDE9A63680A7F0479212919A1A442A29','[]','{}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fax", "type": ["null", "string"], "default": null, "x-deprecated": {"remove_after": "2027-04-24"}}]}');
INSERT INTO "schemas" VALUES('.eu',1,'1e26c99b-ee1b-1804-c6af-d6d64690fd89','JSON',X'60B044FFAFF0DE27D400ED737874089BCB9694C099A884278E7BEAA309E0C849','[]','{}','{}','{"type": "object", "title": "Zo\u00eb''s"}');
INSERT INTO "schemas" VALUES('.',4,'498e149f-04a1-6878-1d17-a38edad0cce1','AVRO',X'0AEBFB28E5BBFDBF0BD5827DA37A78357C0317033D70CE1EAEA3C14A908F69A7','[{"name": "Order", "subject": "orders", "version": 1}]','{}','{}','{"type": "record", "name": "Holder", "fields": [{"name": "order", "type": "Order"}]}');
INSERT INTO "schemas" VALUES('.',5,'2fd40d5e-eafd-8236-4332-a5b495202aca','AVRO',X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138','[]','{"properties": {"owner": "sales"}}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}]}');
INSERT INTO "schemas" VALUES('.',6,'d29d694c-06f9-6795-5d32-da1d8ee99591','AVRO',X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B','[]','{"properties": {"owner": "sales"}}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}, {"name": "note", "type": ["null", "string"], "default": null}]}');
CREATE TABLE settings (
            context TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL,
            PRIMARY KEY (context, name, kind)) WITHOUT ROWID;
INSERT INTO "settings" VALUES('.','notices','mode','READONLY');
INSERT INTO "settings" VALUES('.','orders','config','{"compatibility": "FULL"}');
CREATE TABLE versions (
            context TEXT NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL,
            id INTEGER NOT NULL, fingerprint BLOB NOT NULL, deleted INTEGER NOT NULL,
            PRIMARY KEY (context, name, version)) WITHOUT ROWID;
INSERT INTO "versions" VALUES('.','certified',1,2,X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B',0);
INSERT INTO "versions" VALUES('.','gone',2,6,X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B',1);
INSERT INTO "versions" VALUES('.','gone',1,5,X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138',0);
INSERT INTO "versions" VALUES('.','held',1,1,X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138',0);
INSERT INTO "versions" VALUES('.','holders',1,4,X'0AEBFB28E5BBFDBF0BD5827DA37A78357C0317033D70CE1EAEA3C14A908F69A7',0);
INSERT INTO "versions" VALUES('.','notices',1,3,X'B6C2A4BE0C3A819C4ADED9374508986CBDE9A63680A7F0479212919A1A442A29',0);
INSERT INTO "versions" VALUES('.','orders',2,2,X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B',0);
INSERT INTO "versions" VALUES('.','orders',1,1,X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138',0);
INSERT INTO "versions" VALUES('.eu','events',1,1,X'60B044FFAFF0DE27D400ED737874089BCB9694C099A884278E7BEAA309E0C849',0);
CREATE INDEX schemas_by_guid ON schemas (guid, context, id);
CREATE INDEX versions_by_id ON versions (context, id, name, version, deleted);
CREATE INDEX versions_by_text ON versions (context, name, fingerprint, version, id, deleted);
CREATE INDEX links_by_source ON links (context, id);
COMMIT;
