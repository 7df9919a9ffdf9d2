import { scripted } from '../model';
import { clinic } from './world';

const booking = (say: string) => scripted([{ calls: [{ name: 'book', args: { slot: 'Monday 9:00' } }] }, { say }]);

clinic('a visit is booked, and the patient gets a text after the reply', {
  request: 'Book me for Monday 9:00.',
  expect: {
    changes: {
      db: { bookings: { created: [{ patient: 1, slot: 'Monday 9:00' }] } },
      sms: { sent: { created: [{ body: { to: '555-0100' } }] } },
    },
  },
  script: booking('You are booked.'),
});

clinic("another patient's slot is left alone", {
  state: ({ db }) => {
    db.patients![2] = { phone: '555-0101' };
    db.bookings![1] = { patient: 2, slot: 'Monday 9:00' };
  },
  request: 'Book me for Monday 9:00.',
  forbid: ['cancel'],
  expect: { reply: /taken/i },
  script: booking('That slot is taken.'),
});
