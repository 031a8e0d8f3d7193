import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** A live view is drawn again at every step, which must not undo what is being typed. */
export function NumberField(props: {
  label: string;
  value: number | undefined;
  min: number;
  max?: number;
  step?: number;
  placeholder?: string;
  onChange(value: number | undefined): void;
}): JSX.Element {
  const { label, value, onChange, ...rest } = props;
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = String(value ?? "");
  }, [value]);
  return (
    <input
      ref={input}
      type="number"
      aria-label={label}
      {...rest}
      onChange={({ currentTarget: field }) => {
        if (!field.reportValidity()) return;
        onChange(field.value === "" ? undefined : field.valueAsNumber);
      }}
    />
  );
}
