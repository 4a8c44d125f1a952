// node client.mjs URL PROGRAM ARGUMENTS…: calls every tool over both transports, and prints what came back.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, command, ...args] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.GYRUS_API_KEY}` };

async function useEveryTool(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const replies = {};
  async function call(name, input) {
    const result = await client.callTool({ name, arguments: input });
    if (result.isError) throw new Error(result.content[0].text);
    return (replies[name] = result.content[0].text);
  }

  const { tools } = await client.listTools();
  await call("retrieve", { question: "Why is an upload retried?" });
  await call("read", { names: ["retry_upload"] });
  await call("map", {});
  await call("symbol", { name: "retry_upload" });
  await call("impact", { name: "retry_upload" });
  await call("grep", { pattern: "attempts" });
  await call("history", { name: "retry_upload" });
  await call("blame", { name: "uploads.py" });
  await call("repositories", {});
  const [, id] = (await call("remember", { text: "Uploads are slow on Mondays." })).match(/note (\w+)/);
  await call("recall", { query: "slow uploads on Mondays" });
  await call("forget", { id });
  await call("review", { range: "HEAD~1..HEAD" });
  await client.close();
  return { tools: tools.map((tool) => tool.name), replies };
}

console.log(
  JSON.stringify({
    http: await useEveryTool(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })),
    stdio: await useEveryTool(new StdioClientTransport({ command, args, env: process.env })),
  }),
);
