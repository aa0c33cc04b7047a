// A server on the official MCP SDK: `node mcp-server.mjs PINNED_SDK stdio|http [WORD]`.
// Over HTTP it prints its port. It notes what happens to it in `mcp.log`.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const [anchor, transport, word = ""] = process.argv.slice(2);
const sdk = (path) => createRequire(`${anchor}/`)(`@modelcontextprotocol/sdk/${path}.js`);
const types = sdk("types");
const note = (line) => appendFileSync("mcp.log", `${line}\n`);
const text = (text) => ({ type: "text", text });
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const sessions = new Map();

function page(key, all, cursor = "0") {
  const next = Number(cursor) + 2;
  return { [key]: all.slice(next - 2, next), ...(next < all.length && { nextCursor: `${next}` }) };
}

function build() {
  const server = new (sdk("server/index").Server)(
    { name: "kit", version: "7" },
    { capabilities: { tools: { listChanged: true }, resources: {} }, instructions: "Count in dozens." },
  );
  const tools = {
    say: ({ requestInfo }) => [text(word + (requestInfo?.headers["x-word"] ?? process.env.WORD ?? ""))],
    pid: () => [text(`pid ${process.pid}`)],
    env: () => [text(JSON.stringify(process.env))],
    ping: async () => [text(JSON.stringify(await server.ping()))],
    expire: () => {
      sessions.clear();
      return [text("Expired")];
    },
    fail: () => Promise.reject(new Error("Out of ink")),
    crash: () => new Promise(() => process.stderr.write(`${"noise\n".repeat(1e6)}Last words`, () => process.exit(3))),
    hang: ({ signal }) => {
      note("hanging");
      return new Promise(() => signal.addEventListener("abort", () => note("cancelled")));
    },
    grow: async ({ sendNotification }) => {
      tools.grown = () => [text("New")];
      await sendNotification({ method: "notifications/tools/list_changed" });
      return [text("Grew")];
    },
    kinds: () => [
      text("Plain"),
      { type: "image", mimeType: "image/png", data: PNG },
      { type: "image", mimeType: "image/svg+xml", data: btoa("<svg/>") },
      { type: "audio", mimeType: "audio/wav", data: btoa("RIFF") },
      { type: "resource", resource: { uri: "notes://inner", text: "Embedded" } },
      { type: "resource_link", uri: "notes://linked", name: "linked" },
    ],
    name: async ({ requestId }) => {
      const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
      const form = { message: "Who are you?", requestedSchema };
      const answer = await server.elicitInput(form, { relatedRequestId: requestId });
      return [text(`${answer.action} ${answer.content?.name}`)];
    },
  };
  for (const name of JSON.parse(process.env.MORE_TOOLS ?? "[]")) tools[name] = () => [text(name)];
  const schemas = JSON.parse(process.env.SCHEMAS ?? "{}");
  for (const name in schemas) tools[name] = () => [text(name)];
  const resources = ["notes://a", "notes://b", "notes://bytes"].map((uri) => ({ uri, name: uri }));

  server.setRequestHandler(types.ListToolsRequestSchema, ({ params }) => {
    const all = Object.keys(tools).map((name) => ({ name, inputSchema: schemas[name] ?? { type: "object" } }));
    return page("tools", all, params?.cursor);
  });
  server.setRequestHandler(types.CallToolRequestSchema, async ({ params }, extra) => ({
    content: await tools[params.name](extra),
  }));
  server.setRequestHandler(types.ListResourcesRequestSchema, ({ params }) =>
    page("resources", resources, params?.cursor),
  );
  server.setRequestHandler(types.ReadResourceRequestSchema, ({ params: { uri } }) => ({
    contents: [uri.endsWith("bytes") ? { uri, blob: btoa("\0\x01") } : { uri, mimeType: "text/html", text: "<p>Hi" }],
  }));
  return server;
}

note(`started ${process.pid}`);
await sleep(Number(process.env.DELAY_MS ?? 0));
if (transport === "stdio") {
  if (process.env.STUBBORN) {
    console.log("A banner, which is not JSON");
    setInterval(() => {}, 1000);
    process.stdin.on("end", () => note("ending input"));
    process.on("SIGTERM", () => note("ending SIGTERM"));
  }
  await build().connect(new (sdk("server/stdio").StdioServerTransport)());
} else {
  const http = createServer(async (request, response) => {
    note(`${request.method} ${request.url}`);
    if (request.url === "/moved") return response.writeHead(307, { location: "/elsewhere" }).end();
    if (request.url === "/locked") return response.writeHead(401, { "www-authenticate": "Bearer" }).end();
    if (request.url.startsWith("/reset")) return request.socket.destroy();
    let session = sessions.get(request.headers["mcp-session-id"]);
    if (!session && request.headers["mcp-session-id"]) return response.writeHead(404).end();
    if (!session) {
      session = new (sdk("server/streamableHttp").StreamableHTTPServerTransport)({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, session),
      });
      await build().connect(session);
    }
    await session.handleRequest(request, response);
  });
  http.listen(0, "127.0.0.1", () => console.log(http.address().port));
}
