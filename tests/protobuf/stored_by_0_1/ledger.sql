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
INSERT INTO "approvals" VALUES('4c0d13adf6ed4a70','left','config','f649f7edd3026ed422c9ce611089add8f25102ef90973d77db1841a855d37f02','422ac9d7c803ee5cc5ba2606867830c52b3a50564e828c3bf3cb9e0a05cc8616','spent','[]',NULL,NULL,'Compatgate holds for approval this change to the configuration of "left": {"compatibility": "NONE"}. It would lower the compatibility level of "left" from BACKWARD to NONE (actions.weaken).',NULL,1.79869735317255783086e+09,1.79930215317255783082e+09,'COMPATGATE_ADMIN_TOKEN',1.79869735319693565371e+09,'agreed with the consumers');
INSERT INTO "approvals" VALUES('a65de1ada5c19eae','held.major','register','e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893','e86da2f844655557b9ac903aa0f5a7eb36aae5d1eaf812f10bda6029ec7c17cf','spent','[]',NULL,NULL,'Compatgate holds for approval this schema for "held.major" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "held.major", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}',1.79869735334841465953e+09,1.79930215334841465948e+09,'COMPATGATE_ADMIN_TOKEN',1.79869735336298370359e+09,'agreed');
INSERT INTO "approvals" VALUES('067b2c61522f0f7a','held.major','register','0ef9b258f6a609a8c9fc88eea7f22bb3b63c52dad44a545a5e37b0392228467a','82345a1f7e3e297b4ba1cc985f989d24f69bc18f61c5fad3d54f9186495b46c0','approved','[]',NULL,1,'Compatgate holds for approval this schema for "held.major" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "held.major", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}',1.79869735349038934704e+09,1.79930215349038934713e+09,'COMPATGATE_ADMIN_TOKEN',1.79869735350908422472e+09,'agreed');
INSERT INTO "approvals" VALUES('74b4589fd9aa7261','held.broken','register','e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893','e86da2f844655557b9ac903aa0f5a7eb36aae5d1eaf812f10bda6029ec7c17cf','spent','[]',NULL,NULL,'Compatgate holds for approval this schema for "held.broken" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "held.broken", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}',1798697353.54807,1799302153.54807,'COMPATGATE_ADMIN_TOKEN',1.7986973535626778602e+09,'agreed');
INSERT INTO "approvals" VALUES('31945a975d089e55','held.broken','register','41aacc4d4f4d5acffe46b135716f1f46e5cadbc8cadd08e7f47fad338d2f7036','82345a1f7e3e297b4ba1cc985f989d24f69bc18f61c5fad3d54f9186495b46c0','approved','[]',NULL,1,'Compatgate holds for approval this schema for "held.broken" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "held.broken", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}',1.79869735368396449094e+09,1.79930215368396449089e+09,'COMPATGATE_ADMIN_TOKEN',1.79869735369489407543e+09,'agreed');
INSERT INTO "approvals" VALUES('8368651baa60f3f6','held.pending','register','e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893','e86da2f844655557b9ac903aa0f5a7eb36aae5d1eaf812f10bda6029ec7c17cf','pending','[]',NULL,NULL,'Compatgate holds for approval this schema for "held.pending" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "held.pending", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}',1.79869735373475384716e+09,1.79930215373475384712e+09,NULL,NULL,NULL);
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
CREATE TABLE coverage (
	subject TEXT NOT NULL, 
	source TEXT NOT NULL, 
	PRIMARY KEY (subject, source)
);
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
INSERT INTO "decisions" VALUES(1,1.79869735233790421485e+09,1.79869735233790421485e+09,1,NULL,'texts','register','unjudged',1,'committed',NULL,NULL,NULL,1,1,'Compatgate admits, with warnings, this schema for "texts" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "texts", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(2,1.79869735244032168388e+09,1.79869735244032168388e+09,1,NULL,'texts','register','unjudged',1,'committed',NULL,NULL,NULL,2,2,'Compatgate admits, with warnings, this schema for "texts" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "texts", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(3,1.79869735250073480613e+09,1.79869735250073480613e+09,1,NULL,'texts','register','unjudged',1,'committed',NULL,NULL,NULL,3,3,'Compatgate admits, with warnings, this schema for "texts" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "texts", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(4,1.79869735258461308476e+09,1.79869735258461308476e+09,1,NULL,'spellings','register','unjudged',1,'committed',NULL,NULL,NULL,1,1,'Compatgate admits, with warnings, this schema for "spellings" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "spellings", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(5,1.79869735266132330887e+09,1.79869735266132330887e+09,1,NULL,'spellings','register','unjudged',1,'committed',NULL,NULL,NULL,2,4,'Compatgate admits, with warnings, this schema for "spellings" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "spellings", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(6,1.79869735272865891454e+09,1.79869735272865891454e+09,1,NULL,'spellings','register','unjudged',1,'committed',NULL,NULL,NULL,3,5,'Compatgate admits, with warnings, this schema for "spellings" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "spellings", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(7,1.79869735278769207007e+09,1.79869735278769207007e+09,1,NULL,'descriptors','register','unjudged',1,'committed',NULL,NULL,NULL,1,5,'Compatgate admits, with warnings, this schema for "descriptors" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "descriptors", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(8,1.79869735285580253599e+09,1.79869735285580253599e+09,1,NULL,'descriptors','register','unjudged',1,'committed',NULL,NULL,NULL,2,6,'Compatgate admits, with warnings, this schema for "descriptors" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "descriptors", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(9,1.79869735292067337039e+09,1.79869735292067337039e+09,1,NULL,'unparsable','register','unjudged',1,'committed',NULL,NULL,NULL,1,7,'Compatgate admits, with warnings, this schema for "unparsable" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "unparsable", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(10,1.79869735299614858631e+09,1.79869735299614858631e+09,1,NULL,'unparsable','register','unjudged',1,'committed',NULL,NULL,NULL,2,1,'Compatgate admits, with warnings, this schema for "unparsable" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "unparsable", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(11,1.79869735305672407148e+09,1.79869735305672407148e+09,1,NULL,'unresolved','register','unjudged',1,'committed',NULL,NULL,NULL,1,8,'Compatgate admits, with warnings, this schema for "unresolved" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "unresolved", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(12,1.79869735312009620671e+09,1.79869735312009620671e+09,1,NULL,'left','register','unjudged',1,'committed',NULL,NULL,NULL,1,1,'Compatgate admits, with warnings, this schema for "left" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.','{"subject": "left", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "warn", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(13,1.79869735317662763599e+09,1.79869735317662763599e+09,1,'832831790f843dd3b9ced79b7e74f685c2156aa3a83a687b95c718a847dc6b1b','left','config','hold',1,'stopped',NULL,NULL,'4c0d13adf6ed4a70',NULL,NULL,'Compatgate holds for approval this change to the configuration of "left": {"compatibility": "NONE"}. It would lower the compatibility level of "left" from BACKWARD to NONE (actions.weaken).
To go ahead as it is, ask an approver to run `compatgate approvals approve 4c0d13adf6ed4a70 --reason REASON` before 2027-01-07T06:09Z, then send the same request again.',NULL,NULL);
INSERT INTO "decisions" VALUES(14,1.79869735321659874908e+09,1.79869735321659874908e+09,1,NULL,'left','config','allow',1,'committed',NULL,NULL,'4c0d13adf6ed4a70',NULL,NULL,'Compatgate holds for approval this change to the configuration of "left": {"compatibility": "NONE"}. It would lower the compatibility level of "left" from BACKWARD to NONE (actions.weaken).
Approved by COMPATGATE_ADMIN_TOKEN: agreed with the consumers',NULL,NULL);
INSERT INTO "decisions" VALUES(15,1.79869735328472733501e+09,1.79869735328472733501e+09,1,NULL,'left','register','allow',1,'committed',NULL,NULL,NULL,2,9,'Compatgate admits this schema for "left" (NONE).','{"subject": "left", "decision": "allow", "enforced": true, "compatibility": "NONE", "compatible": true, "bump": "major", "previous": null, "version": "1.0.0", "changes": [{"rule": "schema-type-changed", "path": "", "bump": "major", "message": "PROTOBUF becomes AVRO. A reader of one schema type cannot decode records of another."}], "findings": []}',NULL);
INSERT INTO "decisions" VALUES(16,1.7986973533495042324e+09,1.7986973533495042324e+09,1,'0e2ce12520cc11e82970ae51b250b25a31ed778c455e1138592e92e320fa09a8','held.major','register','unjudged',1,'stopped',NULL,NULL,'a65de1ada5c19eae',NULL,NULL,'Compatgate holds for approval this schema for "held.major" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.
To go ahead as it is, ask an approver to run `compatgate approvals approve a65de1ada5c19eae --reason REASON` before 2027-01-07T06:09Z, then send the same request again.','{"subject": "held.major", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(17,1.79869735341275405887e+09,1.79869735341275405887e+09,1,NULL,'held.major','register','unjudged',1,'committed',NULL,NULL,'a65de1ada5c19eae',1,1,'Compatgate holds for approval this schema for "held.major" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.
Approved by COMPATGATE_ADMIN_TOKEN: agreed','{"subject": "held.major", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(18,1.79869735349147582053e+09,1.79869735349147582053e+09,1,'e19f52afe0d374b0e771bc33a4251e12f03d932ff7bd7f4dee2abebeb3936144','held.major','register','unjudged',1,'stopped',NULL,NULL,'067b2c61522f0f7a',NULL,NULL,'Compatgate holds for approval this schema for "held.major" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.
To go ahead as it is, ask an approver to run `compatgate approvals approve 067b2c61522f0f7a --reason REASON` before 2027-01-07T06:09Z, then send the same request again.','{"subject": "held.major", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(19,1.79869735354914689071e+09,1.79869735354914689071e+09,1,'28333bed0edacb44e6964f8e6f7282537fd6fbc7a90785e4b64d7e019b497bf2','held.broken','register','unjudged',1,'stopped',NULL,NULL,'74b4589fd9aa7261',NULL,NULL,'Compatgate holds for approval this schema for "held.broken" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.
To go ahead as it is, ask an approver to run `compatgate approvals approve 74b4589fd9aa7261 --reason REASON` before 2027-01-07T06:09Z, then send the same request again.','{"subject": "held.broken", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(20,1.79869735361103606219e+09,1.79869735361103606219e+09,1,NULL,'held.broken','register','unjudged',1,'committed',NULL,NULL,'74b4589fd9aa7261',1,1,'Compatgate holds for approval this schema for "held.broken" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.
Approved by COMPATGATE_ADMIN_TOKEN: agreed','{"subject": "held.broken", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(21,1.79869735368512701986e+09,1.79869735368512701986e+09,1,'8f7bfb84940dfed4c7d111fe83c67a33dc725370be699b136af2dc0f45bee813','held.broken','register','unjudged',1,'stopped',NULL,NULL,'31945a975d089e55',NULL,NULL,'Compatgate holds for approval this schema for "held.broken" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.
To go ahead as it is, ask an approver to run `compatgate approvals approve 31945a975d089e55 --reason REASON` before 2027-01-07T06:09Z, then send the same request again.','{"subject": "held.broken", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
INSERT INTO "decisions" VALUES(22,1.798697353735733509e+09,1.798697353735733509e+09,1,'e58d5b02ea117b49c5b6813a101ef325a0af4c5bbbc978a5f161c32e05fae305','held.pending','register','unjudged',1,'stopped',NULL,NULL,'8368651baa60f3f6',NULL,NULL,'Compatgate holds for approval this schema for "held.pending" (BACKWARD).
- This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides. [unsupported-type]
  Fix: Use Avro or JSON Schema, or ask the platform team about this subject.
To go ahead as it is, ask an approver to run `compatgate approvals approve 8368651baa60f3f6 --reason REASON` before 2027-01-07T06:09Z, then send the same request again.','{"subject": "held.pending", "decision": "unjudged", "enforced": true, "compatibility": "BACKWARD", "compatible": null, "bump": "none", "previous": null, "version": null, "changes": [], "findings": [{"rule": "unsupported-type", "path": "", "action": "approve", "against": null, "direction": null, "inherited": false, "message": "This is a PROTOBUF schema. The gate cannot read this schema type. The policy''s actions.unsupported decides.", "fix": "Use Avro or JSON Schema, or ask the platform team about this subject."}]}','unsupported-type');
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
CREATE TABLE subjects (
	name TEXT NOT NULL, 
	predating BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "subjects" VALUES('texts',0,3);
INSERT INTO "subjects" VALUES('spellings',0,3);
INSERT INTO "subjects" VALUES('descriptors',0,2);
INSERT INTO "subjects" VALUES('unparsable',0,2);
INSERT INTO "subjects" VALUES('unresolved',0,1);
INSERT INTO "subjects" VALUES('left',0,2);
INSERT INTO "subjects" VALUES('held.major',0,1);
INSERT INTO "subjects" VALUES('held.broken',0,1);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	principals TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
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
INSERT INTO "versions" VALUES(1,'texts','live','gate',1,'cd39c32fdae461c7008c9cf0c81125ee4c3b783bfba5fab155b1530f1491b190',1,NULL,'none',0,NULL,'e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893',1,NULL,1.79869735234829926494e+09,0.0);
INSERT INTO "versions" VALUES(2,'texts','live','gate',2,'5424613f9074e5146eb0bde62392b830679cdd3a4e445a8f26df9eb4d5205d8e',2,NULL,'none',0,NULL,'beb779f643679ef820a39b0ceb1b1e8377388a0491b9e8ce1d469d80c896304a',2,NULL,1.79869735244264912607e+09,0.0);
INSERT INTO "versions" VALUES(3,'texts','live','gate',3,'86d396a5e5c59fefe0620359a6574901d0186ad026e723569ac51c8c40807175',3,NULL,'none',0,NULL,'41aacc4d4f4d5acffe46b135716f1f46e5cadbc8cadd08e7f47fad338d2f7036',3,NULL,1.79869735250240564338e+09,0.0);
INSERT INTO "versions" VALUES(4,'spellings','live','gate',1,'cd39c32fdae461c7008c9cf0c81125ee4c3b783bfba5fab155b1530f1491b190',1,NULL,'none',0,NULL,'e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893',4,NULL,1.79869735259195852282e+09,0.0);
INSERT INTO "versions" VALUES(5,'spellings','live','gate',2,'8df2891e7475ff8e2a8ecfd40dacbebd134612fe3313f1f6cd10bbd410ca2173',4,NULL,'none',0,NULL,'31a33b70dda990ba49b605e2d6bc85844a4e54195f84d9c022924620d13a8d2d',5,NULL,1.79869735266512870792e+09,0.0);
INSERT INTO "versions" VALUES(6,'spellings','live','gate',3,'91e9f5cec50ec1c563167aea41bea633a17fcf0caab9c2233c99f739a23f3031',5,NULL,'none',0,NULL,'84d64ccb23574f88aebe4d362b8d9073b4e9c5bbf7973ac950308fa1e33edc6a',6,NULL,1.79869735273312139514e+09,0.0);
INSERT INTO "versions" VALUES(7,'descriptors','live','gate',1,'91e9f5cec50ec1c563167aea41bea633a17fcf0caab9c2233c99f739a23f3031',5,NULL,'none',0,NULL,'84d64ccb23574f88aebe4d362b8d9073b4e9c5bbf7973ac950308fa1e33edc6a',7,NULL,1.79869735278967547414e+09,0.0);
INSERT INTO "versions" VALUES(8,'descriptors','live','gate',2,'5836ee79b0cc0ed4fa4b5d8c0d7b27bc1b063caed3fbedd7ad0319439952ce6a',6,NULL,'none',0,NULL,'c529e60bf74861b910bd767ee499294ec64920c1987633fcd53ff72a91926e4f',8,NULL,1.79869735286033058168e+09,0.0);
INSERT INTO "versions" VALUES(9,'unparsable','live','gate',1,'d6824e3349dfb2769b91c9b6d78db2bdf3ba8797f8ae35f56be0f2ea39eb5bfd',7,NULL,'none',0,NULL,'e64d2264edd9097b4a8d04055e3bd5eab243e98e3b21fbcc98c641fb25e23f46',9,NULL,1.79869735292490267753e+09,0.0);
INSERT INTO "versions" VALUES(10,'unparsable','live','gate',2,'cd39c32fdae461c7008c9cf0c81125ee4c3b783bfba5fab155b1530f1491b190',1,NULL,'none',0,NULL,'e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893',10,NULL,1.79869735299785161019e+09,0.0);
INSERT INTO "versions" VALUES(11,'unresolved','live','gate',1,'587e8c3dd7fae57b2f2b78a2448f0aefaa046561dbf74b479df74eca528c7981',8,NULL,'none',0,NULL,'2df7d21417579b7f228f967c3dc1435acb33ca2aa0e20e71e66488b27d3d13db',11,NULL,1.79869735305825090409e+09,0.0);
INSERT INTO "versions" VALUES(12,'left','live','gate',1,'cd39c32fdae461c7008c9cf0c81125ee4c3b783bfba5fab155b1530f1491b190',1,NULL,'none',0,NULL,'e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893',12,NULL,1.79869735312178707117e+09,0.0);
INSERT INTO "versions" VALUES(13,'left','live','gate',2,'2449c70d48fa8399f9d28efaca28702be180da20398493470852ece9fba1087b',9,'1.0.0','major',0,NULL,'776a26a29aa728b428af1a5be25659744a162a87c1d23a53e1c8a31478da3b23',15,NULL,1.79869735328810214994e+09,0.0);
INSERT INTO "versions" VALUES(14,'held.major','live','gate',1,'cd39c32fdae461c7008c9cf0c81125ee4c3b783bfba5fab155b1530f1491b190',1,NULL,'none',0,NULL,'e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893',17,'a65de1ada5c19eae',1.79869735341996407509e+09,0.0);
INSERT INTO "versions" VALUES(15,'held.broken','live','gate',1,'cd39c32fdae461c7008c9cf0c81125ee4c3b783bfba5fab155b1530f1491b190',1,NULL,'none',0,NULL,'e27a7508643bedb217948abf69c3810502767b1c8b64f3eacc521cb7cc9db893',20,'74b4589fd9aa7261',1.79869735361406469348e+09,0.0);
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
INSERT INTO "sqlite_sequence" VALUES('decisions',22);
COMMIT;
