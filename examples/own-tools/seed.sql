insert into products values ('kettle', 4), ('mug', 20);

insert into orders values
  (1, 'one@example.com', 'delivered'),
  (2, 'two@example.com', 'processing'),
  (3, 'three@example.com', 'processing');

insert into order_items values (1, 'kettle', 1), (2, 'kettle', 1), (2, 'mug', 2), (3, 'mug', 6);
