# `npm run proto` runs this from the package's root.
version: v2
clean: true
plugins:
  - local: protoc-gen-ts_proto
    out: lib/grpc/generated
    opt:
      - outputServices=grpc-js
      - outputClientImpl=false
      - outputJsonMethods=false
      - outputPartialMethods=false
      - exportCommonSymbols=false
      - annotateFilesWithVersion=false
      - oneof=unions-value
      - enumsAsLiterals=true
      - importSuffix=.ts
      - esModuleInterop=true
