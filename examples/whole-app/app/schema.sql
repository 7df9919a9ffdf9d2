CREATE TABLE orders (
  id integer PRIMARY KEY,
  customer text NOT NULL,
  total integer NOT NULL,
  status text NOT NULL DEFAULT 'paid',
  note text
);

CREATE TABLE messages (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  customer text NOT NULL,
  content text NOT NULL
);
