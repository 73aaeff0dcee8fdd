const { createFileRegistry, createMutableRegistry, fromBinary, fromJson, toJson } = require('@bufbuild/protobuf')
const { FileDescriptorSetSchema } = require('@bufbuild/protobuf/wkt')
const confluent = require('@confluentinc/schemaregistry')
const serve = require('./serve')

const { SchemaRegistryClient, SerdeType } = confluent
const SERIALIZERS = { AVRO: confluent.AvroSerializer, JSON: confluent.JsonSerializer }
const DESERIALIZERS = { AVRO: confluent.AvroDeserializer, JSON: confluent.JsonDeserializer }

function connect({ url, user, password, token }) {
  return new SchemaRegistryClient({
    baseURLs: [url],
    basicAuthCredentials: user && { credentialsSource: 'USER_INFO', userInfo: `${user}:${password}` },
    bearerAuthCredentials: token && {
      credentialsSource: 'STATIC_TOKEN',
      token,
      logicalCluster: 'lsrc-1',
      identityPoolId: 'pool-1',
    },
  })
}

const info = ({ schema, type }) => ({ schema, schemaType: type })
const topic = ({ subject }) => subject.replace(/-value$/, '')

serve(connect, {
  register: (client, request) => client.register(request.subject, info(request)),
  look_up: (client, request) => client.getId(request.subject, info(request)),
  async encode(client, request) {
    // Without an id, the serializer derives a schema from the record and registers that.
    const config = request.id ? { useSchemaId: request.id } : { autoRegisterSchemas: true }
    const serializer = new SERIALIZERS[request.type](client, SerdeType.VALUE, config)
    return (await serializer.serialize(topic(request), request.record)).toString('base64')
  },
  async encode_protobuf(client, request) {
    // The descriptors stand in for generated code, which holds the same ones.
    const files = createFileRegistry(fromBinary(FileDescriptorSetSchema, Buffer.from(request.descriptors, 'base64')))
    const config = { autoRegisterSchemas: request.auto_register, registry: createMutableRegistry(files) }
    const serializer = new confluent.ProtobufSerializer(client, SerdeType.VALUE, config)
    const record = fromJson(files.getMessage(request.message_name), request.record)
    return (await serializer.serialize(topic(request), record)).toString('base64')
  },
  async decode_protobuf(client, request) {
    const deserializer = new confluent.ProtobufDeserializer(client, SerdeType.VALUE, {})
    const record = await deserializer.deserialize(topic(request), Buffer.from(request.message, 'base64'))
    return toJson(deserializer.fileRegistry.getMessage(record.$typeName), record)
  },
  decode(client, request) {
    const deserializer = new DESERIALIZERS[request.type](client, SerdeType.VALUE, {})
    return deserializer.deserialize(topic(request), Buffer.from(request.message, 'base64'))
  },
})
