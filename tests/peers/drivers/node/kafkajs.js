const { COMPATIBILITY, SchemaRegistry } = require('@kafkajs/confluent-schema-registry')
const serve = require('./serve')

function connect({ url, user, password, token }) {
  const bearer = () => ({ request: (request) => request.enhance({ headers: { Authorization: `Bearer ${token}` } }) })
  return new SchemaRegistry({ host: url, auth: user && { username: user, password }, middlewares: token && [bearer] })
}

serve(connect, {
  async register(registry, { subject, schema, type, level, update_config: updateConfig = true }) {
    if (level && !(level in COMPATIBILITY)) throw new Error(`there is no COMPATIBILITY.${level}`)
    const options = { subject, updateConfig, ...(level && { compatibility: COMPATIBILITY[level] }) }
    return (await registry.register({ schema, type }, options)).id
  },
  look_up: (registry, { subject, schema, type }) => registry.getRegistryIdBySchema(subject, { schema, type }),
  encode: async (registry, { id, record }) => (await registry.encode(id, record)).toString('base64'),
  decode: (registry, { message }) => registry.decode(Buffer.from(message, 'base64')),
})
