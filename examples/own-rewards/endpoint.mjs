/** An endpoint for the `http` reward: 1 for a reply that names the row's `unit`. */

import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const server = createServer(async (request, response) => {
  try {
    const { inputs } = await json(request);
    const scores = inputs.map(({ reply, row }) => reply.includes(row.unit));
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ scores }));
  } catch (error) {
    response.writeHead(400).end(String(error));
  }
});

server.listen(Number(process.argv[2] ?? 8700), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}/score`);
});
