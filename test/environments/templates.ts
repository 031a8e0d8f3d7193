/** Small templates that write what each family's own does. */

const TURN = (role, content) =>
  `{{ '<|im_start|>' + ${role} + '\\n' + ${content} + '<|im_end|>\\n' }}`;
const GENERATE = `{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}`;

function withTools(call, result) {
  return [
    `{% if tools %}${TURN("'system'", "'Tools: ' + (tools | tojson)")}{% endif %}`,
    "{% for m in messages %}{% if m.tool_calls %}",
    "{% set f = m.tool_calls[0].function %}",
    TURN("'assistant'", call),
    `{% elif m.role == 'tool' %}${result}`,
    `{% else %}${TURN("m.role", "m.content")}{% endif %}{% endfor %}`,
    GENERATE,
  ].join("");
}

export const HERMES = withTools(
  `'<tool_call>\\n{"name": "' + f.name + '", "arguments": ' + (f.arguments | tojson) + '}\\n</tool_call>'`,
  TURN("'user'", "'<tool_response>\\n' + m.content + '\\n</tool_response>'"),
);

export const LLAMA = withTools(
  `'{"name": "' + f.name + '", "parameters": ' + (f.arguments | tojson) + '}'`,
  TURN("'ipython'", "m.content"),
);

/** Like Qwen3's, it drops the thinking of earlier replies. */
export const FORGETFUL = `{% for m in messages %}${TURN("m.role", "m.content.split('</think>')[-1]")}{% endfor %}${GENERATE}`;
