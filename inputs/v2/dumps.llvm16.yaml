MemprofProfile:
  Summary:
    Version: 2
    NumSegments: 8
    NumMibInfo: 3
    NumAllocFunctions: 3
    NumStackOffsets: 3
  Segments:
  -
    BuildId: <None>
    Start: 0x419000
    End: 0x465000
    Offset: 0x19000
  -
    BuildId: <None>
    Start: 0x7F7F35A45000
    End: 0x7F7F35B9A000
    Offset: 0x26000
  -
    BuildId: <None>
    Start: 0x7F7F35C99000
    End: 0x7F7F35D9A000
    Offset: 0x99000
  -
    BuildId: <None>
    Start: 0x7F7F35ED6000
    End: 0x7F7F35EED000
    Offset: 0x3000
  -
    BuildId: <None>
    Start: 0x7F7F35EF6000
    End: 0x7F7F35EFE000
    Offset: 0x3000
  -
    BuildId: <None>
    Start: 0x7F7F35F14000
    End: 0x7F7F35F88000
    Offset: 0x10000
  -
    BuildId: <None>
    Start: 0x7F7F35FF5000
    End: 0x7F7F35FF7000
    Offset: 0x0
  -
    BuildId: <None>
    Start: 0x7F7F35FF8000
    End: 0x7F7F3601E000
    Offset: 0x1000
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
        AllocTimestamp: 943
        DeallocTimestamp: 974
        TotalLifetime: 31
        MinLifetime: 0
        MaxLifetime: 31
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
        AllocTimestamp: 943
        DeallocTimestamp: 943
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
        AllocTimestamp: 974
        DeallocTimestamp: 974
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
