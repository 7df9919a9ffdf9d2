create table products (
  sku text primary key,
  stock integer not null check (stock >= 0)
);

create table orders (
  id serial primary key,
  email text not null,
  status text not null default 'processing'
);

create table order_items (
  order_id integer references orders on delete cascade,
  sku text references products,
  quantity integer not null check (quantity > 0),
  primary key (order_id, sku)
);

create table returns (
  id uuid primary key default gen_random_uuid(),
  order_id integer not null references orders,
  reason text not null,
  opened_at timestamptz not null default now()
);
