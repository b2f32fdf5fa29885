---
# MemProfSummary:
#   Total contexts: 6
#   Total cold contexts: 0
#   Total hot contexts: 0
#   Maximum cold context total size: 0
#   Maximum warm context total size: 5120
#   Maximum hot context total size: 0
MemprofProfile:
  Summary:
    Version: 5
    NumSegments: 8
    NumMibInfo: 16
    NumAllocFunctions: 16
    NumStackOffsets: 6
  Segments:
  -
    BuildId: f77cca62cda1a932b7a0b04dc5acb9453a697b1f
    Start: 0x5600EF7AA000
    End: 0x5600EF7FCBF9
    Offset: 0x5600EF782000
  -
    BuildId: 521f4ab3b7a4ab184b206686ef7aa66efd675b0c
    Start: 0x7F93ED46A000
    End: 0x7F93ED46B791
    Offset: 0x7F93ED46A000
  -
    BuildId: 289ee39f8c07bd4fa48102dfeeb7e6f9c76158b4
    Start: 0x7F93ED299000
    End: 0x7F93ED3995C9
    Offset: 0x7F93ED200000
  -
    BuildId: afaf0d02ff504709cabf85cb4bab746dd79ccf42
    Start: 0x7F93ED130000
    End: 0x7F93ED1A33E1
    Offset: 0x7F93ED120000
  -
    BuildId: 48fabb246b1b0ffa238af9b86ad9738b3602a693
    Start: 0x7F93ED44B000
    End: 0x7F93ED452F31
    Offset: 0x7F93ED448000
  -
    BuildId: 6f03384c2e3c38887dd3ba5a24b2e18c17e2f0e0
    Start: 0x7F93ED42B000
    End: 0x7F93ED4418D1
    Offset: 0x7F93ED428000
  -
    BuildId: f87f3a7b85ecfce76226e7540bdc6dff59f799d7
    Start: 0x7F93ECF65000
    End: 0x7F93ED0B97FC
    Offset: 0x7F93ECF3F000
  -
    BuildId: fb51d226e64a47c7bbfe72bb94203c2eae0cf185
    Start: 0x7F93ED46D000
    End: 0x7F93ED492151
    Offset: 0x7F93ED46C000
  Records:
  -
    FunctionGUID: 7607867016886493380
    AllocSites:
    -
      Callstack:
      -
        Function: 7607867016886493380
        SymbolName: _Z10two_blocksi
        LineOffset: 3
        Column: 33
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 4
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 2
        TotalAccessCount: 5
        MinAccessCount: 2
        MaxAccessCount: 3
        TotalSize: 20
        MinSize: 10
        MaxSize: 10
        AllocTimestamp: 611
        DeallocTimestamp: 611
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 1
        DeallocCpuId: 1
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 1
        NumSameDeallocCpu: 1
        DataTypeId: 0
        TotalAccessDensity: 50
        MinAccessDensity: 20
        MaxAccessDensity: 30
        TotalLifetimeAccessDensity: 50000
        MinLifetimeAccessDensity: 20000
        MaxLifetimeAccessDensity: 30000
        AccessHistogramSize: 2
        AccessHistogram: 93859402348544
        AccessHistogramValues: 2 3
  -
    FunctionGUID: 3982503495704263480
    AllocSites:
    -
      Callstack:
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 5
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 100
        MinSize: 100
        MaxSize: 100
        AllocTimestamp: 611
        DeallocTimestamp: 611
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
        AccessHistogramSize: 13
        AccessHistogram: 93859402990336
        AccessHistogramValues: 0 0 0 0 0 0 0 0 0 0 0 0 0
  -
    FunctionGUID: 2455301171577947112
    AllocSites:
    -
      Callstack:
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 5
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 100
        MinSize: 100
        MaxSize: 100
        AllocTimestamp: 611
        DeallocTimestamp: 611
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
        AccessHistogramSize: 13
        AccessHistogram: 93859402990336
        AccessHistogramValues: 0 0 0 0 0 0 0 0 0 0 0 0 0
    CallSites:
    -
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
    -
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
    -
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
  -
    FunctionGUID: 5992458448915901602
    AllocSites:
    -
      Callstack:
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 5
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 100
        MinSize: 100
        MaxSize: 100
        AllocTimestamp: 611
        DeallocTimestamp: 611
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
        AccessHistogramSize: 13
        AccessHistogram: 93859402990336
        AccessHistogramValues: 0 0 0 0 0 0 0 0 0 0 0 0 0
    CallSites:
    -
      -
        Function: 3982503495704263480
        SymbolName: _ZL9innermostm
        LineOffset: 0
        Column: 51
        Inline: 1
    -
      -
        Function: 2455301171577947112
        SymbolName: _ZL6middlem
        LineOffset: 0
        Column: 43
        Inline: 1
    -
      -
        Function: 5992458448915901602
        SymbolName: _Z7inlinedv
        LineOffset: 0
        Column: 28
        Inline: 0
  -
    FunctionGUID: 17469576252635968171
    AllocSites:
    -
      Callstack:
      -
        Function: 17469576252635968171
        SymbolName: _Z6workerPv
        LineOffset: 2
        Column: 52
        Inline: 0
      MemInfoBlock:
        AllocCount: 20
        TotalAccessCount: 0
        MinAccessCount: 0
        MaxAccessCount: 0
        TotalSize: 5120
        MinSize: 256
        MaxSize: 256
        AllocTimestamp: 612
        DeallocTimestamp: 612
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 1
        DeallocCpuId: 1
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 19
        NumSameDeallocCpu: 19
        DataTypeId: 0
        TotalAccessDensity: 0
        MinAccessDensity: 0
        MaxAccessDensity: 0
        TotalLifetimeAccessDensity: 0
        MinLifetimeAccessDensity: 0
        MaxLifetimeAccessDensity: 0
        AccessHistogramSize: 32
        AccessHistogram: 93859402992048
        AccessHistogramValues: 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
  -
    FunctionGUID: 17117465469326647416
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 612
        DeallocTimestamp: 612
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
        TotalAccessDensity: 25
        MinAccessDensity: 25
        MaxAccessDensity: 25
        TotalLifetimeAccessDensity: 25000
        MinLifetimeAccessDensity: 25000
        MaxLifetimeAccessDensity: 25000
        AccessHistogramSize: 50
        AccessHistogram: 93859402992320
        AccessHistogramValues: 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2
  -
    FunctionGUID: 16929012427220579642
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 612
        DeallocTimestamp: 612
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
        TotalAccessDensity: 25
        MinAccessDensity: 25
        MaxAccessDensity: 25
        TotalLifetimeAccessDensity: 25000
        MinLifetimeAccessDensity: 25000
        MaxLifetimeAccessDensity: 25000
        AccessHistogramSize: 50
        AccessHistogram: 93859402992320
        AccessHistogramValues: 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2
    CallSites:
    -
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 8500906526066718539
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 612
        DeallocTimestamp: 612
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
        TotalAccessDensity: 25
        MinAccessDensity: 25
        MaxAccessDensity: 25
        TotalLifetimeAccessDensity: 25000
        MinLifetimeAccessDensity: 25000
        MaxLifetimeAccessDensity: 25000
        AccessHistogramSize: 50
        AccessHistogram: 93859402992320
        AccessHistogramValues: 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2
    CallSites:
    -
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 1180540964510707536
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 612
        DeallocTimestamp: 612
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
        TotalAccessDensity: 25
        MinAccessDensity: 25
        MaxAccessDensity: 25
        TotalLifetimeAccessDensity: 25000
        MinLifetimeAccessDensity: 25000
        MaxLifetimeAccessDensity: 25000
        AccessHistogramSize: 50
        AccessHistogram: 93859402992320
        AccessHistogramValues: 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2
    CallSites:
    -
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 10647105358065287943
    AllocSites:
    -
      Callstack:
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 100
        MinAccessCount: 100
        MaxAccessCount: 100
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 612
        DeallocTimestamp: 612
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
        TotalAccessDensity: 25
        MinAccessDensity: 25
        MaxAccessDensity: 25
        TotalLifetimeAccessDensity: 25000
        MinLifetimeAccessDensity: 25000
        MaxLifetimeAccessDensity: 25000
        AccessHistogramSize: 50
        AccessHistogram: 93859402992320
        AccessHistogramValues: 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2
    CallSites:
    -
      -
        Function: 17117465469326647416
        SymbolName: _ZNSt15__new_allocatorIiE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 16929012427220579642
        SymbolName: _ZNSt16allocator_traitsISaIiEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 8500906526066718539
        SymbolName: _ZNSt12_Vector_baseIiSaIiEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 1180540964510707536
        SymbolName: _ZNSt6vectorIiSaIiEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 10647105358065287943
        SymbolName: _Z4fillIiLi100EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 12166782497359046414
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 613
        DeallocTimestamp: 613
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
        TotalAccessDensity: 12
        MinAccessDensity: 12
        MaxAccessDensity: 12
        TotalLifetimeAccessDensity: 12000
        MinLifetimeAccessDensity: 12000
        MaxLifetimeAccessDensity: 12000
        AccessHistogramSize: 50
        AccessHistogram: 93859402990768
        AccessHistogramValues: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
  -
    FunctionGUID: 2238833334315009218
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 613
        DeallocTimestamp: 613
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
        TotalAccessDensity: 12
        MinAccessDensity: 12
        MaxAccessDensity: 12
        TotalLifetimeAccessDensity: 12000
        MinLifetimeAccessDensity: 12000
        MaxLifetimeAccessDensity: 12000
        AccessHistogramSize: 50
        AccessHistogram: 93859402990768
        AccessHistogramValues: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
    CallSites:
    -
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 7547403474195924881
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 613
        DeallocTimestamp: 613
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
        TotalAccessDensity: 12
        MinAccessDensity: 12
        MaxAccessDensity: 12
        TotalLifetimeAccessDensity: 12000
        MinLifetimeAccessDensity: 12000
        MaxLifetimeAccessDensity: 12000
        AccessHistogramSize: 50
        AccessHistogram: 93859402990768
        AccessHistogramValues: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
    CallSites:
    -
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 14814492154748501680
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 613
        DeallocTimestamp: 613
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
        TotalAccessDensity: 12
        MinAccessDensity: 12
        MaxAccessDensity: 12
        TotalLifetimeAccessDensity: 12000
        MinLifetimeAccessDensity: 12000
        MaxLifetimeAccessDensity: 12000
        AccessHistogramSize: 50
        AccessHistogram: 93859402990768
        AccessHistogramValues: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
    CallSites:
    -
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 17165777399009853547
    AllocSites:
    -
      Callstack:
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 1
        TotalAccessCount: 50
        MinAccessCount: 50
        MaxAccessCount: 50
        TotalSize: 400
        MinSize: 400
        MaxSize: 400
        AllocTimestamp: 613
        DeallocTimestamp: 613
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
        TotalAccessDensity: 12
        MinAccessDensity: 12
        MaxAccessDensity: 12
        TotalLifetimeAccessDensity: 12000
        MinLifetimeAccessDensity: 12000
        MaxLifetimeAccessDensity: 12000
        AccessHistogramSize: 50
        AccessHistogram: 93859402990768
        AccessHistogramValues: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
    CallSites:
    -
      -
        Function: 12166782497359046414
        SymbolName: _ZNSt15__new_allocatorIdE8allocateEmPKv
        LineOffset: 25
        Column: 27
        Inline: 1
    -
      -
        Function: 2238833334315009218
        SymbolName: _ZNSt16allocator_traitsISaIdEE8allocateERS0_m
        LineOffset: 1
        Column: 20
        Inline: 1
    -
      -
        Function: 7547403474195924881
        SymbolName: _ZNSt12_Vector_baseIdSaIdEE11_M_allocateEm
        LineOffset: 3
        Column: 20
        Inline: 1
    -
      -
        Function: 14814492154748501680
        SymbolName: _ZNSt6vectorIdSaIdEE7reserveEm
        LineOffset: 11
        Column: 22
        Inline: 1
    -
      -
        Function: 17165777399009853547
        SymbolName: _Z4fillIdLi50EEvv
        LineOffset: 2
        Column: 9
        Inline: 0
  -
    FunctionGUID: 9101252657945571731
    AllocSites:
    -
      Callstack:
      -
        Function: 9101252657945571731
        SymbolName: _Z6uneveni
        LineOffset: 4
        Column: 33
        Inline: 0
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 9
        Column: 5
        Inline: 0
      MemInfoBlock:
        AllocCount: 30
        TotalAccessCount: 6060
        MinAccessCount: 202
        MaxAccessCount: 202
        TotalSize: 2880
        MinSize: 64
        MaxSize: 128
        AllocTimestamp: 613
        DeallocTimestamp: 613
        TotalLifetime: 0
        MinLifetime: 0
        MaxLifetime: 0
        AllocCpuId: 1
        DeallocCpuId: 1
        NumMigratedCpu: 0
        NumLifetimeOverlaps: 0
        NumSameAllocCpu: 29
        NumSameDeallocCpu: 29
        DataTypeId: 0
        TotalAccessDensity: 7080
        MinAccessDensity: 157
        MaxAccessDensity: 315
        TotalLifetimeAccessDensity: 7080000
        MinLifetimeAccessDensity: 157000
        MaxLifetimeAccessDensity: 315000
        AccessHistogramSize: 16
        AccessHistogram: 93859402675184
        AccessHistogramValues: 6030 0 0 0 0 0 0 15 0 0 0 0 0 0 0 15
  -
    FunctionGUID: 15822663052811949562
    CallSites:
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 4
        Column: 5
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 5
        Column: 5
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 7
        Column: 5
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 8
        Column: 5
        Inline: 0
    -
      -
        Function: 15822663052811949562
        SymbolName: main
        LineOffset: 9
        Column: 5
        Inline: 0
