---
# MemProfSummary:
#   Total contexts: 1
#   Total cold contexts: 0
#   Total hot contexts: 0
#   Maximum cold context total size: 0
#   Maximum warm context total size: 4800
#   Maximum hot context total size: 0
MemprofProfile:
  Summary:
    Version: 5
    NumSegments: 7
    NumMibInfo: 1
    NumAllocFunctions: 1
    NumStackOffsets: 1
  Segments:
  -
    BuildId: f3efb591cad23da46514c0cd6ed8daa15b802670
    Start: 0x5650D5CB6000
    End: 0x5650D5D07229
    Offset: 0x5650D5C8E000
  -
    BuildId: 521f4ab3b7a4ab184b206686ef7aa66efd675b0c
    Start: 0x7F81126E8000
    End: 0x7F81126E9791
    Offset: 0x7F81126E8000
  -
    BuildId: afaf0d02ff504709cabf85cb4bab746dd79ccf42
    Start: 0x7F8112606000
    End: 0x7F81126793E1
    Offset: 0x7F81125F6000
  -
    BuildId: 48fabb246b1b0ffa238af9b86ad9738b3602a693
    Start: 0x7F81125E8000
    End: 0x7F81125EFF31
    Offset: 0x7F81125E5000
  -
    BuildId: 6f03384c2e3c38887dd3ba5a24b2e18c17e2f0e0
    Start: 0x7F81125C8000
    End: 0x7F81125DE8D1
    Offset: 0x7F81125C5000
  -
    BuildId: f87f3a7b85ecfce76226e7540bdc6dff59f799d7
    Start: 0x7F811240A000
    End: 0x7F811255E7FC
    Offset: 0x7F81123E4000
  -
    BuildId: fb51d226e64a47c7bbfe72bb94203c2eae0cf185
    Start: 0x7F81126EB000
    End: 0x7F8112710151
    Offset: 0x7F81126EA000
  Records:
  -
    FunctionGUID: 15822663052811949562
    AllocSites:
    -
      Callstack:
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 2
        Column: 30
        Inline: 0
      MemInfoBlock:
        AllocCount: 3
        TotalAccessCount: 600
        MinAccessCount: 100
        MaxAccessCount: 300
        TotalSize: 4800
        MinSize: 800
        MaxSize: 2400
        AllocTimestamp: 618
        DeallocTimestamp: 618
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 1
        DeallocCpuId: 1
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 2
        NumSameDeallocCpu: 2
        DataTypeId: 0
        TotalAccessDensity: 36
        MinAccessDensity: 12
        MaxAccessDensity: 12
        TotalLifetimeAccessDensity: 36000
        MinLifetimeAccessDensity: 12000
        MaxLifetimeAccessDensity: 12000
        AccessHistogramSize: 0
        AccessHistogram: 0
