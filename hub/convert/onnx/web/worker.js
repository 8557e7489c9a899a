// Downloads the model and runs it, off the page's thread. It answers one request at a time.

import { AutoModelForSeq2SeqLM, PreTrainedTokenizer, Tensor, env } from "./lib/transformers.js";

let site, model, encoder, decoder;

onmessage = async ({ data }) => {
  try {
    postMessage({ result: await (data.site ? load(data.site) : translate(data)) });
  } catch (error) {
    postMessage({ error: String(error?.message ?? error) });
  }
};

async function download() {
  const total = Object.values(site.downloads).reduce((sum, size) => sum + size);
  let loaded = 0;
  const count = (chunk, stream) => {
    loaded += chunk.length;
    postMessage({ progress: { loaded, total } });
    stream.enqueue(chunk);
  };
  const files = Object.keys(site.downloads).map(async (name) => {
    // The browser revalidates its copy, so that the files of two versions are never mixed.
    const response = await fetch(name, { cache: "no-cache" });
    if (!response.ok) throw new Error(`${name} gave status ${response.status}`);
    const counted = response.body.pipeThrough(new TransformStream({ transform: count }));
    return [name, await new Response(counted).arrayBuffer()];
  });
  return new Map(await Promise.all(files));
}

async function load(settings) {
  site = settings;
  const files = await download();
  const open = (name) => new Response(files.get(name), { status: files.has(name) ? 200 : 404 });
  const runtime = open(site.runtime).body.pipeThrough(new DecompressionStream("gzip"));
  Object.assign(env.backends.onnx.wasm, {
    wasmBinary: await new Response(runtime).arrayBuffer(),
    wasmPaths: { mjs: new URL("lib/onnxruntime.js", import.meta.url).href },
    numThreads: 1, // more need special headers
  });
  // The library gets the downloaded files in place of the network.
  Object.assign(env, {
    fetch: async (path) => open(path.replace("/site/", "")),
    localModelPath: "/",
    allowLocalModels: true,
    allowRemoteModels: false,
    useBrowserCache: false,
    useWasmCache: false,
  });
  model = await AutoModelForSeq2SeqLM.from_pretrained("site", { dtype: "q8", device: "wasm" });

  const [rules, config] = await Promise.all(
    ["tokenizer.json", "tokenizer_config.json"].map((name) => open(name).json()),
  );
  encoder = decoder = new PreTrainedTokenizer(rules, config);
  if (config.split_special_tokens) {
    // A literal "</s>" stays text. The library ignores this setting.
    const added_tokens = rules.added_tokens.filter((token) => !token.special);
    encoder = new PreTrainedTokenizer({ ...rules, added_tokens }, config);
  }
  files.clear();
}

/** The translation, and a warning if there is one. */
async function translate({ text, direction }) {
  const ids = encoder
    .encode(direction.prefix + text)
    .map((id) => (id === site.saved_source_token ? (direction.source_token ?? id) : id));
  if (ids.length > site.max_source_tokens) {
    const excess = `${ids.length} tokens, over the limit of ${site.max_source_tokens}`;
    return { text, warning: `was not translated: it has ${excess}. Split it into shorter sentences.` };
  }
  const row = (values) => new Tensor("int64", values.map(BigInt), [1, values.length]);
  const settings = model.generation_config;
  const output = await model.generate({
    input_ids: row(ids),
    attention_mask: row(ids.map(() => 1)),
    forced_bos_token_id: direction.target_token ?? settings.forced_bos_token_id ?? null,
    do_sample: false,
    num_beams: 1,
    num_return_sequences: 1,
  });
  const written = Array.from(output.data, Number);
  const translation = decoder.decode(written, { skip_special_tokens: true }).trim();
  if (!translation) return { text, warning: "was not translated: the model wrote nothing." };
  if (isCutOff(written, settings)) {
    return { text: translation, warning: "has a translation that was cut off at the model's length limit." };
  }
  if (decoder.unk_token_id !== decoder.eos_token_id && ids.includes(decoder.unk_token_id)) {
    return { text: translation, warning: "has characters that the model can't read." };
  }
  return { text: translation };
}

/** BART and Marian are forced to write the end token at the limit. */
function isCutOff(written, settings) {
  const limit = settings.max_new_tokens ? settings.max_new_tokens + 1 : settings.max_length;
  const isForced = settings.forced_eos_token_id != null && written.length >= limit;
  return isForced || ![settings.eos_token_id].flat().includes(written.at(-1));
}
