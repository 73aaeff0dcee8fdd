// The OpenID Connect provider of the tests. Its settings come as JSON on standard input: see oidc.py.
import { generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json, text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { packages, client, users } = await json(process.stdin);
const { default: Provider } = await import(pathToFileURL(createRequire(`${packages}/`).resolve("oidc-provider")));
const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const key = newKey();

// The provider's own login page loads a font from another host, so the tests have this one.
const LOGIN_PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,"><form method="post">
  <label>User <input name="user"></label><button>Continue</button><button name="cancel">Cancel</button></form>`;

const server = createServer();
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
// To a browser, localhost is another site than the gate's 127.0.0.1, as a real provider would be.
const issuer = `http://localhost:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [client],
  jwks: { keys: [key.export({ format: "jwk" })] },
  cookies: { keys: [randomBytes(32).toString("hex")] },
  claims: { profile: ["preferred_username"], email: ["email", "email_verified"], groups: ["groups"] },
  features: { devInteractions: { enabled: false } },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ ...users[nameOf(sub)].claims, sub }) }),
  async loadExistingGrant({ oidc }) {
    const grant = new provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
    grant.addOIDCScope(oidc.params.scope);
    await grant.save();
    return grant;
  },
});

const nameOf = (sub) => sub.replace("id-of-", "");

provider.use(async (context, next) => {
  await next();
  if (context.body?.id_token) context.body.id_token = withFaults(context.body.id_token);
});

function withFaults(idToken) {
  const [header, payload] = idToken.split(".");
  const claims = JSON.parse(Buffer.from(payload, "base64url"));
  const { id_token: changes, signs_with_another_key } = users[nameOf(claims.sub)];
  if (!changes && !signs_with_another_key) return idToken;
  const signed = `${header}.${Buffer.from(JSON.stringify({ ...claims, ...changes })).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), signs_with_another_key ? newKey() : key).toString("base64url")}`;
}

const serveProvider = provider.callback();
server.on("request", async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return serveProvider(request, response);
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(LOGIN_PAGE);
  const form = new URLSearchParams(await text(request));
  const result = form.has("cancel") ? { error: "access_denied" } : { login: { accountId: `id-of-${form.get("user")}` } };
  await provider.interactionFinished(request, response, result);
});
console.log(issuer);
