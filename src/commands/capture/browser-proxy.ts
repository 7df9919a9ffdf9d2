import { once } from 'node:events';
import { createServer, request as send, type IncomingMessage, type ServerResponse } from 'node:http';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { cookieJarOf, noteCredentials, type SignIn } from '../../run/app/server-client';
import { parseJson } from '../../util/json/parse-json';
import { outsideAllRuns } from '../../util/scope/context';
import type { Secrets } from '../../util/text/secrets';

const NOT_NOW = 'The world is being reset. Reload this page when the terminal says so.';
const NOT_OURS = 'Only the page at the address that the terminal shows may use the app, since it is signed in.';

/** The app, for the length of one conversation. */
export interface Target {
  url: string;
  signIn: SignIn;
  secrets: Secrets;
  /** Awaited before a request is passed on. */
  onRequest(request: IncomingMessage, body: Buffer, isOpen: () => boolean): Promise<void>;
}

/**
 * Lets a browser use the app as the user that `setup` has signed in. The cookies stay in this process. The address is
 * 127.0.0.1, since a browser shares the cookies of localhost with the developer's own server.
 */
export class BrowserProxy {
  private target: (Target & ReturnType<typeof cookieJarOf>) | undefined;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((request, response) => {
    this.forward(request, response).catch(() => response.destroy());
  })
    .on('connection', (socket) => this.sockets.add(socket.on('close', () => this.sockets.delete(socket))))
    .on('upgrade', (request, socket, head) => this.tunnel(request, socket, head));

  static async start(): Promise<BrowserProxy> {
    const proxy = new BrowserProxy();
    await once(
      outsideAllRuns(() => proxy.server.listen(0, '127.0.0.1')),
      'listening',
    );
    return proxy;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** With none, new requests are turned away, so that a page cannot write into the runs that prove a scenario. */
  leadTo(target: Target | undefined): void {
    this.target = target && { ...target, ...cookieJarOf(target.signIn, target.secrets) };
  }

  disconnect(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  close(): void {
    this.server.close();
    this.disconnect();
  }

  /** Any site that the browser has open can send requests to loopback. */
  private isOwn({ headers: { host, origin = this.url } }: IncomingMessage): boolean {
    return `http://${host}` === this.url && origin === this.url;
  }

  private headersFor(
    { headers, url: path = '/' }: IncomingMessage,
    { url, jar, signIn }: NonNullable<BrowserProxy['target']>,
  ) {
    const own = jar.getCookiesSync(url + path).map((cookie) => cookie.cookieString());
    // The page's scripts may keep settings in cookies of their own.
    const isOwn = (pair: string) => own.some((other) => other.split('=')[0] === pair.split('=')[0]);
    const cookie = [...own, ...(headers.cookie?.split('; ') ?? []).filter((pair) => !isOwn(pair))].join('; ');
    const moved = Object.entries({ ...headers, cookie, 'accept-encoding': undefined }).flatMap(([name, value]) =>
      value ? [[name, `${value as string}`.replace(this.url, url)]] : [],
    );
    const added = Object.fromEntries(new Headers(signIn.headers));
    return { ...(Object.fromEntries(moved) as Record<string, string>), ...added, host: new URL(url).host };
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(request);
    const { target } = this;
    if (!this.isOwn(request) || !target) {
      const [status, text] = this.isOwn(request) ? [503, NOT_NOW] : [403, NOT_OURS];
      response.writeHead(status, { 'content-type': 'text/plain' }).end(text);
      return;
    }
    // What the page sends or gets as a credential may be stored under a name that does not show it to be one.
    noteCredentials({ ...request.headers, cookie: undefined }, target.secrets);
    target.secrets.learn(parseJson(body.toString()) ?? Object.fromEntries(new URLSearchParams(body.toString())));
    await target.onRequest(request, body, () => !response.writableEnded && !response.destroyed);
    const { method, url: path } = request;
    const sent = send(target.url, { method, path, headers: this.headersFor(request, target), agent: false }).end(body);
    response.on('close', () => sent.destroy());
    const [answer] = (await once(sent, 'response')) as [IncomingMessage];
    const { 'set-cookie': cookies = [], location, ...headers } = answer.headers;
    for (const cookie of cookies) target.jar.setCookieSync(cookie, target.url + path, { ignoreError: true });
    if (cookies.length > 0) target.noteSecrets();
    response.writeHead(answer.statusCode ?? 502, {
      ...headers,
      ...(location && { location: location.replace(target.url, this.url) }),
      // A script may have to read a cookie, such as a token against CSRF. With no expiry, the browser does not store it.
      'set-cookie': target.jar
        .getCookiesSync(target.url + path, { http: false })
        .map((cookie) => `${cookie.cookieString()}; Path=/`),
      // A page that was kept would show a world that has been reset.
      'cache-control': 'no-cache',
    });
    if (method !== 'GET' && !/event-stream/.test(`${headers['content-type']}`)) {
      const chunks: Buffer[] = [];
      answer
        .on('data', (chunk: Buffer) => chunks.push(chunk))
        .on('end', () => target.secrets.learn(parseJson(Buffer.concat(chunks).toString()) ?? ''));
    }
    pipeline(answer, response, () => {});
  }

  /** A development server's page may not start until its WebSocket has connected. */
  private tunnel(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const { target } = this;
    if (!target || !this.isOwn(request)) {
      socket.destroy();
      return;
    }
    const lines = Object.entries(this.headersFor(request, target)).map(([name, value]) => `${name}: ${value}\r\n`);
    const app = connect(Number(new URL(target.url).port), 'localhost');
    app.write(Buffer.concat([Buffer.from(`GET ${request.url} HTTP/1.1\r\n${lines.join('')}\r\n`, 'latin1'), head]));
    pipeline(socket, app, socket, () => {});
  }
}
