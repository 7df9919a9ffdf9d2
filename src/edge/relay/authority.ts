import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import type { Extension } from '@peculiar/x509';
import { getOrInsert } from '../../util/memoize';
import { realNow } from '../../util/text/real-now';
import { DAY_MS } from '../../util/text/times';

type Library = typeof import('@peculiar/x509');

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const NAME = 'CN=agent-scenarios';

/** For one host, in PEM. */
export interface Issued {
  key: string;
  cert: string;
}

/** Signs for the hosts that the relay stands in for. Its key cannot be exported, and so never leaves this thread's memory. */
export class Authority {
  /** In PEM, once `start` has resolved. */
  certificate: string | undefined;
  private root: ReturnType<Authority['make']> | undefined;
  private readonly issued = new Map<string, Promise<Issued>>();

  async start(): Promise<string> {
    return (this.certificate = (await (this.root ??= this.make())).cert);
  }

  issue(host: string): Promise<Issued> {
    return getOrInsert(this.issued, host, async () => {
      const { keys, cert } = await this.make({ host, issuer: (await (this.root ??= this.make())).keys });
      return { cert, key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) as string };
    });
  }

  /** Since 3.13, Python insists on the key identifiers and the authority's usage. */
  private async make(leaf?: { host: string; issuer: webcrypto.CryptoKeyPair }) {
    const x509 = require('@peculiar/x509') as Library;
    const crypto = webcrypto as Parameters<Library['X509CertificateGenerator']['create']>[1];
    const keys = await webcrypto.subtle.generateKey(ALGORITHM, leaf !== undefined, ['sign', 'verify']);
    const { issuer = keys, host = '' } = leaf ?? {};
    const extensions: Extension[] = [
      new x509.BasicConstraintsExtension(!leaf, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags[leaf ? 'digitalSignature' : 'keyCertSign'], true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey, false, crypto),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey, false, crypto),
    ];
    if (leaf) {
      extensions.push(new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]));
      extensions.push(new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]));
    }
    const now = realNow();
    const certificate = await x509.X509CertificateGenerator.create(
      {
        subject: leaf ? `${NAME} relay` : NAME,
        issuer: NAME,
        notBefore: new Date(now - DAY_MS),
        notAfter: new Date(now + 30 * DAY_MS),
        publicKey: keys.publicKey,
        signingKey: issuer.privateKey,
        signingAlgorithm: ALGORITHM,
        extensions,
      },
      crypto,
    );
    return { keys, cert: certificate.toString('pem') };
  }
}
