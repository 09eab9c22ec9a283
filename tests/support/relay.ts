import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";

/** Claude Code sends a hook's context as a system message among the others, which aimock drops. This keeps it. */
export async function withSystemMessages(model) {
  const server = createServer(async (request, response) => {
    const body = (await text(request)).replaceAll('"role":"system"', '"role":"user"') || undefined;
    const answer = await fetch(model.url + request.url, { method: request.method, body }).catch(() => undefined);
    response.writeHead(answer?.status ?? 502, { "content-type": answer?.headers.get("content-type") ?? "text/plain" });
    Readable.from(answer?.body ?? [])
      .on("error", () => response.end())
      .pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    server.close().closeAllConnections();
    return model.stop();
  };
  return { ...model, url: `http://127.0.0.1:${server.address().port}`, stop };
}
