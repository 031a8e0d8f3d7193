/** A job's text, with its faults marked on their lines and listed in full below. */

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Fault } from "../../lib/api/problems.ts";

export function Editor(props: {
  text: string;
  faults: Fault[];
  onInput(text: string): void;
}): JSX.Element {
  const { text, faults } = props;
  const area = useRef<HTMLTextAreaElement>(null);
  const lines = text.split("\n").map((line, index) => ({
    number: index + 1,
    line,
    fault: faults.find((fault) => fault.line === index + 1),
  }));

  function select(number: number): void {
    const start = lines
      .slice(0, number - 1)
      .reduce((sum, { line }) => sum + line.length + 1, 0);
    area.current?.focus();
    area.current?.setSelectionRange(
      start,
      start + (lines[number - 1]?.line.length ?? 0),
    );
  }

  return (
    <>
      <div class="editor">
        {/* An unseen copy of the text gives the editor its height, and each line's place. */}
        <div aria-hidden>
          {lines.map(({ number, line, fault }) => (
            <div
              key={number}
              class={fault ? "line faulty" : "line"}
              data-number={number}
            >
              {line}
              {fault && <span class="remark">{wordsOf(fault)}</span>}
            </div>
          ))}
        </div>
        <textarea
          ref={area}
          aria-label="The job, in YAML"
          aria-invalid={faults.length > 0}
          aria-describedby="faults"
          spellcheck={false}
          autocapitalize="off"
          autocomplete="off"
          value={text}
          onInput={(event) => props.onInput(event.currentTarget.value)}
        />
      </div>
      <ul id="faults" class="faults" aria-live="polite">
        {faults.map((fault) => (
          <li key={fault.message} class="banner critical">
            {fault.line && (
              <button
                type="button"
                class="link"
                onClick={() => select(fault.line ?? 1)}
              >
                Line {fault.line}
              </button>
            )}
            {wordsOf(fault)}
          </li>
        ))}
      </ul>
    </>
  );
}

function wordsOf({ message }: Fault): string {
  return message.replace(/^The body(, line \d+)?: /, "");
}
