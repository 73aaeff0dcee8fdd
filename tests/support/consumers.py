"""Importing consumers straight through the admin API."""


def put(gate, source, subject, *consumers):
    body = {"kind": "catalogue", "subjects": [subject], "consumers": [{"subject": subject} | e for e in consumers]}
    return gate.admin.send("PUT", f"/api/v1/sources/{source}", body)


def reader(id, confidence, *reads, **more):
    return {"id": id, "confidence": confidence, "reads": None if confidence == "table_only" else reads, **more}
