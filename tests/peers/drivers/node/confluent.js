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
  decode(client, request) {
    const deserializer = new DESERIALIZERS[request.type](client, SerdeType.VALUE, {})
    return deserializer.deserialize(topic(request), Buffer.from(request.message, 'base64'))
  },
})
