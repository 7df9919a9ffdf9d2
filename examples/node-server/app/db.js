const { Pool } = require('pg');

const db = new Pool({ connectionString: process.env.DATABASE_URL });

const migrate = () =>
  db.query(`
    create table if not exists users (id serial primary key, name text not null);
    create table if not exists sessions (id text primary key, user_id int references users);
    create table if not exists orders (id serial primary key, user_id int references users, total int, status text default 'paid');
    create table if not exists messages (id serial primary key, user_id int references users, text text)`);

module.exports = { db, migrate };
