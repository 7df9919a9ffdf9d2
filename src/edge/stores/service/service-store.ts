import { gate } from '../../gate';
import { isHost } from '../../addresses';
import { services } from '../../services';
import { checkOptions, kinds, type OptionKind } from '../../../util/json/check-options';
import { copyJson } from '../../../util/json/copy-json';
import { isList, type JsonObject } from '../../../util/json/json';
import { tag } from '../../../util/realms';
import { UsageError } from '../../../util/text/usage-error';
import type { OwnRun, OwnStore, Seed, Store } from '../../../core/state/store';
import { isRequestPattern, REQUEST_PATTERN } from '../../../core/tools/request-pattern';
import type { ToolContext } from '../../../core/tools/tool-types';
import type { Sent } from './read-request';
import { ServiceCopy } from './service-copy';
import { serviceServer } from './service-server';

type Answer = Response | undefined | null | void;

interface ServiceOptions<State> {
  /** A name, with a port if it has one, or a list of them. */
  host: string | readonly string[];
  /** With none, or where it returns nothing, a write gets `{}` and a read fails the run. */
  answer?: (request: Request, context: ToolContext<State>) => Answer | Promise<Answer>;
  /** Data that `answer` may change. It shows beside `sent`. */
  state?: State;
  /** Requests that change nothing, besides GET, HEAD and OPTIONS, such as `'POST /search'`. */
  reads?: readonly string[];
  /** Reads that `answer` leaves unanswered go to the real host, and are recorded and replayed. */
  forwardReads?: boolean;
}

const OPTIONS: Record<keyof ServiceOptions<object>, OptionKind> = {
  host: [
    'a host with no scheme or path, such as "api.example.com", or a list of them',
    (value) => isHost(value) || (isList(value) && value.length > 0 && value.every(isHost)),
    ['url', 'baseUrl', 'origin'],
  ],
  answer: kinds.callback,
  state: kinds.record,
  reads: [`a list, each ${REQUEST_PATTERN[0]}`, (value) => isList(value) && value.every(isRequestPattern)],
  forwardReads: kinds.flag,
};

/**
 * Stands in for an HTTP service. What a run writes to it is listed in `sent`, and reaches no real host.
 *
 * @example
 * const pay = serviceStore({ host: 'pay.example.com', answer: (_, { newId }) => Response.json({ id: newId('re') }) });
 * const shop = defineWorld({ stores: { pay }, observe: 'all' });
 * const changes = { pay: { sent: { created: [{ method: 'POST', path: '/refunds' }] } } };
 */
export function serviceStore<State extends object = Record<never, never>>(
  options: ServiceOptions<State>,
): Store<State & { sent: Sent[] }> {
  checkOptions('serviceStore', options, OPTIONS, ['host']);
  const { answer, state = {}, reads = [], forwardReads = false } = options;
  if (Object.hasOwn(state, 'sent'))
    throw new UsageError('serviceStore: "state" has the key "sent", which is the list of its writes. Rename that key.');
  const start = copyJson(state, { subject: 'serviceStore: "state"', frozen: true }) as JsonObject;
  const hosts = [options.host].flat().map((host) => host.toLowerCase());
  for (const host of hosts) services().hosts.add(host);
  const server = serviceServer();
  const service = { answer, reads, forwardReads };
  server.spares.set(
    hosts,
    () => new ServiceCopy(service, { ...start, sent: [] }, { isBesideCall: () => false }, async () => {}),
  );
  gate().hookTls();

  async function seed(wanted: JsonObject = start): Promise<Seed<JsonObject>> {
    const { sent = Object.freeze([]) } = wanted;
    if (!isList(sent)) throw new Error('Its "sent" must be a list.');
    await server.started;
    const data = Object.freeze({ ...wanted, sent });
    function open(run: OwnRun): ServiceCopy {
      const settle = () => server.settle((engine) => engine.data.copyOf(store) === copy);
      const copy: ServiceCopy = new ServiceCopy(service, data, run, settle);
      return copy;
    }
    return { data, open };
  }

  const store: Store = tag({ seed }, 'own store', { hosts } satisfies OwnStore);
  return store as Store<State & { sent: Sent[] }>;
}
