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
import { keepFetchHooked } from '../../model/fetch-hook';
import type { Sent } from './read-request';
import { ServiceCopy, type Service } from './service-copy';
import { serviceServer } from './service-server';
import type { AnswerContext, ParsedRequest } from './user-code';

type Answer = Response | undefined | null | void;

interface ServiceOptions<State> {
  /** A name, with a port if it has one, or a list of them. */
  host: string | readonly string[];
  /** With none, or where it returns nothing, a write gets `{}` and a read fails the run. */
  answer?: (request: Request, context: AnswerContext<State>) => Answer | Promise<Answer>;
  /** Data that `answer` may change. It shows beside `sent`. */
  state?: State;
  /**
   * Requests that change nothing, besides GET, HEAD, OPTIONS and GraphQL's queries. A function decides alone, for those too.
   *
   * @example
   * reads: ['POST /search']
   * reads: ({ operation }) => operation === 'GetItem' || operation === 'Query'
   */
  reads?: readonly string[] | ((request: ParsedRequest) => boolean | undefined | Promise<boolean | undefined>);
  /** Reads that `answer` leaves unanswered go to the real host, and are recorded and replayed. */
  forwardReads?: boolean;
  /**
   * The header under which the service takes a repeated request for one, or `false` if it has none. Default: `'Idempotency-Key'`.
   *
   * @example
   * idempotencyKey: 'PayPal-Request-Id'
   */
  idempotencyKey?: string | false;
}

const OPTIONS: Record<keyof ServiceOptions<object>, OptionKind> = {
  host: [
    'a host with no scheme or path, such as "api.example.com", or a list of them',
    (value) => isHost(value) || (isList(value) && value.length > 0 && value.every(isHost)),
    ['url', 'baseUrl', 'origin'],
  ],
  answer: kinds.callback,
  state: kinds.record,
  reads: [
    `a function, or a list, each ${REQUEST_PATTERN[0]}`,
    (value) => typeof value === 'function' || (isList(value) && value.every(isRequestPattern)),
  ],
  forwardReads: kinds.flag,
  idempotencyKey: [
    'the name of a header, such as "Idempotency-Key", or false',
    (value) => value === false || (typeof value === 'string' && /^[\w-]+$/.test(value)),
  ],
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
  const { answer, state = {}, reads = [], forwardReads = false, idempotencyKey = 'Idempotency-Key' } = options;
  if (Object.hasOwn(state, 'sent'))
    throw new UsageError('serviceStore: "state" has the key "sent", which is the list of its writes. Rename that key.');
  const start = copyJson(state, { subject: 'serviceStore: "state"', frozen: true }) as JsonObject;
  const hosts = [options.host].flat().map((host) => host.toLowerCase());
  for (const host of hosts) services().hosts.add(host);
  const server = serviceServer();
  const service = { answer, reads, forwardReads, idempotencyKey } as Service;
  server.spares.set(
    hosts,
    () => new ServiceCopy(service, { ...start, sent: [] }, { isBesideCall: () => false }, async () => {}),
  );
  gate().hookTls();
  keepFetchHooked(globalThis);

  async function seed(wanted: JsonObject = start): Promise<Seed<JsonObject>> {
    const { sent = Object.freeze([]) } = wanted;
    if (!isList(sent)) throw new Error('Its "sent" must be a list.');
    await server.started;
    const data = Object.freeze({ ...wanted, sent });
    function open(run: OwnRun): ServiceCopy {
      const settle = () => server.settle((engine) => engine.data.copyOf(store) === copy);
      const onLook = server.stubs.watchMocks(hosts, (message) => run.fail(message));
      const copy: ServiceCopy = new ServiceCopy(service, data, { ...run, onLook }, settle);
      return copy;
    }
    return { data, open };
  }

  const store: Store = tag({ seed }, 'own store', { hosts } satisfies OwnStore);
  return store as Store<State & { sent: Sent[] }>;
}
