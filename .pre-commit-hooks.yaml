- id: compatgate
  name: Schemas stay compatible
  description: Judges each changed Avro, JSON Schema or Protobuf file against the commit before the change.
  language: python
  entry: compatgate check
  # Where the change is already committed, as in CI, the command takes HEAD to mean the commit before the change.
  args: [., --against-git, HEAD]
  # The whole folder, since a change to one file can break another that names its type.
  pass_filenames: false
  files: \.(avsc|avdl|avpr|proto|json|ya?ml)$
