import { abortable } from "../abortable.ts";

/**
 * `fetch`, with a body that its signal always ends. In Node 20, reading never
 * settles if the signal aborts when the whole body has arrived but is still unread.
 */
export const stoppableFetch: typeof fetch = async (url, options) => {
  const response = await fetch(url, options);
  const signal = options?.signal;
  if (!signal || !response.body) return response;
  const reader = response.body.getReader();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const { done, value } = await abortable(reader.read(), signal);
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
  return new Response(body, response);
};
