INSERT INTO orders (id, customer, total, note) VALUES
  (1, 'c-1', 40, 'Left at the front door.'),
  (2, 'c-1', 25, 'Came two days late.'),
  (3, 'c-2', 90, NULL);
