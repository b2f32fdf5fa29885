---
# MemProfSummary:
#   Total contexts: 3
#   Total cold contexts: 0
#   Total hot contexts: 0
#   Maximum cold context total size: 0
#   Maximum warm context total size: 2000
#   Maximum hot context total size: 0
MemprofProfile:
  Summary:
    Version: 3
    NumSegments: 8
    NumMibInfo: 3
    NumAllocFunctions: 3
    NumStackOffsets: 3
  Segments:
  -
    BuildId: bf6c090dfd42e90f934e9a16ece30eaffff6b982
    Start: 0x563AEF524000
    End: 0x563AEF57E149
    Offset: 0x563AEF4FE000
  -
    BuildId: 521f4ab3b7a4ab184b206686ef7aa66efd675b0c
    Start: 0x7F33BF716000
    End: 0x7F33BF717791
    Offset: 0x7F33BF716000
  -
    BuildId: 289ee39f8c07bd4fa48102dfeeb7e6f9c76158b4
    Start: 0x7F33BF499000
    End: 0x7F33BF5995C9
    Offset: 0x7F33BF400000
  -
    BuildId: afaf0d02ff504709cabf85cb4bab746dd79ccf42
    Start: 0x7F33BF635000
    End: 0x7F33BF6A83E1
    Offset: 0x7F33BF625000
  -
    BuildId: 48fabb246b1b0ffa238af9b86ad9738b3602a693
    Start: 0x7F33BF3F2000
    End: 0x7F33BF3F9F31
    Offset: 0x7F33BF3EF000
  -
    BuildId: 6f03384c2e3c38887dd3ba5a24b2e18c17e2f0e0
    Start: 0x7F33BF3D2000
    End: 0x7F33BF3E88D1
    Offset: 0x7F33BF3CF000
  -
    BuildId: f87f3a7b85ecfce76226e7540bdc6dff59f799d7
    Start: 0x7F33BF214000
    End: 0x7F33BF3687FC
    Offset: 0x7F33BF1EE000
  -
    BuildId: fb51d226e64a47c7bbfe72bb94203c2eae0cf185
    Start: 0x7F33BF719000
    End: 0x7F33BF73E151
    Offset: 0x7F33BF718000
  Records:
  -
    FunctionGUID: 16553861230778358724
    AllocSites:
    -
      Callstack:
      -
        Function: 16553861230778358724
        SymbolName: _Z10long_livedv
        LineOffset: 0
        Column: 39
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 13
        Column: 16
        Inline: 0
      MemInfoBlock:
        AllocCount: 2
        TotalAccessCount: 1
        MinAccessCount: 0
        MaxAccessCount: 1
        TotalSize: 2000
        MinSize: 1000
        MaxSize: 1000
        AllocTimestamp: 231
        DeallocTimestamp: 250
        TotalLifetime: 19
        MinLifetime: 0
        MaxLifetime: 19
        AllocCpuId: 1
        DeallocCpuId: 1
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 1
        NumSameDeallocCpu: 1
        DataTypeId: 0
        TotalAccessDensity: 0
        MinAccessDensity: 0
        MaxAccessDensity: 0
        TotalLifetimeAccessDensity: 0
        MinLifetimeAccessDensity: 0
        MaxLifetimeAccessDensity: 0
        AccessHistogramSize: 0
        AccessHistogram: 0
  -
    FunctionGUID: 11291179937912751794
    AllocSites:
    -
      Callstack:
      -
        Function: 11291179937912751794
        SymbolName: _Z12before_splitv
        LineOffset: 0
        Column: 38
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 14
        Column: 3
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 300
        MinSize: 300
        MaxSize: 300
        AllocTimestamp: 231
        DeallocTimestamp: 231
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 1
        DeallocCpuId: 1
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
        TotalAccessDensity: 0
        MinAccessDensity: 0
        MaxAccessDensity: 0
        TotalLifetimeAccessDensity: 0
        MinLifetimeAccessDensity: 0
        MaxLifetimeAccessDensity: 0
        AccessHistogramSize: 0
        AccessHistogram: 0
  -
    FunctionGUID: 5696756074981626353
    AllocSites:
    -
      Callstack:
      -
        Function: 5696756074981626353
        SymbolName: _Z11after_splitv
        LineOffset: 0
        Column: 37
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 19
        Column: 3
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 500
        MinSize: 500
        MaxSize: 500
        AllocTimestamp: 250
        DeallocTimestamp: 250
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 1
        DeallocCpuId: 1
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 0
        NumSameDeallocCpu: 0
        DataTypeId: 0
        TotalAccessDensity: 0
        MinAccessDensity: 0
        MaxAccessDensity: 0
        TotalLifetimeAccessDensity: 0
        MinLifetimeAccessDensity: 0
        MaxLifetimeAccessDensity: 0
        AccessHistogramSize: 0
        AccessHistogram: 0
  -
    FunctionGUID: 15822663052811949562
    CallSites:
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 13
        Column: 16
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 14
        Column: 3
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 19
        Column: 3
        Inline: 0
