// Requests to the server. The browser adds the session's cookie, and we add its proof.

export class Refusal extends Error {
  constructor(message, status = 0, field = '') {
    super(message);
    this.status = status;
    this.field = field;
  }
}

export const NO_ANSWER = 'The server does not answer. Is `sluice web` still running, and your tunnel open?';

// Leaves out what is empty.
export const encode = query => String(new URLSearchParams(Object.entries(query).filter(([, value]) => value || value === 0)));

/** @type {(path: string, query?: object, options?: RequestInit) => Promise<Response>} */
export async function request(path, query = {}, { headers = {}, ...options } = {}) {
  const reply = await fetch(`api/v1/${path}?${encode(query)}`, {
    ...options,
    headers: { 'Sluice-Proof': localStorage.proof ?? '', ...headers },
  }).catch(() => {
    throw new Refusal(NO_ANSWER);
  });
  if (reply.ok) return reply;
  const { error, field } = await reply.json().catch(() => ({ error: NO_ANSWER }));
  throw new Refusal(error, reply.status, field);
}

export const get = async (path, query, options) => (await request(path, query, options)).json();

export const post = (path, body = {}, headers = {}) => get(path, {}, {
  method: 'POST',
  body: JSON.stringify(body),
  headers: { 'Content-Type': 'application/json', ...headers },
});

// For a part that PrivateData or the permissions may keep from this user: the refusal is the result.
export const ifAllowed = promise => promise.catch(error => {
  if (error.status !== 403) throw error;
  return { refused: error.message };
});
