PRAGMA application_id = 1128756082;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE contexts (context TEXT PRIMARY KEY, last_id INTEGER NOT NULL, listed INTEGER NOT NULL);
INSERT INTO "contexts" VALUES('.',8,1);
INSERT INTO "contexts" VALUES('.eu',1,1);
CREATE TABLE links (
            target_context TEXT NOT NULL, target_name TEXT NOT NULL, target_version INTEGER NOT NULL,
            context TEXT NOT NULL, id INTEGER NOT NULL,
            PRIMARY KEY (target_context, target_name, target_version, context, id)) WITHOUT ROWID;
INSERT INTO "links" VALUES('.','orders',1,'.',6);
CREATE TABLE lookup_keys (
            context TEXT NOT NULL, id INTEGER NOT NULL, key BLOB, from_format_1 INTEGER NOT NULL,
            PRIMARY KEY (context, id)) WITHOUT ROWID;
INSERT INTO "lookup_keys" VALUES('.',1,X'0B1E5BE1471D6ABC6B5D08AAAB47F1DA5775FF215D7170E3608EDBFF9F071E34',0);
INSERT INTO "lookup_keys" VALUES('.',2,X'E2398DF9F04E7432AE4B9189722FBE21304EE1F96CA14FA5856D70F9E4A4DBD7',0);
INSERT INTO "lookup_keys" VALUES('.',3,X'05491E34997A815D120BEB2036F95F27C528AD588288911F61EF2398BC0C937E',0);
INSERT INTO "lookup_keys" VALUES('.',4,X'618433F224BE3BF49FAB8783931D86AD049E4CA78EB6715DE329BA56A6CF82B1',0);
INSERT INTO "lookup_keys" VALUES('.',5,X'D18CE32F7D75EF8E4BED0E0999AF94CF0F2114DE17DC68ABFB1E1FD49662417B',0);
INSERT INTO "lookup_keys" VALUES('.',6,X'9EB99ED96B622369D84941E19FEA5B4AFF3028D98B0F6DC2F64F0948BC0D840F',0);
INSERT INTO "lookup_keys" VALUES('.',7,X'0B1E5BE1471D6ABC6B5D08AAAB47F1DA5775FF215D7170E3608EDBFF9F071E34',0);
INSERT INTO "lookup_keys" VALUES('.',8,X'E2398DF9F04E7432AE4B9189722FBE21304EE1F96CA14FA5856D70F9E4A4DBD7',0);
INSERT INTO "lookup_keys" VALUES('.eu',1,X'60B044FFAFF0DE27D400ED737874089BCB9694C099A884278E7BEAA309E0C849',0);
CREATE TABLE schemas (
            context TEXT NOT NULL, id INTEGER NOT NULL, guid TEXT NOT NULL, type TEXT NOT NULL,
            fingerprint BLOB NOT NULL, refs TEXT NOT NULL, metadata TEXT NOT NULL, rule_set TEXT NOT NULL,
            text TEXT NOT NULL,
            PRIMARY KEY (context, id));
INSERT INTO "schemas" VALUES('.',1,'9b235c05-d943-fba0-6e03-80a22d79a07e','AVRO',X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138','[]','{}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}]}');
INSERT INTO "schemas" VALUES('.',2,'ea795eae-a485-8b9c-6c67-2c61db99120c','AVRO',X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B','[]','{}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}, {"name": "note", "type": ["null", "string"], "default": null}]}');
INSERT INTO "schemas" VALUES('.',3,'31569259-a44f-504d-f2bb-52923e7ac203','AVRO',X'59196E06DD91A3745E907D68315735053B67F554B30D2F0E0078B05BB588FF5D','[]','{}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fax", "type": ["null", "string"], "default": null, "x-deprecated": {"remove_after": "2027-04-30"}}]}');
INSERT INTO "schemas" VALUES('.eu',1,'1e26c99b-ee1b-1804-c6af-d6d64690fd89','JSON',X'60B044FFAFF0DE27D400ED737874089BCB9694C099A884278E7BEAA309E0C849','[]','{}','{}','{"type": "object", "title": "Zo\u00eb''s"}');
INSERT INTO "schemas" VALUES('.',4,'6527b904-bb7b-db98-9092-f3efc46c7351','PROTOBUF',X'0D94FBF339D98972CC7DCC3397C9A66D5F7A84945D19BE963FEB4C57E72C61CA','[]','{}','{}','syntax = "proto3";
package shop;

message Parcel {
  string id = 1;
  int32 weight = 2;
}
');
INSERT INTO "schemas" VALUES('.',5,'2ae9731b-da71-4c89-2c67-f400ee11b6cf','PROTOBUF',X'166A0CB128EDAD962635BE81E9CB5DA681621965428307542C7FC9D8DCFB6F31','[]','{}','{}','syntax = "proto3";
package shop;

message Parcel {
  string id = 1;
  int32 weight = 2;
  string note = 3;
}
');
INSERT INTO "schemas" VALUES('.',6,'498e149f-04a1-6878-1d17-a38edad0cce1','AVRO',X'0AEBFB28E5BBFDBF0BD5827DA37A78357C0317033D70CE1EAEA3C14A908F69A7','[{"name": "Order", "subject": "orders", "version": 1}]','{}','{}','{"type": "record", "name": "Holder", "fields": [{"name": "order", "type": "Order"}]}');
INSERT INTO "schemas" VALUES('.',7,'2fd40d5e-eafd-8236-4332-a5b495202aca','AVRO',X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138','[]','{"properties": {"owner": "sales"}}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}]}');
INSERT INTO "schemas" VALUES('.',8,'d29d694c-06f9-6795-5d32-da1d8ee99591','AVRO',X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B','[]','{"properties": {"owner": "sales"}}','{}','{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}, {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}, {"name": "note", "type": ["null", "string"], "default": null}]}');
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
INSERT INTO "versions" VALUES('.','gone',2,8,X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B',1);
INSERT INTO "versions" VALUES('.','gone',1,7,X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138',0);
INSERT INTO "versions" VALUES('.','held',1,1,X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138',0);
INSERT INTO "versions" VALUES('.','holders',1,6,X'0AEBFB28E5BBFDBF0BD5827DA37A78357C0317033D70CE1EAEA3C14A908F69A7',0);
INSERT INTO "versions" VALUES('.','notices',1,3,X'59196E06DD91A3745E907D68315735053B67F554B30D2F0E0078B05BB588FF5D',0);
INSERT INTO "versions" VALUES('.','orders',2,2,X'D6228853946030492E3C4B0A1474DCCD080135655A2E4BD6DABCEE555604253B',0);
INSERT INTO "versions" VALUES('.','orders',1,1,X'FA438021E2976FDB1F571398A284996B5029CEE1E5AAB5BFC985A6C82C3F8138',0);
INSERT INTO "versions" VALUES('.','parcels',1,4,X'0D94FBF339D98972CC7DCC3397C9A66D5F7A84945D19BE963FEB4C57E72C61CA',0);
INSERT INTO "versions" VALUES('.','parcels',2,5,X'166A0CB128EDAD962635BE81E9CB5DA681621965428307542C7FC9D8DCFB6F31',0);
INSERT INTO "versions" VALUES('.eu','events',1,1,X'60B044FFAFF0DE27D400ED737874089BCB9694C099A884278E7BEAA309E0C849',0);
CREATE INDEX schemas_by_guid ON schemas (guid, context, id);
CREATE INDEX versions_by_id ON versions (context, id, name, version, deleted);
CREATE INDEX versions_by_text ON versions (context, name, fingerprint, version, id, deleted);
CREATE INDEX links_by_source ON links (context, id);
CREATE INDEX lookup_keys_by_key ON lookup_keys (key, context, id);
COMMIT;
