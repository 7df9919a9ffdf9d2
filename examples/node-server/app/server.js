// A shop's support chat. It knows nothing of its tests.
const { randomUUID } = require('node:crypto');
const { readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');
const { chat } = require('./chat');
const { db, migrate } = require('./db');

const routes = {
  'GET /': (_, __, response) => response.setHeader('content-type', 'text/html').end(readFileSync('index.html')),
  async 'POST /signup'({ name }, _, response) {
    const session = randomUUID();
    await db.query(
      'with made as (insert into users (name) values ($1) returning id) insert into sessions select $2, id from made',
      [name, session],
    );
    response.setHeader('set-cookie', `session=${session}; HttpOnly`).end();
  },
  async 'GET /orders'(_, user, response) {
    const { rows } = await db.query('select id, total, status from orders where user_id = $1 order by id', [user]);
    response.end(JSON.stringify(rows));
  },
  async 'POST /orders'({ total }, user, response) {
    await db.query('insert into orders (user_id, total) values ($1, $2)', [user, total]);
    response.end();
  },
  async 'POST /chat'({ message }, user, response) {
    const reply = await chat(user, message);
    response.end(reply);
    // The user need not wait for this.
    await db.query('insert into messages (user_id, text) values ($1, $2), ($1, $3)', [user, message, reply]);
  },
};

async function answer(request, response) {
  const route = routes[`${request.method} ${request.url}`];
  const session = /session=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1];
  const [{ user_id: user } = {}] = (await db.query('select user_id from sessions where id = $1', [session])).rows;
  const body = route && request.method === 'POST' ? await json(request) : undefined;
  if (route && (user || ['/', '/signup'].includes(request.url))) await route(body, user, response);
  else response.writeHead(route ? 401 : 404).end();
}

const server = createServer((request, response) =>
  answer(request, response).catch((error) => {
    console.error(error);
    if (!response.headersSent) response.writeHead(500).end('Something went wrong.');
  }),
);
migrate().then(() => server.listen(process.env.PORT, 'localhost'));
