import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { AnthropicFoundry } from '@anthropic-ai/foundry-sdk';
import { Anthropic } from '@anthropic-ai/sdk';
import { betaTool } from '@anthropic-ai/sdk/helpers/beta/json-schema';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import * as aws from '@aws-sdk/client-bedrock-runtime';
import { GoogleGenAI } from '@google/genai';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { createGateway, generateText, jsonSchema, stepCountIs, streamText } from 'ai';
import { KEY } from '../model/stage';
import { cloud } from './cloud';

/** A user's own loop on one SDK, which knows nothing of the library. */
export type Agent = (request: string, add: (args: any) => Promise<unknown>, stream: boolean) => Promise<string>;

const SCHEMA = { type: 'object' as const, properties: { by: { type: 'number' as const } } };
const googleAuth: any = { getRequestHeaders: async () => new Headers({ authorization: `Bearer ${KEY}` }) };

export const gateway = () => createGateway({ baseURL: `${cloud.url}/v3/ai`, apiKey: KEY });
export const googleForAi = () => createGoogleGenerativeAI({ baseURL: `${cloud.url}/v1beta`, apiKey: KEY });
export const google = (vertexai = false) =>
  new GoogleGenAI({
    httpOptions: { baseUrl: cloud.url },
    ...(vertexai
      ? { vertexai, project: 'p', location: 'us-east5', googleAuthOptions: { authClient: googleAuth } }
      : { apiKey: KEY }),
  });
export const bedrock = (http1 = false) =>
  new aws.BedrockRuntimeClient({
    region: 'us-east-1',
    credentials: { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'dummy', sessionToken: KEY },
    endpoint: http1 ? cloud.url : cloud.http2Url,
    ...(http1 && { requestHandler: new NodeHttpHandler() }),
  });

const onAi =
  (model: () => any): Agent =>
  async (prompt, execute, stream) => {
    const tools = { add: { inputSchema: jsonSchema(SCHEMA), execute } };
    const options = { model: model(), prompt, tools, stopWhen: stepCountIs(3), maxRetries: 0 };
    return stream ? streamText({ ...options, onError() {} }).text : (await generateText(options)).text;
  };

const onGoogle =
  (vertex: boolean): Agent =>
  async (request, add, stream) => {
    const tools = [{ functionDeclarations: [{ name: 'add', parametersJsonSchema: SCHEMA }] }];
    const chat = google(vertex).chats.create({ model: 'm', config: { tools, systemInstruction: 'Be brief.' } });
    for (let message: any = request; ;) {
      const chunks = [];
      for await (const chunk of stream
        ? await chat.sendMessageStream({ message })
        : [await chat.sendMessage({ message })])
        chunks.push(chunk);
      const [call] = chunks.flatMap(({ functionCalls = [] }) => functionCalls);
      if (!call) return chunks.map(({ text = '' }) => text).join('');
      message = { functionResponse: { id: call.id, name: call.name, response: { output: await add(call.args) } } };
    }
  };

/** The server holds the history, so each later request has only a result. */
const onInteractions =
  (vertex: boolean): Agent =>
  async (request, add, stream) => {
    const { interactions } = google(vertex);
    const tools = [{ type: 'function' as const, name: 'add', parameters: SCHEMA }];
    for (let next: object = { input: request }; ;) {
      const body = { model: 'm', tools, system_instruction: 'Be brief.', ...next };
      const got: any = stream
        ? await collected(await interactions.create({ ...body, stream: true }))
        : await interactions.create(body);
      const call = got.steps.find(({ type }: any) => type === 'function_call');
      if (!call) return got.output_text;
      const result = { type: 'function_result', call_id: call.id, name: 'add', result: `${await add(call.arguments)}` };
      next = { previous_interaction_id: got.id, input: [result] };
    }
  };

async function collected(stream: AsyncIterable<any>) {
  const events: any[] = [];
  for await (const event of stream) events.push(event);
  const joined = (field: string, at?: number) =>
    events.map(({ delta, index }) => (index === (at ?? index) && delta?.[field]) || '').join('');
  const steps = events.flatMap(({ step, index }) =>
    step ? { ...step, arguments: JSON.parse(joined('arguments', index) || '{}') } : [],
  );
  return { ...events.at(-1).interaction, steps, output_text: joined('text') };
}

/** At its defaults the runner uses a thread on the server, and lists its tools only in the first request. */
const onToolRunner: Agent = async (request, add, stream) => {
  const run = async (args: object) => `${await add(args)}`;
  const tools = [betaTool({ name: 'add', description: 'Adds', inputSchema: SCHEMA, run })];
  const body: any = { model: 'm', max_tokens: 9, messages: [{ role: 'user', content: request }], tools, stream };
  const { content }: any = await new Anthropic({ baseURL: cloud.url, apiKey: KEY }).beta.messages.toolRunner(body);
  return content[0].text;
};

const onAnthropic =
  (ask: (body: any, stream: boolean) => Promise<{ content: any[] }>): Agent =>
  async (request, add, stream) => {
    const messages: any[] = [{ role: 'user', content: request }];
    for (;;) {
      const { content } = await ask(
        { max_tokens: 9, messages, tools: [{ name: 'add', input_schema: SCHEMA }] },
        stream,
      );
      const call = content.find(({ type }) => type === 'tool_use');
      if (!call) return content[0].text;
      const result = { type: 'tool_result', tool_use_id: call.id, content: `${await add(call.input)}` };
      messages.push({ role: 'assistant', content }, { role: 'user', content: [result] });
    }
  };

const ofClient = (client: () => { messages: any }) =>
  onAnthropic((body, stream) =>
    stream
      ? client()
          .messages.stream({ ...body, model: 'm' })
          .finalMessage()
      : client().messages.create({ ...body, model: 'm' }),
  );

/** The body of the answer, or those of its chunks. */
export async function invoke(modelId: string, body: object, stream = false): Promise<any[]> {
  const input = { modelId, body: JSON.stringify(body), contentType: 'application/json' };
  if (!stream) return [JSON.parse((await bedrock().send(new aws.InvokeModelCommand(input))).body.transformToString())];
  const events = [];
  for await (const { chunk } of (await bedrock().send(new aws.InvokeModelWithResponseStreamCommand(input))).body!)
    events.push(JSON.parse(Buffer.from(chunk!.bytes!).toString()));
  return events;
}

const onConverse =
  (ask: (body: any, stream: boolean) => Promise<any[]>): Agent =>
  async (request, add, stream) => {
    const messages: any[] = [{ role: 'user', content: [{ text: request }] }];
    const toolConfig = { tools: [{ toolSpec: { name: 'add', inputSchema: { json: SCHEMA } } }] };
    for (;;) {
      const events = await ask({ messages, toolConfig }, stream);
      const joined = (part: (delta: any) => unknown) =>
        events.map((each) => part(each.contentBlockDelta?.delta) ?? '').join('');
      const started = events.find((each) => each.contentBlockStart)?.contentBlockStart.start.toolUse;
      const [block] = events[0].output?.message.content ?? [
        started
          ? { toolUse: { ...started, input: JSON.parse(joined((delta) => delta?.toolUse?.input)) } }
          : { text: joined((delta) => delta?.text) },
      ];
      if (!block.toolUse) return block.text;
      const toolResult = {
        toolUseId: block.toolUse.toolUseId,
        content: [{ text: `${await add(block.toolUse.input)}` }],
      };
      messages.push({ role: 'assistant', content: [block] }, { role: 'user', content: [{ toolResult }] });
    }
  };

const converse = (http1: boolean) =>
  onConverse(async (body, stream) => {
    const input = { ...body, modelId: 'm' };
    if (!stream) return [await bedrock(http1).send(new aws.ConverseCommand(input))];
    const events = [];
    for await (const event of (await bedrock(http1).send(new aws.ConverseStreamCommand(input))).stream!)
      events.push(event);
    return events;
  });

const PROFILE = 'arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-v1:0';

/** By name: the API that results give, the model that it asks, and the agent. */
export const AGENTS: Record<string, [api: string, model: string, agent: Agent]> = {
  'ai, by the gateway': ['vercel-gateway', 'maker/m', onAi(() => gateway()('maker/m'))],
  '@ai-sdk/google': ['gemini', 'm', onAi(() => googleForAi()('m'))],
  '@google/genai': ['gemini', 'm', onGoogle(false)],
  '@google/genai on Vertex': ['gemini', 'm', onGoogle(true)],
  'Interactions of @ai-sdk/google': ['gemini-interactions', 'm', onAi(() => googleForAi().interactions('m'))],
  'Interactions of @google/genai': ['gemini-interactions', 'm', onInteractions(false)],
  'Interactions on Vertex': ['gemini-interactions', 'm', onInteractions(true)],
  "Anthropic's toolRunner()": ['anthropic-messages', 'm', onToolRunner],
  Converse: ['bedrock-converse', 'm', converse(false)],
  'Converse over HTTP/1': ['bedrock-converse', 'm', converse(true)],
  'InvokeModel of Nova': ['bedrock-invoke-nova', 'nova', onConverse((body, stream) => invoke('nova', body, stream))],
  'InvokeModel of Claude': [
    'bedrock-invoke-anthropic',
    PROFILE,
    onAnthropic(async (body, stream) => {
      const events = await invoke(PROFILE, { ...body, anthropic_version: 'bedrock-2023-05-31' }, stream);
      if (!stream) return events[0];
      const text = events.map(({ delta }) => delta?.text ?? delta?.partial_json ?? '').join('');
      const block = events.find((event) => event.content_block).content_block;
      return { content: [{ ...block, ...(block.type === 'text' ? { text } : { input: JSON.parse(text) }) }] };
    }),
  ],
  AnthropicBedrock: [
    'bedrock-invoke-anthropic',
    'm',
    ofClient(
      () =>
        new AnthropicBedrock({
          baseURL: cloud.url,
          awsRegion: 'us-east-1',
          awsAccessKey: 'AKIDEXAMPLE',
          awsSecretKey: KEY,
        }),
    ),
  ],
  AnthropicVertex: [
    'vertex-anthropic',
    'm',
    ofClient(
      () =>
        new AnthropicVertex({ baseURL: `${cloud.url}/v1`, region: 'us-east5', projectId: 'p', authClient: googleAuth }),
    ),
  ],
  AnthropicFoundry: [
    'anthropic-messages',
    'm',
    ofClient(() => new AnthropicFoundry({ baseURL: `${cloud.url}/anthropic`, apiKey: KEY })),
  ],
};
