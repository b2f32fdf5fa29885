---
# MemProfSummary:
#   Total contexts: 5
#   Total cold contexts: 0
#   Total hot contexts: 0
#   Maximum cold context total size: 0
#   Maximum warm context total size: 40000
#   Maximum hot context total size: 0
---
HeapProfileRecords:
  - GUID:            0x173396d95b57e3c2
    AllocSites:
      - Callstack:
          - { Function: 0xf250b6588618128d, LineOffset: 2, Column: 15, IsInlineFrame: true }
          - { Function: 0x173396d95b57e3c2, LineOffset: 0, Column: 40, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 17, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       20000
          TotalLifetime:   1101
          TotalLifetimeAccessDensity: 0
    CallSites:
      - Frames:
          - { Function: 0xf250b6588618128d, LineOffset: 2, Column: 15, IsInlineFrame: true }
          - { Function: 0x173396d95b57e3c2, LineOffset: 0, Column: 40, IsInlineFrame: false }
  - GUID:            0x5e202c85a9310993
    AllocSites:
      - Callstack:
          - { Function: 0x5e202c85a9310993, LineOffset: 0, Column: 41, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 5, Column: 19, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       10000
          TotalLifetime:   1101
          TotalLifetimeAccessDensity: 0
  - GUID:            0xe542eb32738a1c38
    AllocSites:
      - Callstack:
          - { Function: 0xe542eb32738a1c38, LineOffset: 0, Column: 58, IsInlineFrame: false }
          - { Function: 0xa3b29809ebfd7a9f, LineOffset: 2, Column: 15, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 19, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       40000
          TotalLifetime:   1101
          TotalLifetimeAccessDensity: 0
      - Callstack:
          - { Function: 0xe542eb32738a1c38, LineOffset: 0, Column: 58, IsInlineFrame: false }
          - { Function: 0x419b4fa46ed992ca, LineOffset: 3, Column: 20, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 3, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      100
          TotalSize:       25600
          TotalLifetime:   1
          TotalLifetimeAccessDensity: 10000000
  - GUID:            0xdb956436e78dd5fa
    AllocSites:
      - Callstack:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4, Column: 18, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       5000
          TotalLifetime:   1101
          TotalLifetimeAccessDensity: 0
    CallSites:
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 19, IsInlineFrame: false }
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 17, IsInlineFrame: false }
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 5, Column: 19, IsInlineFrame: false }
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 3, IsInlineFrame: false }
  - GUID:            0x419b4fa46ed992ca
    CallSites:
      - Frames:
          - { Function: 0x419b4fa46ed992ca, LineOffset: 3, Column: 20, IsInlineFrame: false }
  - GUID:            0xf250b6588618128d
    AllocSites:
      - Callstack:
          - { Function: 0xf250b6588618128d, LineOffset: 2, Column: 15, IsInlineFrame: true }
          - { Function: 0x173396d95b57e3c2, LineOffset: 0, Column: 40, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 17, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       20000
          TotalLifetime:   1101
          TotalLifetimeAccessDensity: 0
  - GUID:            0xa3b29809ebfd7a9f
    CallSites:
      - Frames:
          - { Function: 0xa3b29809ebfd7a9f, LineOffset: 2, Column: 15, IsInlineFrame: false }
...
