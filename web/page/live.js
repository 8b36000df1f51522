// Keeping a view up to date. The server says when something has changed, and ticks when nothing has.
import { NO_ANSWER, Refusal, request } from './api.js';

const GAP_MS = 300, RETRY_LEAST_MS = 500, RETRY_MOST_MS = 8000, SILENCE_MS = 45000;

export const pause = ms => new Promise(resolve => setTimeout(resolve, ms));

// Returns a function that asks for a run of `work`. Runs never overlap, so an old reply never
// replaces a newer one, and on a busy cluster they take up at most a fifth of the time.
export function coalesce(work) {
  let running = false, wanted = false, wake = () => {}, urgent = false;
  return async (now = false) => {
    wanted = true;
    urgent ||= now;
    if (now) wake();
    if (running) return;
    for (running = true; wanted;) {
      const start = performance.now();
      wanted = urgent = false;
      await work();
      if (urgent) continue;
      await new Promise(resolve => {
        wake = () => resolve(null);
        setTimeout(wake, Math.max(GAP_MS, 4 * (performance.now() - start)));
      });
    }
    running = false;
  };
}

// A view reads again all that it shows, so what the events say does not matter here.
async function listen(filter, signal, changed) {
  const reader = (await request('events', filter, { signal })).body.getReader();
  for (let open = true; open;) {
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    open = await reader.read().then(({ done }) => !done, () => false);
    clearTimeout(silence);
    if (open) changed();
  }
}

// Until the signal: calls `changed` once connected and then for each change, and `failed` while it cannot connect.
export async function follow(filter, signal, changed, failed) {
  let delay = RETRY_LEAST_MS;
  while (!signal.aborted) {
    await listen(filter, signal, () => {
      delay = RETRY_LEAST_MS;
      changed();
    }).catch(error => signal.aborted || failed(error instanceof Refusal ? error : new Refusal(NO_ANSWER)));
    await pause(delay);
    delay = Math.min(2 * delay, RETRY_MOST_MS);
  }
}
