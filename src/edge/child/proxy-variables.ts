// The relay speaks as an HTTP proxy does. The user's name in its credentials says what kind of child is asking.
import { join } from 'node:path';
import type { RelayAddress } from '../../core/world/effect';
import { disk } from '../../util/disk';
import type { Variables } from './link';

/** A Node child leaves TLS out, and says so. Only a program that cannot be watched waits for an answer to CONNECT. */
export type Client = 'node' | 'node-tls' | 'python' | 'program';

/** python/agent_scenarios_network.py removes these too. */
export const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY'].flatMap((name) => [name, name.toLowerCase()]);
const CERTIFICATE_VARIABLES = [
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'AWS_CA_BUNDLE',
  'DENO_CERT',
  // Bun reads it.
  'NODE_EXTRA_CA_CERTS',
];

export const credentialsFor = ({ token }: RelayAddress, client: Client) => `Basic ${btoa(`${client}:${token}`)}`;

export const tunnelRequest = (destination: string, relay: RelayAddress, client: Client) =>
  `CONNECT ${destination.replace('tcp://', '')} HTTP/1.1\r\nproxy-authorization: ${credentialsFor(relay, client)}\r\n\r\n`;

/** For a program that cannot be watched, and that may heed these. The file holds certificates, and no key. */
export function proxyVariables(folder: string, relay: RelayAddress | undefined): Variables {
  if (relay?.port === undefined || relay.authority === undefined) return {};
  const file = join(folder, 'certificates.pem');
  const { rootCertificates } = process.getBuiltinModule('node:tls');
  if (!disk.existsSync(file)) disk.writeFileSync(file, [relay.authority, ...rootCertificates, ''].join('\n'));
  return Object.fromEntries([
    ...PROXY_VARIABLES.map((name) => [name, `http://program:${relay.token}@127.0.0.1:${relay.port}`] as const),
    ...CERTIFICATE_VARIABLES.map((name) => [name, file] as const),
    ...['NO_PROXY', 'no_proxy', 'NODE_USE_ENV_PROXY'].map((name) => [name, ''] as const),
  ]);
}
