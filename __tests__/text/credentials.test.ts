import { withoutCredentials } from '../../src/commands/draft/redact';
import { readModelRequest } from '../../src/edge/model/model-request';
import { Marks } from '../../src/edge/model/recording/marks';
import { credentialsInHead } from '../../src/util/text/credentials';
import { redact, REDACTED, Secrets } from '../../src/util/text/secrets';

const VALUE = 'q7Zr2mXw9LpK4vTb';

beforeEach(() => void jest.replaceProperty(process, 'env', {}));
afterEach(() => jest.restoreAllMocks());

test.each(['OPENAI_API_KEY', 'STRIPE_KEY', 'SECRET_KEY_BASE', 'DB_PWD', 'GPG_PASSPHRASE', 'SESSION_COOKIE'])(
  '%s is a credential in a trace, and in the environment',
  (name) => {
    const trace = [{ [name]: VALUE }, `export ${name}=${VALUE}1`, `{"${name}": "2${VALUE}"}`];
    for (const each of trace) expect(JSON.stringify(withoutCredentials(each))).not.toContain(VALUE);
    process.env[name] = VALUE;
    expect(redact(`It is ${VALUE}.`)).toBe(`It is ${REDACTED}.`);
  },
);

test.each([
  ['PWD', '/home/someone/shop'],
  ['GOOGLE_APPLICATION_CREDENTIALS', '/etc/google/shop.json'],
  ['GIT_AUTHOR_NAME', 'Augusta Lovelace'],
  ['TABLE_SORT_KEY', 'customerNumber'],
  ['TOKENIZER', 'cl100k_base_large'],
  ['SESSION_COOKIE', 'connect.sid'],
])('the variable %s=%s is none', (name, value) => {
  process.env[name] = value;
  expect(redact(value)).toBe(value);
});

test('a trace keeps fields that only sound like one', () => {
  const trace = { idempotency_key: VALUE, assignee: VALUE, pageToken: VALUE, note: `ORDER_ID=${VALUE}` };
  expect(withoutCredentials(trace)).toEqual(trace);
});

test("a request's credentials are labelled by their variables, and the others by their order", async () => {
  Object.assign(process.env, { SESSION_COOKIE: 'session=cookie-value', OPENAI_API_KEY: 'key-from-the-variable' });
  const headers = { authorization: 'Bearer key-from-the-variable', cookie: 'session=cookie-value', 'x-sig': VALUE };
  const body = JSON.stringify({ api_key: 'key-in-the-body', prompt_cache_key: 'no-credential', messages: [] });
  const request = await readModelRequest(['http://127.0.0.1/chat/completions', { method: 'POST', headers, body }]);
  const secrets = new Secrets();
  // Each of a run's requests has them again.
  for (const each of [...request!.credentials, ...request!.credentials]) secrets.addKey(each);

  const recorded = new Marks(secrets);
  const marks = ['OPENAI_API_KEY', 'SESSION_COOKIE', '#1', '#2', '#3'].map((label) => `${REDACTED}{${label}}`);
  const restored = recorded.restore(marks);
  expect(restored).toEqual(['key-from-the-variable', 'session=cookie-value', VALUE, 'key-in-the-body', REDACTED]);
  expect([...recorded.absent]).toEqual(['#3']);
});

test('a recorded request is marked as before, where one variable holds the value of another', () => {
  Object.assign(process.env, { SHOP_AUTHORIZATION: `Bearer ${VALUE}`, SHOP_TOKEN: VALUE });
  expect(redact(`Sent Bearer ${VALUE}`)).toBe(`Sent Bearer ${REDACTED}`);
});

test("a service's header holds a credential after a scheme, but not in a phrase", () => {
  expect(credentialsInHead(`x-shop-auth: Token ${VALUE}\r\nx-auth: approved by the owner`)).toEqual([`Token ${VALUE}`]);
});
