// A streamed tool loop with the Vercel AI SDK. Arguments: base URL, model, prompt, node_modules.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename } from "node:path";

const [baseUrl, model, prompt, modules] = process.argv.slice(2);
const require = createRequire(`${modules}/`); // so that this file can live anywhere
const { createOpenAICompatible } = require("@ai-sdk/openai-compatible");
const { stepCountIs, streamText, tool } = require("ai");
const { z } = require("zod");

const result = streamText({
  model: createOpenAICompatible({ name: "ollama", baseURL: `${baseUrl}/v1` })(model),
  prompt,
  tools: {
    read_file: tool({
      description: "Read a text file in the current directory.",
      inputSchema: z.object({ path: z.string() }),
      execute: ({ path }) => readFile(basename(path), "utf8"),
    }),
  },
  stopWhen: stepCountIs(4),
  onError: ({ error }) => {
    console.error(error);
    process.exitCode = 1;
  },
});
console.log((await result.steps).at(-1).text);
