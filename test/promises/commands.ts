/** The shape of a command line: its commands, arguments, flags and variables. */

import type { Argument, Command, Option } from "commander";
import type { Shape } from "./shape.ts";

export function commandShape(command: Command): Shape {
  const parts = [
    ...command.registeredArguments.map((argument, index) => [
      `argument ${index + 1}`,
      valueShape(argument, argument.required, ["string"]),
    ]),
    ...command.options.flatMap((option) => {
      const { long, short, envVar, required, optional, mandatory } = option;
      const kinds = [
        ...(required ? [] : ["no value"]),
        ...(required || optional ? ["string"] : []),
      ];
      const names = [long, short, envVar && `$${envVar}`].filter(Boolean);
      return names.map((name) => [name, valueShape(option, mandatory, kinds)]);
    }),
    ...command.commands.flatMap((inner) =>
      [inner.name(), ...inner.aliases()].map((name) => [
        name,
        commandShape(inner),
      ]),
    ),
  ];
  return { is: ["command"], parts: Object.fromEntries(parts) };
}

function valueShape(
  { argChoices, variadic, defaultValue }: Argument | Option,
  required: boolean,
  kinds: string[],
): Shape {
  const choices = argChoices?.map((choice) => JSON.stringify(choice));
  const is = kinds.flatMap((kind) => (kind === "string" && choices) || kind);
  return {
    is: variadic ? [...is, "several"] : is,
    ...(required && { required }),
    ...(defaultValue !== undefined && { default: defaultValue }),
  };
}
