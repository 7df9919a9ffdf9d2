/** Sends a request to the payment service, and once more if its connection is lost. */
export async function pay(path: string, body: object, idempotencyKey?: string): Promise<{ id: string }> {
  const send = () =>
    fetch(`https://pay.example.com${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(idempotencyKey && { 'idempotency-key': idempotencyKey }) },
      body: JSON.stringify(body),
    });
  const response = await send().catch(send);
  if (!response.ok) throw new Error(`The payment service answered ${response.status}.`);
  return (await response.json()) as { id: string };
}
