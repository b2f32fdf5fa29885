---
# MemProfSummary:
#   Total contexts: 1
#   Total cold contexts: 1
#   Total hot contexts: 0
#   Maximum cold context total size: 4
#   Maximum warm context total size: 0
#   Maximum hot context total size: 0
---
HeapProfileRecords:
  - GUID:            0x5cf8c24cdb18bdac
    AllocSites:
      - Callstack:
          - { Function: 0x5cf8c24cdb18bdac, LineOffset: 1, Column: 2, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       4
          TotalLifetime:   300000
          TotalLifetimeAccessDensity: 0
    CallSites:
      - Frames:
          - { Function: 0x12, LineOffset: 1, Column: 2, IsInlineFrame: false }
        CalleeGuids:     [ 0xa8b6f1c0b975c10c, 0xec2faee6fe5feb92, 0x37b7379df0088a4a, 
                           0x9501750d91e07782, 0xf7152ec5971767e1, 0xcc914f75dd4ca18f, 
                           0x1, 0xb671664347fff5b2, 0x70bec51190c31025, 0x63e0b04a0b0c5c86, 
                           0xdf548f522c123b36 ]
  - GUID:            0x5
    AllocSites:      []
    CallSites:       []
DataAccessProfiles:
  SampledRecords:
    - Symbol:          abc
      AccessCount:     100
      Locations:
        - FileName:        'dir/file 2.h'
          Line:            123
        - FileName:        a-b_c.d^e,f
          Line:            7
    - Hash:            101010
      AccessCount:     0
    - Symbol:          '12'
      AccessCount:     3
  KnownColdSymbols:
    - foo
    - 'it''s'
    - 'a:b'
    - 'true'
    - "é"
  KnownColdStrHashes: [ 999, 11111111111111111111, 11111111111111111112, 11111111111111111113, 
                        5 ]
...
