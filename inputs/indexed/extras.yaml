---
# What only V4 holds, with names that need quoting and lists that wrap.
HeapProfileRecords:
  - GUID: foo
    AllocSites:
      - Callstack:
          - { Function: foo, LineOffset: 1, Column: 2, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 1
          TotalSize: 4
          TotalLifetime: 300000
          TotalLifetimeAccessDensity: 0
    CallSites:
      - Frames:
          - { Function: 0x12, LineOffset: 1, Column: 2, IsInlineFrame: false }
        CalleeGuids: [a, b, c, d, e, f, 0x1, g, h, i, j]
  - GUID: 0x5
    AllocSites: []
    CallSites: []
DataAccessProfiles:
  SampledRecords:
    - Symbol: abc
      AccessCount: 100
      Locations:
        - FileName: dir/file 2.h
          Line: 123
        - FileName: a-b_c.d^e,f
          Line: 7
    - Hash: 101010
      AccessCount: 0
    - Symbol: "12"
      AccessCount: 3
  KnownColdSymbols: [foo, "it's", "a:b", "true", "é"]
  KnownColdStrHashes: [999, 11111111111111111111, 11111111111111111112, 11111111111111111113, 5]
...
