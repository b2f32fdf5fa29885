---
HeapProfileRecords:
  - GUID:            0x53297d35baebaca2
    AllocSites:
      - Callstack:
          - { Function: 0x3744b1d442343b38, LineOffset: 0, Column: 51, IsInlineFrame: true }
          - { Function: 0x2212fb68248103e8, LineOffset: 0, Column: 43, IsInlineFrame: true }
          - { Function: 0x53297d35baebaca2, LineOffset: 0, Column: 28, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 5, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 0
          MinAccessCount:  0
          MaxAccessCount:  0
          TotalSize:       100
          MinSize:         100
          MaxSize:         100
          AllocTimestamp:  985
          DeallocTimestamp: 985
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 0
          MinAccessDensity: 0
          MaxAccessDensity: 0
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 13
          AccessHistogram: 93848131904128
    CallSites:
      - - { Function: 0x3744b1d442343b38, LineOffset: 0, Column: 51, IsInlineFrame: true }
        - { Function: 0x2212fb68248103e8, LineOffset: 0, Column: 43, IsInlineFrame: true }
        - { Function: 0x53297d35baebaca2, LineOffset: 0, Column: 28, IsInlineFrame: false }
  - GUID:            0x1f11ef0e432644c2
    AllocSites:
      - Callstack:
          - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 50
          MinAccessCount:  50
          MaxAccessCount:  50
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 12
          MinAccessDensity: 12
          MaxAccessDensity: 12
          TotalLifetimeAccessDensity: 12000
          MinLifetimeAccessDensity: 12000
          MaxLifetimeAccessDensity: 12000
          AccessHistogramSize: 50
          AccessHistogram: 93848131728000
    CallSites:
      - - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
        - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
        - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
        - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
        - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
  - GUID:            0x699492be5fee20c4
    AllocSites:
      - Callstack:
          - { Function: 0x699492be5fee20c4, LineOffset: 3, Column: 33, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2
          TotalAccessCount: 5
          MinAccessCount:  2
          MaxAccessCount:  3
          TotalSize:       20
          MinSize:         10
          MaxSize:         10
          AllocTimestamp:  985
          DeallocTimestamp: 985
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 1
          NumSameDeallocCpu: 1
          DataTypeId:      0
          TotalAccessDensity: 50
          MinAccessDensity: 20
          MaxAccessDensity: 30
          TotalLifetimeAccessDensity: 50000
          MinLifetimeAccessDensity: 20000
          MaxLifetimeAccessDensity: 30000
          AccessHistogramSize: 2
          AccessHistogram: 93848131904096
    CallSites:       []
  - GUID:            0x93c21de991a3c307
    AllocSites:
      - Callstack:
          - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 7, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 100
          MinAccessCount:  100
          MaxAccessCount:  100
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 25
          MinAccessDensity: 25
          MaxAccessDensity: 25
          TotalLifetimeAccessDensity: 25000
          MinLifetimeAccessDensity: 25000
          MaxLifetimeAccessDensity: 25000
          AccessHistogramSize: 50
          AccessHistogram: 93848131732240
    CallSites:
      - - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
        - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
        - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
        - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
        - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
  - GUID:            0x2212fb68248103e8
    AllocSites:
      - Callstack:
          - { Function: 0x3744b1d442343b38, LineOffset: 0, Column: 51, IsInlineFrame: true }
          - { Function: 0x2212fb68248103e8, LineOffset: 0, Column: 43, IsInlineFrame: true }
          - { Function: 0x53297d35baebaca2, LineOffset: 0, Column: 28, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 5, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 0
          MinAccessCount:  0
          MaxAccessCount:  0
          TotalSize:       100
          MinSize:         100
          MaxSize:         100
          AllocTimestamp:  985
          DeallocTimestamp: 985
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 0
          MinAccessDensity: 0
          MaxAccessDensity: 0
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 13
          AccessHistogram: 93848131904128
    CallSites:
      - - { Function: 0x3744b1d442343b38, LineOffset: 0, Column: 51, IsInlineFrame: true }
        - { Function: 0x2212fb68248103e8, LineOffset: 0, Column: 43, IsInlineFrame: true }
        - { Function: 0x53297d35baebaca2, LineOffset: 0, Column: 28, IsInlineFrame: false }
  - GUID:            0xf270670b42f772ab
    AllocSites:
      - Callstack:
          - { Function: 0xf270670b42f772ab, LineOffset: 2, Column: 52, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      20
          TotalAccessCount: 0
          MinAccessCount:  0
          MaxAccessCount:  0
          TotalSize:       5120
          MinSize:         256
          MaxSize:         256
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 19
          NumSameDeallocCpu: 19
          DataTypeId:      0
          TotalAccessDensity: 0
          MinAccessDensity: 0
          MaxAccessDensity: 0
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 32
          AccessHistogram: 93848131685920
    CallSites:       []
  - GUID:            0xee391798a169406b
    AllocSites:
      - Callstack:
          - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 50
          MinAccessCount:  50
          MaxAccessCount:  50
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 12
          MinAccessDensity: 12
          MaxAccessDensity: 12
          TotalLifetimeAccessDensity: 12000
          MinLifetimeAccessDensity: 12000
          MaxLifetimeAccessDensity: 12000
          AccessHistogramSize: 50
          AccessHistogram: 93848131728000
    CallSites:
      - - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
        - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
        - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
        - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
        - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
  - GUID:            0x75f949721b01b74b
    AllocSites:
      - Callstack:
          - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 7, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 100
          MinAccessCount:  100
          MaxAccessCount:  100
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 25
          MinAccessDensity: 25
          MaxAccessDensity: 25
          TotalLifetimeAccessDensity: 25000
          MinLifetimeAccessDensity: 25000
          MaxLifetimeAccessDensity: 25000
          AccessHistogramSize: 50
          AccessHistogram: 93848131732240
    CallSites:
      - - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
        - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
        - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
        - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
        - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
  - GUID:            0xa8d918380e86a70e
    AllocSites:
      - Callstack:
          - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 50
          MinAccessCount:  50
          MaxAccessCount:  50
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 12
          MinAccessDensity: 12
          MaxAccessDensity: 12
          TotalLifetimeAccessDensity: 12000
          MinLifetimeAccessDensity: 12000
          MaxLifetimeAccessDensity: 12000
          AccessHistogramSize: 50
          AccessHistogram: 93848131728000
    CallSites:       []
  - GUID:            0xcd97a61fcb987eb0
    AllocSites:
      - Callstack:
          - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 50
          MinAccessCount:  50
          MaxAccessCount:  50
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 12
          MinAccessDensity: 12
          MaxAccessDensity: 12
          TotalLifetimeAccessDensity: 12000
          MinLifetimeAccessDensity: 12000
          MaxLifetimeAccessDensity: 12000
          AccessHistogramSize: 50
          AccessHistogram: 93848131728000
    CallSites:
      - - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
        - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
        - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
        - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
        - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
  - GUID:            0x10621fc0a0752f50
    AllocSites:
      - Callstack:
          - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 7, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 100
          MinAccessCount:  100
          MaxAccessCount:  100
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 25
          MinAccessDensity: 25
          MaxAccessDensity: 25
          TotalLifetimeAccessDensity: 25000
          MinLifetimeAccessDensity: 25000
          MaxLifetimeAccessDensity: 25000
          AccessHistogramSize: 50
          AccessHistogram: 93848131732240
    CallSites:
      - - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
        - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
        - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
        - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
        - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
  - GUID:            0x68bdc378cfff4791
    AllocSites:
      - Callstack:
          - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 50
          MinAccessCount:  50
          MaxAccessCount:  50
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 12
          MinAccessDensity: 12
          MaxAccessDensity: 12
          TotalLifetimeAccessDensity: 12000
          MinLifetimeAccessDensity: 12000
          MaxLifetimeAccessDensity: 12000
          AccessHistogramSize: 50
          AccessHistogram: 93848131728000
    CallSites:
      - - { Function: 0xa8d918380e86a70e, LineOffset: 25, Column: 27, IsInlineFrame: true }
        - { Function: 0x1f11ef0e432644c2, LineOffset: 1, Column: 20, IsInlineFrame: true }
        - { Function: 0x68bdc378cfff4791, LineOffset: 3, Column: 20, IsInlineFrame: true }
        - { Function: 0xcd97a61fcb987eb0, LineOffset: 11, Column: 22, IsInlineFrame: true }
        - { Function: 0xee391798a169406b, LineOffset: 2, Column: 9, IsInlineFrame: false }
  - GUID:            0x7e4e251267ecf193
    AllocSites:
      - Callstack:
          - { Function: 0x7e4e251267ecf193, LineOffset: 4, Column: 33, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 9, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      30
          TotalAccessCount: 6076
          MinAccessCount:  202
          MaxAccessCount:  203
          TotalSize:       2880
          MinSize:         64
          MaxSize:         128
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 29
          NumSameDeallocCpu: 29
          DataTypeId:      0
          TotalAccessDensity: 7097
          MinAccessDensity: 158
          MaxAccessDensity: 317
          TotalLifetimeAccessDensity: 7097000
          MinLifetimeAccessDensity: 158000
          MaxLifetimeAccessDensity: 317000
          AccessHistogramSize: 16
          AccessHistogram: 93848131648496
    CallSites:       []
  - GUID:            0x3744b1d442343b38
    AllocSites:
      - Callstack:
          - { Function: 0x3744b1d442343b38, LineOffset: 0, Column: 51, IsInlineFrame: true }
          - { Function: 0x2212fb68248103e8, LineOffset: 0, Column: 43, IsInlineFrame: true }
          - { Function: 0x53297d35baebaca2, LineOffset: 0, Column: 28, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 5, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 0
          MinAccessCount:  0
          MaxAccessCount:  0
          TotalSize:       100
          MinSize:         100
          MaxSize:         100
          AllocTimestamp:  985
          DeallocTimestamp: 985
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 0
          MinAccessDensity: 0
          MaxAccessDensity: 0
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 13
          AccessHistogram: 93848131904128
    CallSites:       []
  - GUID:            0xed8d7426f23ae078
    AllocSites:
      - Callstack:
          - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 7, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 100
          MinAccessCount:  100
          MaxAccessCount:  100
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 25
          MinAccessDensity: 25
          MaxAccessDensity: 25
          TotalLifetimeAccessDensity: 25000
          MinLifetimeAccessDensity: 25000
          MaxLifetimeAccessDensity: 25000
          AccessHistogramSize: 50
          AccessHistogram: 93848131732240
    CallSites:       []
  - GUID:            0xeaefef1bdaa7f53a
    AllocSites:
      - Callstack:
          - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 7, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalAccessCount: 100
          MinAccessCount:  100
          MaxAccessCount:  100
          TotalSize:       400
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  986
          DeallocTimestamp: 986
          TotalLifetime:   0
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      1
          DeallocCpuId:    1
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 25
          MinAccessDensity: 25
          MaxAccessDensity: 25
          TotalLifetimeAccessDensity: 25000
          MinLifetimeAccessDensity: 25000
          MaxLifetimeAccessDensity: 25000
          AccessHistogramSize: 50
          AccessHistogram: 93848131732240
    CallSites:
      - - { Function: 0xed8d7426f23ae078, LineOffset: 25, Column: 27, IsInlineFrame: true }
        - { Function: 0xeaefef1bdaa7f53a, LineOffset: 1, Column: 20, IsInlineFrame: true }
        - { Function: 0x75f949721b01b74b, LineOffset: 3, Column: 20, IsInlineFrame: true }
        - { Function: 0x10621fc0a0752f50, LineOffset: 11, Column: 22, IsInlineFrame: true }
        - { Function: 0x93c21de991a3c307, LineOffset: 2, Column: 9, IsInlineFrame: false }
  - GUID:            0xdb956436e78dd5fa
    AllocSites:      []
    CallSites:
      - - { Function: 0xdb956436e78dd5fa, LineOffset: 4, Column: 5, IsInlineFrame: false }
      - - { Function: 0xdb956436e78dd5fa, LineOffset: 5, Column: 5, IsInlineFrame: false }
      - - { Function: 0xdb956436e78dd5fa, LineOffset: 7, Column: 5, IsInlineFrame: false }
      - - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 5, IsInlineFrame: false }
      - - { Function: 0xdb956436e78dd5fa, LineOffset: 9, Column: 5, IsInlineFrame: false }
...
