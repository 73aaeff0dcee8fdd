PRAGMA application_id = 0;
PRAGMA user_version = 0;
BEGIN TRANSACTION;
CREATE TABLE approvals (
	id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	request TEXT NOT NULL, 
	binding TEXT NOT NULL, 
	status TEXT NOT NULL, 
	requested_by TEXT NOT NULL, 
	owner TEXT, 
	against BIGINT, 
	message TEXT NOT NULL, 
	verdict TEXT, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	decided_by TEXT, 
	decided_at DOUBLE, 
	reason TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('a938948e045b1d0f','held','register','d8c04d89db6f9b09ed75b26a17b4f14482234f9b4cc8b6570fcf873987922ef3','1e581ca59adee536d5691e5b83635442dcd090d1a229e8b27b5b412615a37e6a','approved','[]','shop',1,'Compatgate holds for approval this schema for "held" (BACKWARD, latest version 1.0.0).
- fee: version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "0.1234"
  Fix: Keep the scale. For another scale, add a new optional field and deprecate this one.','{"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "decimal(9, 2) becomes decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field and deprecate this one.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}]}',1.79819281150116038327e+09,1.79879761150116038322e+09,'COMPATGATE_ADMIN_TOKEN',1.79819281151447916034e+09,'agreed with the consumers');
INSERT INTO "approvals" VALUES('1cef65ac19720763','held','register','fed76f8e1882c8f1ef1cc8f059aa49b01e37a4d4d385b1133bb44cd520f90e8b','1e581ca59adee536d5691e5b83635442dcd090d1a229e8b27b5b412615a37e6a','pending','[]','shop',1,'Compatgate holds for approval this schema for "held" (BACKWARD, latest version 1.0.0).
- fee: version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "1.234"
  Fix: Keep the scale. For another scale, add a new optional field and deprecate this one.','{"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "decimal(9, 2) becomes decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field and deprecate this one.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "1.234"}}, "example_summary": "\"12.34\" is read as \"1.234\""}]}',1.79819281154725575449e+09,1.79879761154725575445e+09,NULL,NULL,NULL);
CREATE TABLE certifications (
	id INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	consumer TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	terms TEXT NOT NULL, 
	passed BOOLEAN NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "certifications" VALUES(1,'certified','margin','90d907e1ea40e283a756b8cc9f84bebc','d3808b92c6ad41625938488eef93251577422374734510295389769c27291432',1,1.79819281218079233164e+09);
CREATE TABLE consumers (
	id INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	name TEXT NOT NULL, 
	owner TEXT, 
	reads TEXT, 
	confidence TEXT NOT NULL, 
	pin TEXT, 
	via TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "consumers" VALUES(1,'catalogue','certified','margin',NULL,'["fee"]','parsed','>=1,<3',NULL);
CREATE TABLE coverage (
	subject TEXT NOT NULL, 
	source TEXT NOT NULL, 
	PRIMARY KEY (subject, source)
);
INSERT INTO "coverage" VALUES('certified','catalogue');
CREATE TABLE decisions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	last_at DOUBLE NOT NULL, 
	repeats BIGINT NOT NULL, 
	fold TEXT, 
	subject TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	decision TEXT NOT NULL, 
	enforced BOOLEAN NOT NULL, 
	outcome TEXT NOT NULL, 
	principal TEXT, 
	owner TEXT, 
	approval_id TEXT, 
	registry_version BIGINT, 
	schema_id BIGINT, 
	message TEXT NOT NULL, 
	verdict TEXT, 
	rule TEXT
);
INSERT INTO "decisions" VALUES(1,1.79819281101110219956e+09,1.79819281101110219956e+09,1,NULL,'orders','register','allow',1,'committed',NULL,NULL,NULL,1,1,'Compatgate admits this schema for "orders" (BACKWARD).','{"subject": "orders", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(2,1.79819281105453920369e+09,1.79819281105453920369e+09,1,NULL,'orders','register','allow',1,'committed',NULL,NULL,NULL,2,2,'Compatgate admits this schema for "orders" (BACKWARD, latest version 1.0.0).','{"subject": "orders", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "patch", "previous": "1.0.0", "version": "1.0.1", "changes": [{"rule": "optional-field-added", "path": "note", "bump": "patch", "message": "optional string or null added. An optional field was added. In Avro that is one with a default."}], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(3,1.79819281108812832831e+09,1.79819281108812832831e+09,1,'f5a1118d909f4bef8dc795eb58877fbd2d7d7ddc2a56555162ffdc216d670c9f','orders','register','reject',1,'stopped',NULL,NULL,NULL,NULL,NULL,'Compatgate rejects this schema for "orders" (BACKWARD, latest version 1.0.1).
- fee: version 2 (1.0.1) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "0.1234"
  Fix: Keep the scale. For another scale, add a new optional field and deprecate this one.','{"subject": "orders", "decision": "reject", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.1", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "decimal(9, 2) becomes decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s."}, {"rule": "optional-field-removed", "path": "note", "bump": "major", "message": "optional string or null removed. An optional field was removed."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "reject", "against": 2, "direction": "backward", "inherited": false, "message": "version 2 (1.0.1) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field and deprecate this one.", "example": {"written": {"id": "a", "fee": "12.34", "note": null}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}]}','decimal-rescaled');
INSERT INTO "decisions" VALUES(4,1.79819281118295884133e+09,1.79819281118295884133e+09,1,NULL,'orders','deprecate','allow',1,'committed','COMPATGATE_ADMIN_TOKEN',NULL,NULL,NULL,NULL,'"note" is deprecated, and may be removed after 2027-03-25. nobody fills it',NULL,NULL);
INSERT INTO "decisions" VALUES(5,1.79819281120502185824e+09,1.79819281120502185824e+09,1,NULL,'notices','register','allow',1,'committed',NULL,NULL,NULL,1,3,'Compatgate admits this schema for "notices" (BACKWARD).','{"subject": "notices", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(6,1.7981928112441449165e+09,1.7981928112441449165e+09,1,NULL,':.eu:events','register','allow',1,'committed',NULL,NULL,NULL,1,1,'Compatgate admits this schema for ":.eu:events" (BACKWARD).','{"subject": ":.eu:events", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(7,1.79819281128644132619e+09,1.79819281128644132619e+09,1,NULL,'holders','register','allow',1,'committed',NULL,NULL,NULL,1,4,'Compatgate admits this schema for "holders" (BACKWARD).','{"subject": "holders", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(8,1.79819281132084488866e+09,1.79819281132084488866e+09,1,NULL,'gone','register','allow',1,'committed',NULL,NULL,NULL,1,5,'Compatgate admits this schema for "gone" (BACKWARD).','{"subject": "gone", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(9,1.79819281136049056056e+09,1.79819281136049056056e+09,1,NULL,'gone','register','allow',1,'committed',NULL,NULL,NULL,2,6,'Compatgate admits this schema for "gone" (BACKWARD, latest version 1.0.0).','{"subject": "gone", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "patch", "previous": "1.0.0", "version": "1.0.1", "changes": [{"rule": "optional-field-added", "path": "note", "bump": "patch", "message": "optional string or null added. An optional field was added. In Avro that is one with a default."}], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(10,1.79819281139274573331e+09,1.79819281139274573331e+09,1,NULL,'gone','delete','allow',1,'committed',NULL,NULL,NULL,NULL,NULL,'Compatgate admits the deletion of version 2 of "gone".',NULL,NULL);
INSERT INTO "decisions" VALUES(11,1.79819281141530752177e+09,1.79819281141530752177e+09,1,NULL,'orders','config','allow',1,'committed',NULL,NULL,NULL,NULL,NULL,'Compatgate admits this change to the configuration of "orders": {"compatibility": "FULL"}.',NULL,NULL);
INSERT INTO "decisions" VALUES(12,1.79819281142692255969e+09,1.79819281142692255969e+09,1,NULL,'notices','mode','allow',1,'committed',NULL,NULL,NULL,NULL,NULL,'Compatgate admits this change to the mode of "notices": {"mode": "READONLY"}.',NULL,NULL);
INSERT INTO "decisions" VALUES(13,1.79819281145711946491e+09,1.79819281145711946491e+09,1,NULL,'held','register','allow',1,'committed',NULL,'shop',NULL,1,1,'Compatgate admits this schema for "held" (BACKWARD).','{"subject": "held", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(14,1.79819281150440120698e+09,1.79819281150440120698e+09,1,'f3bc8264b832e0403f3b6204ba53f1511b3f4a8f072a7fadcce69d1c951d81dc','held','register','hold',1,'stopped',NULL,'shop','a938948e045b1d0f',NULL,NULL,'Compatgate holds for approval this schema for "held" (BACKWARD, latest version 1.0.0).
- fee: version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "0.1234"
  Fix: Keep the scale. For another scale, add a new optional field and deprecate this one.
To go ahead as it is, ask an approver to run `compatgate approvals approve a938948e045b1d0f --reason REASON` before 2027-01-01T10:00Z, then send the same request again.','{"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "decimal(9, 2) becomes decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field and deprecate this one.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}]}','decimal-rescaled');
INSERT INTO "decisions" VALUES(15,1.79819281154900193213e+09,1.79819281154900193213e+09,1,'3c0f552cd32967a542b7fe2a8d8f8b255de3b8fd1dea1a75120b422cacfef955','held','register','hold',1,'stopped',NULL,'shop','1cef65ac19720763',NULL,NULL,'Compatgate holds for approval this schema for "held" (BACKWARD, latest version 1.0.0).
- fee: version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "1.234"
  Fix: Keep the scale. For another scale, add a new optional field and deprecate this one.
To go ahead as it is, ask an approver to run `compatgate approvals approve 1cef65ac19720763 --reason REASON` before 2027-01-01T10:00Z, then send the same request again.','{"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "decimal(9, 2) becomes decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field and deprecate this one.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "1.234"}}, "example_summary": "\"12.34\" is read as \"1.234\""}]}','decimal-rescaled');
INSERT INTO "decisions" VALUES(16,1.79819281157341670993e+09,1.79819281157341670993e+09,1,NULL,'certified','register','allow',1,'committed',NULL,NULL,NULL,1,2,'Compatgate admits this schema for "certified" (BACKWARD).','{"subject": "certified", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(17,1.79819281218498706821e+09,1.79819281218498706821e+09,1,NULL,'certified','certify','allow',1,'committed','COMPATGATE_ADMIN_TOKEN',NULL,NULL,NULL,NULL,'margin passed its tests of 2.0.0.',NULL,NULL);
CREATE TABLE facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE fetches (
	schema_id BIGINT NOT NULL, 
	context TEXT NOT NULL, 
	reader TEXT NOT NULL, 
	last_at DOUBLE NOT NULL, 
	PRIMARY KEY (schema_id, context, reader)
);
INSERT INTO "fetches" VALUES(1,'','127.0.0.1',1.79819281256662583351e+09);
CREATE TABLE ledger_format (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT ledger_format_pkc PRIMARY KEY (version_num)
);
INSERT INTO "ledger_format" VALUES('1');
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	sink TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	body TEXT NOT NULL, 
	attempts BIGINT NOT NULL, 
	next_at DOUBLE NOT NULL
);
INSERT INTO "outbox" VALUES(1,'webhook','orders','{"specversion": "1.0", "id": "a0150bd4-1897-46bf-8539-bae6370ade9d", "source": "compatgate", "type": "io.compatgate.decision", "subject": "orders", "time": "2026-12-25T10:00:11.090Z", "datacontenttype": "application/json", "data": {"subject": "orders", "decision": "reject", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.1", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "decimal(9, 2) becomes decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s."}, {"rule": "optional-field-removed", "path": "note", "bump": "major", "message": "optional string or null removed. An optional field was removed."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "reject", "against": 2, "direction": "backward", "inherited": false, "message": "version 2 (1.0.1) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field and deprecate this one.", "example": {"written": {"id": "a", "fee": "12.34", "note": null}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}], "id": 3, "kind": "register", "outcome": "stopped", "principal": null, "owner": null, "approval_id": null, "registry_version": null, "schema_id": null, "message": "Compatgate rejects this schema for \"orders\" (BACKWARD, latest version 1.0.1).\n- fee: version 2 (1.0.1) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s. [decimal-rescaled]\n  Example: \"12.34\" is read as \"0.1234\"\n  Fix: Keep the scale. For another scale, add a new optional field and deprecate this one.", "at": "2026-12-25T10:00:11.088Z", "last_at": "2026-12-25T10:00:11.088Z", "count": 1}}',3,1.79819281481134128565e+09);
INSERT INTO "outbox" VALUES(2,'webhook','held','{"specversion": "1.0", "id": "cd46ad6f-5e9a-459a-9186-94e563b3b146", "source": "compatgate", "type": "io.compatgate.decision", "subject": "held", "time": "2026-12-25T10:00:11.507Z", "datacontenttype": "application/json", "data": {"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "decimal(9, 2) becomes decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field and deprecate this one.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}], "id": 14, "kind": "register", "outcome": "stopped", "principal": null, "owner": "shop", "approval_id": "a938948e045b1d0f", "registry_version": null, "schema_id": null, "message": "Compatgate holds for approval this schema for \"held\" (BACKWARD, latest version 1.0.0).\n- fee: version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s. [decimal-rescaled]\n  Example: \"12.34\" is read as \"0.1234\"\n  Fix: Keep the scale. For another scale, add a new optional field and deprecate this one.\nTo go ahead as it is, ask an approver to run `compatgate approvals approve a938948e045b1d0f --reason REASON` before 2027-01-01T10:00Z, then send the same request again.", "at": "2026-12-25T10:00:11.504Z", "last_at": "2026-12-25T10:00:11.504Z", "count": 1}}',2,1.79819281324527597424e+09);
INSERT INTO "outbox" VALUES(3,'webhook','held','{"specversion": "1.0", "id": "285f6536-24c3-4226-9bc1-38bbe1993e18", "source": "compatgate", "type": "io.compatgate.decision", "subject": "held", "time": "2026-12-25T10:00:11.551Z", "datacontenttype": "application/json", "data": {"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "decimal(9, 2) becomes decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field and deprecate this one.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "1.234"}}, "example_summary": "\"12.34\" is read as \"1.234\""}], "id": 15, "kind": "register", "outcome": "stopped", "principal": null, "owner": "shop", "approval_id": "1cef65ac19720763", "registry_version": null, "schema_id": null, "message": "Compatgate holds for approval this schema for \"held\" (BACKWARD, latest version 1.0.0).\n- fee: version 1 (1.0.0) writes decimal(9, 2), the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, fastavro the writer''s. [decimal-rescaled]\n  Example: \"12.34\" is read as \"1.234\"\n  Fix: Keep the scale. For another scale, add a new optional field and deprecate this one.\nTo go ahead as it is, ask an approver to run `compatgate approvals approve 1cef65ac19720763 --reason REASON` before 2027-01-01T10:00Z, then send the same request again.", "at": "2026-12-25T10:00:11.549Z", "last_at": "2026-12-25T10:00:11.549Z", "count": 1}}',0,0.0);
CREATE TABLE sessions (
	hash TEXT NOT NULL, 
	name TEXT NOT NULL, 
	seal TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (hash)
);
CREATE TABLE sources (
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	imported_at DOUBLE NOT NULL, 
	imported_by TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "sources" VALUES('catalogue','catalogue',1.7981928115929977893e+09,'COMPATGATE_ADMIN_TOKEN');
CREATE TABLE subjects (
	name TEXT NOT NULL, 
	predating BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "subjects" VALUES('orders',0,3);
INSERT INTO "subjects" VALUES('notices',0,1);
INSERT INTO "subjects" VALUES(':.eu:events',0,1);
INSERT INTO "subjects" VALUES('holders',0,1);
INSERT INTO "subjects" VALUES('gone',0,2);
INSERT INTO "subjects" VALUES('held',0,1);
INSERT INTO "subjects" VALUES('certified',0,1);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	principals TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('audit','95e8b82055d47899c18acb4f69c411f5dbc23a38ec07232b1009f8d81f67b75f','viewer','[]',1.79819281261198544497e+09);
CREATE TABLE topic_groups (
	topic TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (topic, name)
);
CREATE TABLE versions (
	id INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	state TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	number BIGINT NOT NULL, 
	digest TEXT NOT NULL, 
	schema_id BIGINT, 
	semver TEXT, 
	bump TEXT NOT NULL, 
	is_baseline BOOLEAN NOT NULL, 
	deprecations TEXT, 
	request TEXT, 
	decision_id BIGINT, 
	approval_id TEXT, 
	created_at DOUBLE NOT NULL, 
	unsettled_until DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT versions_once UNIQUE (subject, semver)
);
INSERT INTO "versions" VALUES(1,'orders','live','gate',1,'99999e1e8724f9fec8f4c5dc1efd9b047453784833f7473a4e600bbd0c983220',1,'1.0.0','none',0,NULL,'3a2139324ef7ad8081c3ea8168eb509c079b4d3d83a887ce6a71e1e15e5160a0',1,NULL,1.79819281101573967933e+09,0.0);
INSERT INTO "versions" VALUES(2,'orders','live','gate',2,'f1e85eeda85f49d68092b829a2ff833dd1868dce6002a719a9caa0c8e8aa5dff',2,'1.0.1','patch',0,'[{"path": "note", "since": "2026-12-25", "remove_after": "2027-03-25", "replaced_by": null, "receipt": 4, "presence": "field"}]','332a7b2cdf1c91af91efa0910e2dac607fcbbedb7d8f5a2cd081b5ebfa620f2d',2,NULL,1.79819281105714821812e+09,0.0);
INSERT INTO "versions" VALUES(3,'notices','live','gate',1,'38f6d513b5607c844e5ffdb3d142a52fc92eb40a914c8be463b0fe1ac1fb1a2b',3,'1.0.0','none',0,'[{"path": "fax", "since": "2026-12-25", "remove_after": "2027-04-24", "replaced_by": null, "receipt": null, "presence": "field"}]','1ef750784f09771444161efdca1df592f84506cb5c46d6b88288f5b1ff03b6e1',5,NULL,1.79819281120697379108e+09,0.0);
INSERT INTO "versions" VALUES(4,':.eu:events','live','gate',1,'693a314eeae084bd897068cbdd5fee9e4570798c04d07b9c770352afcab56e01',1,'1.0.0','none',0,NULL,'1e93be675fc720ed32a7e35a29b28a839a8b2ecb1e32836599236c2c0c139ebb',6,NULL,1.79819281124658536911e+09,0.0);
INSERT INTO "versions" VALUES(5,'holders','live','gate',1,'15abb700b0fcf3a446cb9a5fc7e83b826b14a5f47acf0b44497f477de91ac358',4,'1.0.0','none',0,NULL,'566e06124af4b1f2219471ae8dec6329bc5e6dc2809d77374cfe0c3923af7ae5',7,NULL,1.79819281128857469563e+09,0.0);
INSERT INTO "versions" VALUES(6,'gone','live','gate',1,'99999e1e8724f9fec8f4c5dc1efd9b047453784833f7473a4e600bbd0c983220',5,'1.0.0','none',0,NULL,'a29ab302b9aad166e105803bd6d9252ee535a69d3b90377b06eca60b49ae772b',8,NULL,1.79819281132301640509e+09,0.0);
INSERT INTO "versions" VALUES(7,'gone','deleted','gate',2,'f1e85eeda85f49d68092b829a2ff833dd1868dce6002a719a9caa0c8e8aa5dff',6,'1.0.1','patch',0,NULL,'f48aac98845ed9813bf84894fefc71c06a0dc3ad145f4693b0102d48858110d5',9,NULL,1.79819281136285471917e+09,0.0);
INSERT INTO "versions" VALUES(8,'held','live','gate',1,'99999e1e8724f9fec8f4c5dc1efd9b047453784833f7473a4e600bbd0c983220',1,'1.0.0','none',0,NULL,'3a2139324ef7ad8081c3ea8168eb509c079b4d3d83a887ce6a71e1e15e5160a0',13,NULL,1.79819281145951676372e+09,0.0);
INSERT INTO "versions" VALUES(9,'certified','live','gate',1,'f1e85eeda85f49d68092b829a2ff833dd1868dce6002a719a9caa0c8e8aa5dff',2,'1.0.0','none',0,NULL,'332a7b2cdf1c91af91efa0910e2dac607fcbbedb7d8f5a2cd081b5ebfa620f2d',16,NULL,1.79819281157582926749e+09,0.0);
CREATE INDEX versions_by_state ON versions (state);
CREATE INDEX decisions_by_subject ON decisions (subject, id);
CREATE INDEX decisions_by_fold ON decisions (fold);
CREATE INDEX decisions_by_time ON decisions (last_at);
CREATE INDEX decisions_by_outcome ON decisions (outcome);
CREATE INDEX approvals_by_subject ON approvals (subject, status);
CREATE INDEX approvals_by_status ON approvals (status, created_at);
CREATE INDEX outbox_by_subject ON outbox (sink, subject, id);
CREATE INDEX consumers_by_subject ON consumers (subject);
CREATE INDEX consumers_by_source ON consumers (source);
CREATE INDEX fetches_by_time ON fetches (last_at);
CREATE INDEX certifications_by_subject ON certifications (subject);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('decisions',17);
INSERT INTO "sqlite_sequence" VALUES('outbox',3);
COMMIT;
