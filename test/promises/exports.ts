/**
 * The shape of a module's exports, as the compiler sees them. Our own types are
 * written out in full, so a name that is not exported is free to change.
 */

import {
  API,
  type Checker,
  SignatureKind,
  SymbolFlags,
  type Type,
} from "typescript/sync";
import { type Shape, unionOf } from "./shape.ts";

const LIBRARY = /\/lib\.[\w.]+\.d\.ts$|\/@types\/node\//;

export function exportsShape(tsconfig: string, file: string): Shape {
  const api = new API();
  try {
    const snapshot = api.createSnapshot({ openProjects: [tsconfig] });
    const { checker } = snapshot.getConfiguredProject(tsconfig);
    const shapeOf = typeShapes(checker);
    const module = checker.getSymbolOfSourceFile(file);
    const parts = checker.getExportsOfModule(module).flatMap((name) => {
      const isAlias = name.flags & SymbolFlags.Alias;
      const symbol = isAlias ? checker.getAliasedSymbol(name) : name;
      if (symbol.flags & SymbolFlags.Value) {
        return [[name.name, shapeOf(checker.getTypeOfSymbol(symbol))]];
      }
      // Which way a type goes is seen where a value uses it.
      const shape = shapeOf(checker.getDeclaredTypeOfSymbol(symbol));
      return [[`type ${name.name}`, { ...shape, way: "neither" }]];
    });
    return { is: ["module"], parts: Object.fromEntries(parts) };
  } finally {
    api.close();
  }
}

function typeShapes(checker: Checker): (type: Type) => Shape {
  const known = new Map<number, Shape>();

  function shapeOf(type: Type, optional = false): Shape {
    const choices = (type.isUnionType() ? type.getTypes() : [type])
      .map(memberShape)
      .filter(({ is }) => !(optional && is[0] === "undefined"));
    const union = unionOf(choices);
    if (union.is.includes("true") && union.is.includes("false")) {
      const others = union.is.filter((kind) => !/^(true|false)$/.test(kind));
      union.is = [...others, "boolean"].sort();
    }
    return union;
  }

  function memberShape(type: Type): Shape {
    if (!known.has(type.id)) {
      known.set(type.id, { is: ["itself"] });
      known.set(type.id, describe(type));
    }
    return known.get(type.id);
  }

  function describe(type: Type): Shape {
    if (type.isLiteralType()) return { is: [JSON.stringify(type.value)] };
    if (type.isTypeParameter()) return { is: ["any"] };
    if (!type.isObjectType() && !type.isIntersectionType()) {
      return { is: [checker.typeToString(type).replace("unknown", "any")] };
    }
    const symbol = type.getSymbol();
    const isLibrary =
      symbol?.flags & (SymbolFlags.Interface | SymbolFlags.Class) &&
      symbol.declarations.some(({ path }) => LIBRARY.test(path));
    if (isLibrary || checker.isTupleType(type)) {
      const given = type.isTypeReference()
        ? checker.getTypeArguments(type)
        : [];
      const parts = given.map((one, i) => [`<${i + 1}>`, shapeOf(one)]);
      const is = [isLibrary ? symbol.name : "tuple"];
      return given.length > 0
        ? { is, parts: Object.fromEntries(parts) }
        : { is };
    }
    const calls = [
      ...signatures(type, SignatureKind.Call, "call"),
      ...signatures(type, SignatureKind.Construct, "new"),
    ];
    const properties = type
      .getProperties()
      .filter((one) => !isHidden(one))
      .map((one) => [one.name, held(one, one.flags & SymbolFlags.Optional)]);
    const values = type.getStringIndexType();
    const parts = [...calls, ...properties];
    if (values) parts.push(["*", shapeOf(values)]);
    const kind = calls.length > 0 ? "function" : "object";
    return { is: [kind], parts: Object.fromEntries(parts) };
  }

  function held(symbol, optional): Shape {
    const shape = shapeOf(checker.getTypeOfSymbol(symbol), !!optional);
    return optional ? shape : { ...shape, required: true };
  }

  function signatures(type: Type, kind: SignatureKind, word: string) {
    return checker.getSignaturesOfType(type, kind).map((signature, index) => {
      const given = signature.getParameters().map((one, place) => {
        const optional = checker.isOptionalParameter(
          one.valueDeclaration.resolve(),
        );
        return [
          `argument ${place + 1}`,
          { ...held(one, optional), way: "reversed" },
        ];
      });
      const result = shapeOf(signature.getReturnType());
      const parts = { ...Object.fromEntries(given), result };
      return [`(${word} ${index + 1})`, { is: ["signature"], parts }];
    });
  }

  return shapeOf;
}

/** What is private, a class's `prototype`, and what it has from the library's. */
function isHidden({ name, declarations }): boolean {
  return (
    /^(#|__#|prototype$)/.test(name) ||
    declarations.some(({ path }) => LIBRARY.test(path))
  );
}
