// usage: mcp_client.cjs VERSION < CALLS
//
// Drives `sessions mcp` with the official client, which NODE_PATH finds. Each line of input is a
// tool's name and its arguments. Prints the agreed version, the tools and the results, as JSON.
const { readFileSync } = require("node:fs");
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

async function main(version) {
  const options =
    version < "2026"
      ? { supportedProtocolVersions: [version] }
      : { versionNegotiation: { mode: { pin: version } } };
  const client = new Client({ name: "test", version: "1" }, options);
  const results = [];

  await client.connect(
    new StdioClientTransport({ command: "sessions", args: ["mcp"], env: process.env }),
  );
  const { tools } = await client.listTools();
  for (const [, name, json] of readFileSync(0, "utf8").matchAll(/^(\w+) (.*)$/gm)) {
    const result = await client.callTool({ name, arguments: JSON.parse(json) });
    if (result.isError) throw new Error(`${name}: ${result.content[0].text}`);
    results.push(result.content[0].text);
  }
  console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), tools, results }));
  await client.close();
}

main(process.argv[2]);
