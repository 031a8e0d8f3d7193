import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chatTemplate } from "../../lib/model/chat-template.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { readTokenizerSettings } from "../../lib/model/tokenizer-settings.ts";
import { packageRoot } from "../../lib/package.ts";
import { scratch } from "../setup/scratch.ts";
import oracle from "./tokenizer-oracle.json" with { type: "json" };

const QWEN3 = join(packageRoot, "../shared/data/models/Qwen3-0.6B");
const NO_QWEN3 = `Qwen3's template is not in ${QWEN3}`;

const tiny = loadTokenizer("test/fixtures/models/qwen2");
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const system = { role: "system", content: "Be brief." };
const under = (text, more = {}) => tiny.withTemplate({ text, ...more });

/** Each run of tokens that is trained on. */
function trainedText(tokenizer, messages) {
  const { ids, mask } = tokenizer.encodeSupervised(messages, "replies");
  return [...mask.join("").matchAll(/1+/g)].map((run) =>
    tokenizer.spell(ids.slice(run.index, run.index + run[0].length)),
  );
}

describe("a job's template", () => {
  const text = "{{ greeting }} {{ messages[0].content }}\n{{ eos_token }}";
  const given = { arguments: { greeting: 'Say "é"\n' } };
  const expected = 'Say "é"\n hi\n<|im_end|>';

  test("takes the place of the model's, with its arguments and special tokens", () => {
    expect(under(text, given).renderChat([user("hi")])).toBe(expected);
    expect(tiny.renderChat([user("hi")])).toMatch(/^<\|im_start\|>/);
  });

  test.each(["utf8", "utf16le"])(
    "is read from a file in %s, with a byte order mark and Windows line ends",
    (encoding) => {
      const path = join(scratch(), "chat.jinja");
      writeFileSync(path, `\ufeff${text}\n`.replaceAll("\n", "\r\n"), encoding);
      const { renderChat } = tiny.withTemplate({ path, ...given });
      expect(renderChat([user("hi")])).toBe(expected);
    },
  );

  test.each([
    [
      Buffer.from("{# Réponds #}\nRéponds", "latin1"),
      "line 1: this is not UTF-8",
    ],
    ["x".repeat(2 ** 17 + 1), "chat.jinja is over the limit of 128 KiB"],
  ])("is refused if its file cannot travel as it is: %#", (content, cause) => {
    const path = join(scratch(), "chat.jinja");
    writeFileSync(path, content);
    expect(() => tiny.withTemplate({ path })).toThrow(cause);
  });

  test("is saved in a form that needs no settings", () => {
    const more = {
      arguments: { ...given.arguments, list: [null, "null", 1.5] },
    };
    const trained = under(`\n${text}{{ list | tojson }}`, more);
    const saved = under(trained.templateSource());
    expect(saved.renderChat([user("hi")])).toBe(
      `\n${expected}[null, "null", 1.5]`,
    );
    expect(tiny.templateSource()).toBeNull();
  });

  test("raw, it is the text alone", () => {
    const { renderChat } = tiny.withTemplate({ raw: true });
    expect(renderChat([user(" 2 + 2 =\n")])).toBe(" 2 + 2 =\n");
    expect(renderChat([system, user("hi")])).toBe("Be brief.\n\nhi");
  });

  test("turns Qwen3's thinking off", ({ skip }) => {
    skip(!existsSync(QWEN3), NO_QWEN3);
    const settings = readTokenizerSettings(QWEN3);
    const render = (given) =>
      chatTemplate(QWEN3, settings, undefined, given).render([user("hi")]);
    const opening = "<|im_start|>user\nhi<|im_end|>\n<|im_start|>assistant\n";
    expect(render({})).toBe(opening);
    expect(render({ arguments: { enable_thinking: false } })).toBe(
      `${opening}<think>\n\n</think>\n\n`,
    );
  });

  test.each([
    ["{% if %}", /job's chat template failed/],
    ["{% for m in messages %}", /Is an endif or endfor missing/],
    ["{{ range(1000000000) }}", /over 100000 items/],
    [
      "{% set n = namespace(s='x') %}{% for _ in range(40) %}{% set n.s = n.s + n.s %}{% endfor %}",
      /characters/,
    ],
    [
      "{% set n = namespace(a=[]) %}{% for _ in range(60) %}{% set n.a = [n.a, n.a] %}{% endfor %}{{ n.a | tojson }}",
      /characters/,
    ],
    [
      "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
      /ran for over 2 s/,
    ],
  ])("%s fails with its cause", (source, cause) => {
    expect(() => under(source).renderChat([user("hi")])).toThrow(cause);
  });

  test("a file that is missing is named", () => {
    expect(() => tiny.withTemplate({ path: "absent.jinja" })).toThrow(
      "Cannot read absent.jinja: there is no such file.",
    );
  });
});

describe("a model that needs a BOS gets exactly one", () => {
  const pieces = oracle.styles["Llama 2"].patch;
  const CONTENT = "{{ messages[0].content }}";
  const load = (chat_template, given) =>
    loadTokenizer(
      scratch({
        "tokenizer.json": pieces,
        "tokenizer_config.json": {
          add_bos_token: true,
          bos_token: "<s>",
          chat_template,
        },
      }),
      given,
    );

  test.each([
    ["its own template", {}, "two"],
    ["its own template, and one in the prompt", {}, "<s>two"],
    ["a raw prompt", { raw: true }, "two"],
    ["a raw prompt that has one", { raw: true }, "<s>two"],
    ["a template without one", { text: CONTENT }, "two"],
    ["a template with one", { text: `<s>${CONTENT}` }, "two"],
  ])("under %s", (_, given, prompt) => {
    const tokenizer = load(`{{ bos_token }}${CONTENT}`, given);
    const expected = [pieces.model.vocab["<s>"], ...tokenizer.encode("two")];
    expect(tokenizer.encodeChat([user(prompt)])).toEqual(expected);
    expect(tokenizer.encodeSupervised([user(prompt)], "text").ids).toEqual(
      expected,
    );
  });

  test.each([{ raw: true }, { text: CONTENT }, { text: `<s>${CONTENT}` }])(
    "from the template that is saved for %o",
    (given) => {
      const saved = load(load(CONTENT, given).templateSource());
      expect(saved.renderChat([user("two")])).toBe("<s>two");
    },
  );
});

describe("supervised rows", () => {
  const chat = [
    system,
    user("a?"),
    assistant("a?"),
    user("b?"),
    assistant("Bee"),
  ];

  test("train on each reply and its end token, after the ids of its prompt", () => {
    expect(trainedText(tiny, chat)).toEqual(["a?<|im_end|>", "Bee<|im_end|>"]);
    const { ids, mask } = tiny.encodeSupervised(chat, "replies");
    expect(ids.slice(0, mask.indexOf(1))).toEqual(
      tiny.encodeChat(chat.slice(0, 2)),
    );
  });

  test("or on every token but the first", () => {
    const { ids, mask } = tiny.encodeSupervised(chat, "text");
    expect(mask).toEqual(ids.map((_, index) => Number(index > 0)));
  });

  test("raw, a reply is given its end token", () => {
    const raw = tiny.withTemplate({ raw: true });
    expect(trainedText(raw, [user("1+1="), assistant("2")])).toEqual([
      "2<|im_end|>",
    ]);
  });

  test("what the template says for the assistant is not trained on", () => {
    const opener = under(
      "{% for m in messages %}{{ m.content }}{% if m.role == 'assistant' %}{{ eos_token }}{% endif %}{% endfor %}{% if add_generation_prompt %}<work>{% endif %}",
    );
    expect(trainedText(opener, [user("q"), assistant("<work>1")])).toEqual([
      "1<|im_end|>",
    ]);
  });

  test("under Qwen3's template, which rewrites earlier turns", ({ skip }) => {
    skip(!existsSync(QWEN3), NO_QWEN3);
    const source = readFileSync(join(QWEN3, "chat_template.jinja"), "utf8");
    const thought = (text) => assistant(`<think>\nhm\n</think>\n\n${text}`);
    expect(
      trainedText(under(source), [
        user("a"),
        thought("1"),
        user("b"),
        thought("2"),
      ]),
    ).toEqual(["1<|im_end|>", "<think>\nhm\n</think>\n\n2<|im_end|>"]);
    const quick = under(source, { arguments: { enable_thinking: false } });
    expect(trainedText(quick, chat)).toEqual(["a?<|im_end|>", "Bee<|im_end|>"]);
  });
});
