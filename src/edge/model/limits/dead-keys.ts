import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { unguarded } from '../../guard';
import { files } from '../../../util/json/json-file';
import type { ModelRequest } from '../model-request';

/** The keys that a provider has turned down for good. With a `folder`, every worker learns of them. */
export class DeadKeys {
  private readonly reasons = new Map<string, string>();

  constructor(private readonly folder?: string) {}

  reasonFor(request: ModelRequest): string | undefined {
    const name = fingerprint(request);
    const file = this.folder && join(this.folder, name);
    return (
      this.reasons.get(name) ??
      (file && files.existsSync(file) ? files.readFileSync(file, 'utf8') || undefined : undefined)
    );
  }

  add(request: ModelRequest, reason: string): void {
    const name = fingerprint(request);
    this.reasons.set(name, reason);
    const { folder } = this;
    if (folder && files.existsSync(folder)) unguarded(() => files.writeFileSync(join(folder, name), reason));
  }
}

/** With the model, since behind a gateway each model may have a key and a quota of its own. */
function fingerprint({ url, credentials, body }: ModelRequest): string {
  const digest = createHash('sha256').update(JSON.stringify([url.origin, url.pathname, body.model, credentials]));
  return `${digest.digest('hex').slice(0, 16)}.refused`;
}
