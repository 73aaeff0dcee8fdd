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
	reason TEXT, content TEXT, pull_request TEXT, sign_offs TEXT, consumers TEXT, fingerprint TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('ad073a7c39b9262f','held','register','d8c04d89db6f9b09ed75b26a17b4f14482234f9b4cc8b6570fcf873987922ef3','9f7a65b95e0e64c252553ef89d182356609e38745fa6e2881b2b34d60661470b','approved','[]','shop',1,'Compatgate holds for approval this schema for "held" (BACKWARD, latest version 1.0.0).
- fee: Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "0.1234"
  Fix: Keep the scale. For another scale, add a new optional field, and mark this one with "x-deprecated": {"remove_after": "2027-04-30"}.','{"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "The type changed from decimal(9, 2) to decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}]}',1.79870277326747417452e+09,1.79930757326747417447e+09,'COMPATGATE_ADMIN_TOKEN',1.79870277328330349922e+09,'agreed with the consumers','ee935d637ddbeb31a90d10523c849394945c4e4033b55bf027f7aadfee584e65',NULL,'{"held": "shop"}','[]','sha256:e305409c8c72d81e5cfe3e9b4bf90b98f61a49d198b44934c8ceb4696f14dc51');
INSERT INTO "approvals" VALUES('c39a3d2943c8c44d','held','register','fed76f8e1882c8f1ef1cc8f059aa49b01e37a4d4d385b1133bb44cd520f90e8b','9f7a65b95e0e64c252553ef89d182356609e38745fa6e2881b2b34d60661470b','pending','[]','shop',1,'Compatgate holds for approval this schema for "held" (BACKWARD, latest version 1.0.0).
- fee: Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "1.234"
  Fix: Keep the scale. For another scale, add a new optional field, and mark this one with "x-deprecated": {"remove_after": "2027-04-30"}.','{"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "The type changed from decimal(9, 2) to decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "1.234"}}, "example_summary": "\"12.34\" is read as \"1.234\""}]}',1.79870277330125737189e+09,1.79930757330125737185e+09,NULL,NULL,NULL,'bcf3d6af83d0472368ea4e656b87ce0f277200d046bc444a874e6d3c6d3ce39f',NULL,'{"held": "shop"}','[]','sha256:bad72b25f6ae6eba922d3ba8844dbf4abb90e258915b43b9845ad7cb36ead5c0');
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
INSERT INTO "certifications" VALUES(1,'certified','margin','sha256:e99fd7a5e22a0d7f92f62b46cc5bbf9b9d61650f13790d12bc2e0fc6eecfd054','d3808b92c6ad41625938488eef93251577422374734510295389769c27291432',1,1.79870277434063911437e+09);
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
, policy_revision TEXT);
INSERT INTO "decisions" VALUES(1,1.7987027728924536705e+09,1.7987027728924536705e+09,1,NULL,'orders','register','allow',1,'committed',NULL,NULL,NULL,1,1,'Compatgate admits this schema for "orders" (BACKWARD).','{"subject": "orders", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(2,1.79870277292995977397e+09,1.79870277292995977397e+09,1,NULL,'orders','register','allow',1,'committed',NULL,NULL,NULL,2,2,'Compatgate admits this schema for "orders" (BACKWARD, latest version 1.0.0).','{"subject": "orders", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "patch", "previous": "1.0.0", "version": "1.0.1", "changes": [{"rule": "optional-field-added", "path": "note", "bump": "patch", "message": "The optional field \"note\", a string or null, was added."}], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(3,1.79870277295452451701e+09,1.79870277295452451701e+09,1,'53e5d87f68ff87642235deea1b6e35adb4bea71c9df3391f092e468bd81db1b7','orders','register','reject',1,'stopped',NULL,NULL,NULL,NULL,NULL,'Compatgate rejects this schema for "orders" (BACKWARD, latest version 1.0.1).
- fee: Version 2 (1.0.1) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "0.1234"
  Fix: Keep the scale. For another scale, add a new optional field, and mark this one with "x-deprecated": {"remove_after": "2027-04-30"}.
- This is a major change, and the policy asks you to declare it as 2.0.0. The optional field "note", a string or null, was removed (optional-field-removed). [version-undeclared]
  Fix: Set "x-semver": "2.0.0" at the top level of the schema. If your generator cannot write that, send it in the registration''s metadata.properties. That alone does not resolve the conflicts.
`compatgate check --fix` can make these edits in the schema''s file.','{"subject": "orders", "decision": "reject", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.1", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "The type changed from decimal(9, 2) to decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s."}, {"rule": "optional-field-removed", "path": "note", "bump": "major", "message": "The optional field \"note\", a string or null, was removed."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "reject", "against": 2, "direction": "backward", "inherited": false, "message": "Version 2 (1.0.1) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.", "example": {"written": {"id": "a", "fee": "12.34", "note": null}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}, {"rule": "version-undeclared", "path": "", "action": "reject", "against": null, "direction": null, "inherited": false, "message": "This is a major change, and the policy asks you to declare it as 2.0.0. The optional field \"note\", a string or null, was removed (optional-field-removed).", "fix": "Set \"x-semver\": \"2.0.0\" at the top level of the schema. If your generator cannot write that, send it in the registration''s metadata.properties. That alone does not resolve the conflicts.", "version_property": "x-semver"}]}','decimal-rescaled','0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(4,1.79870277305082869531e+09,1.79870277305082869531e+09,1,NULL,'orders','deprecate','allow',1,'committed','COMPATGATE_ADMIN_TOKEN',NULL,NULL,NULL,NULL,'"note" is deprecated, and may be removed after 2027-03-31. Reason: nobody fills it',NULL,NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(5,1.79870277307063603398e+09,1.79870277307063603398e+09,1,NULL,'notices','register','allow',1,'committed',NULL,NULL,NULL,1,3,'Compatgate admits this schema for "notices" (BACKWARD).','{"subject": "notices", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(6,1.79870277309155225751e+09,1.79870277309155225751e+09,1,NULL,':.eu:events','register','allow',1,'committed',NULL,NULL,NULL,1,1,'Compatgate admits this schema for ":.eu:events" (BACKWARD).','{"subject": ":.eu:events", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(7,1.79870277311354207988e+09,1.79870277311354207988e+09,1,NULL,'parcels','register','allow',1,'committed',NULL,NULL,NULL,1,4,'Compatgate admits this schema for "parcels" (BACKWARD).','{"subject": "parcels", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(8,1.79870277313931679723e+09,1.79870277313931679723e+09,1,NULL,'parcels','register','allow',1,'committed',NULL,NULL,NULL,2,5,'Compatgate admits this schema for "parcels" (BACKWARD, latest version 1.0.0).','{"subject": "parcels", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "patch", "previous": "1.0.0", "version": "1.0.1", "changes": [{"rule": "optional-field-added", "path": "note", "bump": "patch", "message": "The optional field \"note\", a string, was added."}], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(9,1.79870277315984225269e+09,1.79870277315984225269e+09,1,NULL,'holders','register','allow',1,'committed',NULL,NULL,NULL,1,6,'Compatgate admits this schema for "holders" (BACKWARD).','{"subject": "holders", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(10,1.7987027731777377129e+09,1.7987027731777377129e+09,1,NULL,'gone','register','allow',1,'committed',NULL,NULL,NULL,1,7,'Compatgate admits this schema for "gone" (BACKWARD).','{"subject": "gone", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(11,1.7987027731965305805e+09,1.7987027731965305805e+09,1,NULL,'gone','register','allow',1,'committed',NULL,NULL,NULL,2,8,'Compatgate admits this schema for "gone" (BACKWARD, latest version 1.0.0).','{"subject": "gone", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "patch", "previous": "1.0.0", "version": "1.0.1", "changes": [{"rule": "optional-field-added", "path": "note", "bump": "patch", "message": "The optional field \"note\", a string or null, was added."}], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(12,1.79870277320997190477e+09,1.79870277320997190477e+09,1,NULL,'gone','delete','allow',1,'committed',NULL,NULL,NULL,NULL,NULL,'Compatgate admits the deletion of version 2 of "gone".',NULL,NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(13,1.79870277321768832212e+09,1.79870277321768832212e+09,1,NULL,'orders','config','allow',1,'committed',NULL,NULL,NULL,NULL,NULL,'Compatgate admits this change to the configuration of "orders": {"compatibility": "FULL"}.',NULL,NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(14,1.79870277322470593448e+09,1.79870277322470593448e+09,1,NULL,'notices','mode','allow',1,'committed',NULL,NULL,NULL,NULL,NULL,'Compatgate admits this change to the mode of "notices": {"mode": "READONLY"}.',NULL,NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(15,1.79870277323942065234e+09,1.79870277323942065234e+09,1,NULL,'held','register','allow',1,'committed',NULL,'shop',NULL,1,1,'Compatgate admits this schema for "held" (BACKWARD).','{"subject": "held", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(16,1.79870277327165770534e+09,1.79870277327165770534e+09,1,'c9ee7bc249050f4b0891a38997c04d4f329055ec57f8a29ea28c595c89edf1ed','held','register','hold',1,'stopped',NULL,'shop','ad073a7c39b9262f',NULL,NULL,'Compatgate holds for approval this schema for "held" (BACKWARD, latest version 1.0.0).
- fee: Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "0.1234"
  Fix: Keep the scale. For another scale, add a new optional field, and mark this one with "x-deprecated": {"remove_after": "2027-04-30"}.
To go ahead as it is, ask shop to run `compatgate approvals approve ad073a7c39b9262f --reason REASON` before 2027-01-07T07:39Z, then send the same request again.','{"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "The type changed from decimal(9, 2) to decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}]}','decimal-rescaled','0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(17,1.79870277330312776558e+09,1.79870277330312776558e+09,1,'da3ba457480b730ebaaf9fa1baa967904751de3fbe3aec437cd696d5fffa70f8','held','register','hold',1,'stopped',NULL,'shop','c39a3d2943c8c44d',NULL,NULL,'Compatgate holds for approval this schema for "held" (BACKWARD, latest version 1.0.0).
- fee: Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s. [decimal-rescaled]
  Example: "12.34" is read as "1.234"
  Fix: Keep the scale. For another scale, add a new optional field, and mark this one with "x-deprecated": {"remove_after": "2027-04-30"}.
To go ahead as it is, ask shop to run `compatgate approvals approve c39a3d2943c8c44d --reason REASON` before 2027-01-07T07:39Z, then send the same request again.','{"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "The type changed from decimal(9, 2) to decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "1.234"}}, "example_summary": "\"12.34\" is read as \"1.234\""}]}','decimal-rescaled','0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(18,1.7987027733365194798e+09,1.7987027733365194798e+09,1,NULL,'certified','register','allow',1,'committed',NULL,NULL,NULL,1,2,'Compatgate admits this schema for "certified" (BACKWARD).','{"subject": "certified", "decision": "allow", "enforced": true, "compatibility": "BACKWARD", "compatible": true, "bump": "none", "previous": null, "version": "1.0.0", "changes": [], "findings": []}',NULL,'0b9f87aafb84a9ad');
INSERT INTO "decisions" VALUES(19,1.79870277434162092206e+09,1.79870277434162092206e+09,1,NULL,'certified','certify','allow',1,'committed','COMPATGATE_ADMIN_TOKEN',NULL,NULL,NULL,NULL,'margin passed its tests of 2.0.0.',NULL,NULL,'0b9f87aafb84a9ad');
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
INSERT INTO "fetches" VALUES(1,'','127.0.0.1',1.79870277443548870089e+09);
CREATE TABLE ledger_format (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT ledger_format_pkc PRIMARY KEY (version_num)
);
INSERT INTO "ledger_format" VALUES('2');
CREATE TABLE monitored_topics (
	subject TEXT NOT NULL, 
	episodes TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (subject)
);
INSERT INTO "monitored_topics" VALUES('clicks-value','{"partition-stopped invalid-record": 0, "records-late ": 0}',1.79870277331750559809e+09);
CREATE TABLE notified (
	"key" TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	sink TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	body TEXT NOT NULL, 
	attempts BIGINT NOT NULL, 
	next_at DOUBLE NOT NULL
);
INSERT INTO "outbox" VALUES(1,'webhook','orders','{"specversion": "1.0", "id": "bdaaa590-050c-4883-b686-c7ae08cbea34", "source": "compatgate", "type": "io.compatgate.decision", "subject": "orders", "time": "2026-12-31T07:39:32.956Z", "datacontenttype": "application/json", "data": {"subject": "orders", "decision": "reject", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.1", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "The type changed from decimal(9, 2) to decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s."}, {"rule": "optional-field-removed", "path": "note", "bump": "major", "message": "The optional field \"note\", a string or null, was removed."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "reject", "against": 2, "direction": "backward", "inherited": false, "message": "Version 2 (1.0.1) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.", "example": {"written": {"id": "a", "fee": "12.34", "note": null}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}, {"rule": "version-undeclared", "path": "", "action": "reject", "against": null, "direction": null, "inherited": false, "message": "This is a major change, and the policy asks you to declare it as 2.0.0. The optional field \"note\", a string or null, was removed (optional-field-removed).", "fix": "Set \"x-semver\": \"2.0.0\" at the top level of the schema. If your generator cannot write that, send it in the registration''s metadata.properties. That alone does not resolve the conflicts.", "version_property": "x-semver"}], "id": 3, "kind": "register", "outcome": "stopped", "principal": null, "owner": null, "approval_id": null, "registry_version": null, "schema_id": null, "message": "Compatgate rejects this schema for \"orders\" (BACKWARD, latest version 1.0.1).\n- fee: Version 2 (1.0.1) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s. [decimal-rescaled]\n  Example: \"12.34\" is read as \"0.1234\"\n  Fix: Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.\n- This is a major change, and the policy asks you to declare it as 2.0.0. The optional field \"note\", a string or null, was removed (optional-field-removed). [version-undeclared]\n  Fix: Set \"x-semver\": \"2.0.0\" at the top level of the schema. If your generator cannot write that, send it in the registration''s metadata.properties. That alone does not resolve the conflicts.\n`compatgate check --fix` can make these edits in the schema''s file.", "at": "2026-12-31T07:39:32.954Z", "last_at": "2026-12-31T07:39:32.954Z", "count": 1, "policy_revision": "0b9f87aafb84a9ad"}}',3,1.79870277654062080381e+09);
INSERT INTO "outbox" VALUES(2,'webhook','held','{"specversion": "1.0", "id": "821bc2f2-c0cb-4e34-a834-4c6374dda5c8", "source": "compatgate", "type": "io.compatgate.decision", "subject": "held", "time": "2026-12-31T07:39:33.273Z", "datacontenttype": "application/json", "data": {"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "The type changed from decimal(9, 2) to decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "0.1234"}}, "example_summary": "\"12.34\" is read as \"0.1234\""}], "id": 16, "kind": "register", "outcome": "stopped", "principal": null, "owner": "shop", "approval_id": "ad073a7c39b9262f", "registry_version": null, "schema_id": null, "message": "Compatgate holds for approval this schema for \"held\" (BACKWARD, latest version 1.0.0).\n- fee: Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 4). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s. [decimal-rescaled]\n  Example: \"12.34\" is read as \"0.1234\"\n  Fix: Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.\nTo go ahead as it is, ask shop to run `compatgate approvals approve ad073a7c39b9262f --reason REASON` before 2027-01-07T07:39Z, then send the same request again.", "at": "2026-12-31T07:39:33.271Z", "last_at": "2026-12-31T07:39:33.271Z", "count": 1, "policy_revision": "0b9f87aafb84a9ad"}}',2,1.79870277502292370795e+09);
INSERT INTO "outbox" VALUES(3,'webhook','held','{"specversion": "1.0", "id": "7988a42e-745c-428c-8374-154e037fadd0", "source": "compatgate", "type": "io.compatgate.decision", "subject": "held", "time": "2026-12-31T07:39:33.304Z", "datacontenttype": "application/json", "data": {"subject": "held", "decision": "hold", "enforced": true, "compatibility": "BACKWARD", "compatible": false, "bump": "major", "previous": "1.0.0", "version": "2.0.0", "changes": [{"rule": "decimal-rescaled", "path": "fee", "bump": "major", "message": "The type changed from decimal(9, 2) to decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s."}], "findings": [{"rule": "decimal-rescaled", "path": "fee", "action": "approve", "against": 1, "direction": "backward", "inherited": false, "message": "Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s.", "fix": "Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.", "example": {"written": {"id": "a", "fee": "12.34"}, "read": {"id": "a", "fee": "1.234"}}, "example_summary": "\"12.34\" is read as \"1.234\""}], "id": 17, "kind": "register", "outcome": "stopped", "principal": null, "owner": "shop", "approval_id": "c39a3d2943c8c44d", "registry_version": null, "schema_id": null, "message": "Compatgate holds for approval this schema for \"held\" (BACKWARD, latest version 1.0.0).\n- fee: Version 1 (1.0.0) writes decimal(9, 2), but the new schema expects decimal(9, 3). The same bytes would mean a different amount: Java applies the reader''s scale, and fastavro the writer''s. [decimal-rescaled]\n  Example: \"12.34\" is read as \"1.234\"\n  Fix: Keep the scale. For another scale, add a new optional field, and mark this one with \"x-deprecated\": {\"remove_after\": \"2027-04-30\"}.\nTo go ahead as it is, ask shop to run `compatgate approvals approve c39a3d2943c8c44d --reason REASON` before 2027-01-07T07:39Z, then send the same request again.", "at": "2026-12-31T07:39:33.303Z", "last_at": "2026-12-31T07:39:33.303Z", "count": 1, "policy_revision": "0b9f87aafb84a9ad"}}',0,0.0);
CREATE TABLE policy_revisions (
	id TEXT NOT NULL, 
	files TEXT NOT NULL, 
	first_seen DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "policy_revisions" VALUES('0b9f87aafb84a9ad','{"policy.yaml": "\nsubjects:\n  - {match: held, owner: shop, actions: {incompatible: approve}}\n  - {match: gone, actions: {delete: allow}}\n"}',1.79870277240753817559e+09);
CREATE TABLE replays (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	approval_id TEXT NOT NULL, 
	reported_by TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	result TEXT NOT NULL
);
INSERT INTO "replays" VALUES(1,'c39a3d2943c8c44d','COMPATGATE_ADMIN_TOKEN',1.79870277330760240555e+09,'{"topic":"orders","range":"the whole topic","records":10,"replayed":9,"failed":1,"places":[{"partition":0,"offset":4,"path":"fee","message":"The scale differs."}]}');
CREATE TABLE rulings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	approval_id TEXT NOT NULL, 
	status TEXT NOT NULL, 
	decided_by TEXT NOT NULL, 
	teams TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	at DOUBLE NOT NULL
);
INSERT INTO "rulings" VALUES(1,'ad073a7c39b9262f','approved','COMPATGATE_ADMIN_TOKEN','[]','agreed with the consumers',1.79870277328330349922e+09);
CREATE TABLE sessions (
	hash TEXT NOT NULL, 
	name TEXT NOT NULL, 
	seal TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, person TEXT, 
	PRIMARY KEY (hash)
);
CREATE TABLE sign_ins (
	hash TEXT NOT NULL, 
	request TEXT NOT NULL, 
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
INSERT INTO "sources" VALUES('catalogue','catalogue',1.79870277334748816487e+09,'COMPATGATE_ADMIN_TOKEN');
CREATE TABLE subjects (
	name TEXT NOT NULL, 
	predating BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "subjects" VALUES('orders',0,3);
INSERT INTO "subjects" VALUES('notices',0,1);
INSERT INTO "subjects" VALUES(':.eu:events',0,1);
INSERT INTO "subjects" VALUES('parcels',0,2);
INSERT INTO "subjects" VALUES('holders',0,1);
INSERT INTO "subjects" VALUES('gone',0,2);
INSERT INTO "subjects" VALUES('held',0,1);
INSERT INTO "subjects" VALUES('certified',0,1);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	principals TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, teams TEXT, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('monitor','b729c1dd7067f3423f87511d71a165f40aa20b092234ef79f4aeae9465d349c7','reporter','[]',1.79870277332399201397e+09,'[]');
INSERT INTO "tokens" VALUES('audit','255e8c6e5b958d7db89cfe4bb193b93dbc4631aa5dc8781908ecabde37669d9f','viewer','[]',1.79870277447105503081e+09,'[]');
CREATE TABLE topic_groups (
	topic TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (topic, name)
);
CREATE TABLE topic_summaries (
	subject TEXT NOT NULL, 
	monitor TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	reported_by TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	summary TEXT NOT NULL, 
	PRIMARY KEY (subject, monitor)
);
INSERT INTO "topic_summaries" VALUES('clicks-value','first',1,'COMPATGATE_ADMIN_TOKEN',1.79870277331750559809e+09,'{"topic":"clicks","subject":"clicks-value","partitions":[0],"partition_count":1,"records":100,"invalid":3,"lag":0,"paused":null,"cadence_seconds":300.0,"silence_seconds":900.0,"faults":[{"rule":"record-value-invalid","path":"fee","part":"value","count":3}],"versions":[{"subject":"clicks-value","version":1,"count":97}],"warnings":[{"rule":"records-late","path":"","message":"A tenth of the records were late."}],"stopped":[{"partition":0,"offset":7,"reason":"invalid-record","message":"The record is invalid."}]}');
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
	unsettled_until DOUBLE NOT NULL, found_after_restore BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT versions_once UNIQUE (subject, semver)
);
INSERT INTO "versions" VALUES(1,'orders','live','gate',1,'99999e1e8724f9fec8f4c5dc1efd9b047453784833f7473a4e600bbd0c983220',1,'1.0.0','none',0,NULL,'3a2139324ef7ad8081c3ea8168eb509c079b4d3d83a887ce6a71e1e15e5160a0',1,NULL,1.7987027728975067139e+09,0.0,0);
INSERT INTO "versions" VALUES(2,'orders','live','gate',2,'f1e85eeda85f49d68092b829a2ff833dd1868dce6002a719a9caa0c8e8aa5dff',2,'1.0.1','patch',0,'[{"path": "note", "since": "2026-12-31", "remove_after": "2027-03-31", "replaced_by": null, "receipt": 4, "presence": "field"}]','332a7b2cdf1c91af91efa0910e2dac607fcbbedb7d8f5a2cd081b5ebfa620f2d',2,NULL,1.79870277293087553983e+09,0.0,0);
INSERT INTO "versions" VALUES(3,'notices','live','gate',1,'8539820326fc5649c847457e33779e4fc792989c3351b63d93c5f88c736ab424',3,'1.0.0','none',0,'[{"path": "fax", "since": "2026-12-31", "remove_after": "2027-04-30", "replaced_by": null, "receipt": null, "presence": "field"}]','c632e849804b3275cf2fe19dff293666c11480557f281683a061974b8dcd2407',5,NULL,1.798702773071940422e+09,0.0,0);
INSERT INTO "versions" VALUES(4,':.eu:events','live','gate',1,'693a314eeae084bd897068cbdd5fee9e4570798c04d07b9c770352afcab56e01',1,'1.0.0','none',0,NULL,'1e93be675fc720ed32a7e35a29b28a839a8b2ecb1e32836599236c2c0c139ebb',6,NULL,1.79870277309271192544e+09,0.0,0);
INSERT INTO "versions" VALUES(5,'parcels','live','gate',1,'cd39c32fdae461c7008c9cf0c81125ee4c3b783bfba5fab155b1530f1491b190',4,'1.0.0','none',0,NULL,'e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893',7,NULL,1.79870277311483621595e+09,0.0,0);
INSERT INTO "versions" VALUES(6,'parcels','live','gate',2,'5424613f9074e5146eb0bde62392b830679cdd3a4e445a8f26df9eb4d5205d8e',5,'1.0.1','patch',0,NULL,'c529e60bf74861b910bd767ee499294ec64920c1987633fcd53ff72a91926e4f',8,NULL,1.79870277314017605781e+09,0.0,0);
INSERT INTO "versions" VALUES(7,'holders','live','gate',1,'15abb700b0fcf3a446cb9a5fc7e83b826b14a5f47acf0b44497f477de91ac358',6,'1.0.0','none',0,NULL,'566e06124af4b1f2219471ae8dec6329bc5e6dc2809d77374cfe0c3923af7ae5',9,NULL,1.79870277316090941424e+09,0.0,0);
INSERT INTO "versions" VALUES(8,'gone','live','gate',1,'99999e1e8724f9fec8f4c5dc1efd9b047453784833f7473a4e600bbd0c983220',7,'1.0.0','none',0,NULL,'a29ab302b9aad166e105803bd6d9252ee535a69d3b90377b06eca60b49ae772b',10,NULL,1.79870277317880296712e+09,0.0,0);
INSERT INTO "versions" VALUES(9,'gone','deleted','gate',2,'f1e85eeda85f49d68092b829a2ff833dd1868dce6002a719a9caa0c8e8aa5dff',8,'1.0.1','patch',0,NULL,'f48aac98845ed9813bf84894fefc71c06a0dc3ad145f4693b0102d48858110d5',11,NULL,1.79870277319732022286e+09,0.0,0);
INSERT INTO "versions" VALUES(10,'held','live','gate',1,'99999e1e8724f9fec8f4c5dc1efd9b047453784833f7473a4e600bbd0c983220',1,'1.0.0','none',0,NULL,'3a2139324ef7ad8081c3ea8168eb509c079b4d3d83a887ce6a71e1e15e5160a0',15,NULL,1.79870277324083447452e+09,0.0,0);
INSERT INTO "versions" VALUES(11,'certified','live','gate',1,'f1e85eeda85f49d68092b829a2ff833dd1868dce6002a719a9caa0c8e8aa5dff',2,'1.0.0','none',0,NULL,'332a7b2cdf1c91af91efa0910e2dac607fcbbedb7d8f5a2cd081b5ebfa620f2d',18,NULL,1.79870277333793115613e+09,0.0,0);
CREATE INDEX versions_by_state ON versions (state);
CREATE INDEX decisions_by_fold ON decisions (fold);
CREATE INDEX approvals_by_subject ON approvals (subject, status);
CREATE INDEX approvals_by_status ON approvals (status, created_at);
CREATE INDEX outbox_by_subject ON outbox (sink, subject, id);
CREATE INDEX consumers_by_subject ON consumers (subject);
CREATE INDEX consumers_by_source ON consumers (source);
CREATE INDEX fetches_by_time ON fetches (last_at);
CREATE INDEX certifications_by_subject ON certifications (subject);
CREATE INDEX decisions_by_subject ON decisions (subject, id, kind, decision);
CREATE INDEX decisions_by_kind ON decisions (kind, id, decision);
CREATE INDEX decisions_by_decision ON decisions (decision, id);
CREATE INDEX decisions_by_time ON decisions (last_at, id, subject, at, kind, decision, outcome, approval_id);
CREATE INDEX attempts_by_subject ON decisions (subject, last_at, id, at, kind, decision, outcome, approval_id);
CREATE INDEX decisions_by_outcome ON decisions (outcome, kind, decision, last_at, approval_id);
CREATE INDEX refusals_by_subject ON decisions (subject, last_at, decision, outcome, kind) WHERE (decision || '') IN ('hold', 'reject', 'unjudged');
CREATE INDEX refusals_by_rule ON decisions (rule, last_at, decision, outcome, kind) WHERE (decision || '') IN ('hold', 'reject', 'unjudged');
CREATE INDEX versions_by_subject ON versions (subject, state, number);
CREATE INDEX approvals_by_time ON approvals (created_at, id);
CREATE INDEX rulings_by_approval ON rulings (approval_id, id);
CREATE INDEX notified_by_time ON notified (until);
CREATE INDEX replays_by_approval ON replays (approval_id, id);
CREATE INDEX monitored_topics_by_time ON monitored_topics (at);
CREATE INDEX topic_summaries_by_time ON topic_summaries (at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('rulings',1);
INSERT INTO "sqlite_sequence" VALUES('decisions',19);
INSERT INTO "sqlite_sequence" VALUES('outbox',3);
INSERT INTO "sqlite_sequence" VALUES('replays',1);
COMMIT;
