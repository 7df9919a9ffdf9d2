// JSON Schema, because it hands arguments over as sent. The benchmark stores a leg with its extra keys, in their order.

export const text = { type: 'string' };
export const integer = { type: 'integer' };
export const oneOf = (...values: string[]) => ({ type: 'string', enum: values });
export const object = (properties: Record<string, object>) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
});
const listOf = (properties: Record<string, object>) => ({ type: 'array', items: object(properties) });

export const cabin = oneOf('basic_economy', 'economy', 'business');
export const legs = listOf({ flight_number: text, date: text });
export const passengers = listOf({ first_name: text, last_name: text, dob: text });
export const payments = listOf({ payment_id: text, amount: integer });
